import type { Context } from "../context";
import { clamp } from "../core/numbers";
import type { Readable } from "../core/signal";
import type { Box, Frame } from "../protocol";
import type { Projection } from "./camera";
import { currentGpu, GpuBuffer, holdGpu } from "./gpu";
import type { Ink } from "./ink";
import type { Layer } from "./layer";
import { Motion } from "./motion";

/** Draws every point with WebGL, gliding from frame to frame. */
export class PointLayer implements Layer {
  places: Motion | null = null;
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
    private ink: Readable<Ink | null>,
  ) {}

  get box(): Box | null {
    return this.places?.box ?? null;
  }

  accept(frame: Frame): void {
    if (frame.format === "png") return;
    if (this.places) this.places.retarget(frame, !this.context.calm);
    else this.places = new Motion(frame);
  }

  advance(now: number): boolean {
    return this.places?.advance(now) ?? false;
  }

  draw(target: CanvasRenderingContext2D, projection: Projection): void {
    const [gpu, motion, ink] = [currentGpu(), this.places, this.ink.value];
    if (!gpu || !motion || !ink) return;
    const { gl, program } = gpu;
    const { width, height } = target.canvas;
    // The shared canvas only grows: resizing it for each panel would reallocate it many times a frame.
    if (gl.canvas.width < width) gl.canvas.width = width;
    if (gl.canvas.height < height) gl.canvas.height = height;
    gl.viewport(0, gl.canvas.height - height, width, height);
    gl.scissor(0, gl.canvas.height - height, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);

    this.#buffers.from.bind(gl, gl.ARRAY_BUFFER, motion.from.shares);
    gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
    this.#buffers.to.bind(gl, gl.ARRAY_BUFFER, motion.to.shares);
    gl.vertexAttribPointer(1, 2, gl.FLOAT, false, 0, 0);
    this.#buffers.colors.bind(gl, gl.ARRAY_BUFFER, ink.colors);
    gl.vertexAttribPointer(2, 3, gl.UNSIGNED_BYTE, true, 4, 0);

    const { opacity, leastRadius, greatestRadius } = this.context.source.paint.value;
    const least = leastRadius * Math.min(projection.width, projection.height);
    const radius = clamp(motion.radius * projection.scale, least, greatestRadius);
    const [x, y, across, down] = projection.rectangle(motion.box);
    const [perX, perY] = [2 / projection.width, 2 / projection.height];
    const uniform = (name: string) => gl.getUniformLocation(program, name);
    gl.uniform4f(uniform("box"), x * perX - 1, 1 - (y + down) * perY, across * perX, down * perY);
    gl.uniform1f(uniform("share"), motion.share);
    gl.uniform1f(uniform("opacity"), opacity);
    gl.uniform1f(uniform("radius"), (radius * width) / projection.width);
    if (ink.edges) {
      const { pairs, rgb, opacity } = ink.edges;
      // A line is one device pixel wide, so a denser screen needs a darker one.
      gl.uniform4f(uniform("line"), rgb[0], rgb[1], rgb[2], 1 - (1 - opacity) ** (width / projection.width));
      this.#buffers.edges.bind(gl, gl.ELEMENT_ARRAY_BUFFER, pairs);
      gl.drawElements(gl.LINES, pairs.length, gl.UNSIGNED_INT, 0);
    }
    gl.uniform4f(uniform("line"), 0, 0, 0, 0);
    this.#buffers.order.bind(gl, gl.ELEMENT_ARRAY_BUFFER, ink.order);
    gl.drawElements(gl.POINTS, ink.order.length, gl.UNSIGNED_INT, 0);
    target.drawImage(gl.canvas, 0, 0, width, height, 0, 0, projection.width, projection.height);
  }

  dispose(): void {
    for (const buffer of Object.values(this.#buffers)) buffer.dispose();
    this.#releaseGpu();
  }
}
