import { clamp } from "../core/numbers";
import type { Readable } from "../core/signal";
import type { Context } from "../model/context";
import type { Box, Frame } from "../model/scene";
import type { PointColors } from "./colors";
import type { Projection } from "./geometry";
import { currentGpu, GpuBuffer, holdGpu } from "./gpu";
import type { Layer } from "./panel";
import { Tween } from "./tween";

/** Draws every point with WebGL, gliding from frame to frame. */
export class PointLayer implements Layer {
  positions: Tween | null = null;
  #buffers = {
    from: new GpuBuffer(),
    to: new GpuBuffer(),
    colors: new GpuBuffer(),
    order: new GpuBuffer(),
    edges: new GpuBuffer(),
  };
  #releaseGpu = holdGpu();

  constructor(
    private context: Context,
    private pointColors: Readable<PointColors | null>,
  ) {}

  get box(): Box | null {
    return this.positions?.box ?? null;
  }

  accept(frame: Frame): void {
    if (frame.format === "png") return;
    if (this.positions) this.positions.retarget(frame, !this.context.reducedMotion);
    else this.positions = new Tween(frame);
  }

  advance(now: number): boolean {
    return this.positions?.advance(now) ?? false;
  }

  draw(target: CanvasRenderingContext2D, projection: Projection): void {
    const [gpu, tween, pointColors] = [currentGpu(), this.positions, this.pointColors.value];
    if (!gpu || !tween || !pointColors) return;
    const { gl, program } = gpu;
    const { width, height } = target.canvas;
    // The shared canvas only grows: resizing it for each panel would reallocate it many times a frame.
    if (gl.canvas.width < width) gl.canvas.width = width;
    if (gl.canvas.height < height) gl.canvas.height = height;
    gl.viewport(0, gl.canvas.height - height, width, height);
    gl.scissor(0, gl.canvas.height - height, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);

    this.#buffers.from.bind(gl, gl.ARRAY_BUFFER, tween.from.coordinates);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    this.#buffers.to.bind(gl, gl.ARRAY_BUFFER, tween.to.coordinates);
    gl.vertexAttribPointer(1, 2, gl.FLOAT, false, 0, 0);
    this.#buffers.colors.bind(gl, gl.ARRAY_BUFFER, pointColors.colors);
    gl.vertexAttribPointer(2, 3, gl.UNSIGNED_BYTE, true, 4, 0);

    const { opacity, minRadius, maxRadius } = this.context.source.encoding.value;
    const least = minRadius * Math.min(projection.width, projection.height);
    const radius = clamp(tween.radius * projection.scale, least, maxRadius);
    const [x, y, across, down] = projection.rectangle(tween.box);
    const [perX, perY] = [2 / projection.width, 2 / projection.height];
    const uniform = (name: string) => gl.getUniformLocation(program, name);
    gl.uniform4f(uniform("box"), x * perX - 1, 1 - (y + down) * perY, across * perX, down * perY);
    gl.uniform1f(uniform("progress"), tween.progress);
    gl.uniform1f(uniform("opacity"), opacity);
    gl.uniform1f(uniform("radius"), (radius * width) / projection.width);
    if (pointColors.edges) {
      const { pairs, rgb, opacity } = pointColors.edges;
      // A line is one device pixel wide, so a denser screen needs a darker one.
      gl.uniform4f(uniform("line"), rgb[0], rgb[1], rgb[2], 1 - (1 - opacity) ** (width / projection.width));
      this.#buffers.edges.bind(gl, gl.ELEMENT_ARRAY_BUFFER, pairs);
      gl.drawElements(gl.LINES, pairs.length, gl.UNSIGNED_INT, 0);
    }
    gl.uniform4f(uniform("line"), 0, 0, 0, 0);
    this.#buffers.order.bind(gl, gl.ELEMENT_ARRAY_BUFFER, pointColors.order);
    gl.drawElements(gl.POINTS, pointColors.order.length, gl.UNSIGNED_INT, 0);
    target.drawImage(gl.canvas, 0, 0, width, height, 0, 0, projection.width, projection.height);
  }

  dispose(): void {
    for (const buffer of Object.values(this.#buffers)) buffer.dispose();
    this.#releaseGpu();
  }
}
