/**
 * The one WebGL context of the page. Browsers keep about 16 and drop the oldest, so every panel of every view draws
 * here and copies the result to its own 2-D canvas.
 */

export interface Gpu {
  gl: WebGL2RenderingContext;
  program: WebGLProgram;
}

const VERTEX = `#version 300 es
layout(location = 0) in vec2 from;
layout(location = 1) in vec2 to;
layout(location = 2) in vec3 rgb;
uniform float progress;
uniform vec4 box;
uniform float radius;
flat out vec3 color;
out float hidden;
void main() {
  color = rgb;
  hidden = float(to.x == 0.0);
  gl_Position = vec4(box.xy + box.zw * mix(from, to, progress), to.x != 0.0 ? 0.0 : 2.0, 1.0);
  gl_PointSize = 2.0 * radius + 1.0;
}`;

const FRAGMENT = `#version 300 es
precision highp float;
uniform float radius;
uniform float opacity;
uniform vec4 line;
flat in vec3 color;
in float hidden;
out vec4 pixel;
void main() {
  if (line.a > 0.0) {
    pixel = hidden > 0.0 ? vec4(0.0) : vec4(line.rgb, 1.0) * line.a;
    return;
  }
  float away = length(gl_PointCoord - 0.5) * (2.0 * radius + 1.0);
  pixel = vec4(color, 1.0) * opacity * clamp(radius + 0.5 - away, 0.0, min(1.0, 2.0 * radius));
}`;

// Each widget loads its own copy of this module, so what they share has to live on the page. The shaders are part of
// the key, in case two versions meet.
const KEY = Symbol.for(`tugmap${VERTEX}${FRAGMENT}`);
const page = globalThis as { [KEY]?: { gpu: Gpu | null; users: number } };
page[KEY] ??= { gpu: null, users: 0 };
const shared = page[KEY];

/** The page's context, made afresh if the browser took it away. Null if there is no WebGL. */
export function currentGpu(): Gpu | null {
  if (!shared.gpu || shared.gpu.gl.isContextLost()) shared.gpu = createGpu();
  return shared.gpu;
}

/** Count one more user. The last to call the returned function frees the context. */
export function holdGpu(): () => void {
  shared.users++;
  return () => {
    if (--shared.users === 0) shared.gpu?.gl.getExtension("WEBGL_lose_context")?.loseContext();
  };
}

function createGpu(): Gpu | null {
  const gl = document.createElement("canvas").getContext("webgl2", { antialias: false, depth: false });
  if (!gl) return null;
  const program = gl.createProgram();
  for (const [type, text] of [
    [gl.VERTEX_SHADER, VERTEX],
    [gl.FRAGMENT_SHADER, FRAGMENT],
  ] as const) {
    const shader = gl.createShader(type);
    if (!shader) return null;
    gl.shaderSource(shader, text);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return null;
  gl.useProgram(program);
  gl.enable(gl.BLEND);
  gl.enable(gl.SCISSOR_TEST);
  gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  for (const attribute of [0, 1, 2]) gl.enableVertexAttribArray(attribute);
  return { gl, program };
}

/** A buffer that uploads an array only when it is given another one, or finds itself on another context. */
export class GpuBuffer {
  #gl: WebGL2RenderingContext | null = null;
  #buffer: WebGLBuffer | null = null;
  #content: ArrayBufferView | null = null;

  bind(gl: WebGL2RenderingContext, target: GLenum, content: ArrayBufferView): void {
    if (gl !== this.#gl) [this.#gl, this.#buffer, this.#content] = [gl, gl.createBuffer(), null];
    gl.bindBuffer(target, this.#buffer);
    if (content !== this.#content) gl.bufferData(target, content, gl.DYNAMIC_DRAW);
    this.#content = content;
  }

  dispose(): void {
    this.#gl?.deleteBuffer(this.#buffer);
  }
}
