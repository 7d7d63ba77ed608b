import { html } from "../core/dom";
import type { Anchor } from "../model/overlays";
import type { Box, Frame, Viewport, XY } from "../model/scene";
import { Camera } from "./camera";
import { Projection } from "./geometry";

/** What draws a panel's points: the browser from their positions, or the kernel as an image. */
export interface Layer {
  /** Take the next frame. One that is meant for another kind of layer is ignored. */
  accept(frame: Frame): void;
  /** Move on to time `now`, and say whether there is more motion to come. */
  advance(now: number): boolean;
  /** The extent of the map; null before the first frame. */
  readonly box: Box | null;
  draw(target: CanvasRenderingContext2D, projection: Projection): void;
  /** The positions, if this side has them. Otherwise the source has to be asked. */
  readonly positions: Positions | null;
  dispose(): void;
}

export interface Positions {
  locate(row: number): XY | null;
  nearest(at: XY, reach: number): number | null;
  /** Move rows with the pointer, which is on the row `by`, and ignore the frames for them until `release`. */
  grab(rows: number[], by: number): void;
  dragTo(to: XY): void;
  release(): void;
}

/** Something drawn over the points, on a canvas of its own, in CSS pixels. */
export type Overlay = (target: CanvasRenderingContext2D, projection: Projection) => void;

/** One map on the screen: its points, its camera, and whatever is drawn over them. */
export class Panel {
  readonly camera = new Camera();
  readonly overlays = new Set<Overlay>();
  readonly element: HTMLElement;
  layer: Layer | null = null;
  /** What was drawn last; null while there is nothing to show. */
  projection: Projection | null = null;
  /** The thumbnails that were drawn last. */
  thumbnails: { row: number; corner: XY; size: XY }[] = [];
  #points = html("canvas", { class: "tm-points", role: "img" });
  #overlayCanvas = html("canvas", { class: "tm-overlay" });
  #size: XY = [0, 0];
  #stale = true;

  constructor(
    readonly index: number,
    title: string,
    /** Ask for the overlays to be drawn again. */
    readonly refresh: () => void,
  ) {
    this.#points.ariaLabel = title;
    this.element = html("div", { class: "tm-map" }, this.#points, this.#overlayCanvas);
  }

  /** Ask for the points to be drawn again too. */
  invalidate(): void {
    this.#stale = true;
    this.refresh();
  }

  measure(): void {
    this.#size = [this.element.clientWidth, this.element.clientHeight];
    this.invalidate();
  }

  get viewport(): Viewport {
    const [width, height] = this.#size;
    const home = this.camera.following ? null : this.#home();
    return { width, height, window: home && this.camera.destination(home).window };
  }

  /** Like `Camera.move`, with screen points as shares of the panel, so that all panels can make the same move. */
  move(from: XY, to: XY, factor: number): void {
    const home = this.#home();
    const inPixels = ([x, y]: XY): XY => [x * this.#size[0], y * this.#size[1]];
    if (home) this.camera.move(home, inPixels(from), inPixels(to), factor);
    this.invalidate();
  }

  /** The pointer's place in the panel, in CSS pixels. */
  pointer(event: MouseEvent): XY {
    const { left, top } = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** A place in the panel, from CSS pixels to shares of its width and height. */
  fraction([x, y]: XY): XY {
    return [x / this.#size[0], y / this.#size[1]];
  }

  /** Draw what has changed, and say whether anything is still moving. */
  draw(now: number): boolean {
    const moving = this.layer?.advance(now) ?? false;
    const home = this.#home();
    if (!home) return false;
    this.projection = this.camera.project(home, now);
    if (this.#stale) this.layer?.draw(this.#cleared(this.#points), this.projection);
    const target = this.#cleared(this.#overlayCanvas);
    for (const overlay of this.overlays) {
      target.save();
      overlay(target, this.projection);
      target.restore();
    }
    this.#stale = moving || this.camera.easing;
    return this.#stale;
  }

  #home(): Projection | null {
    const box = this.layer?.box;
    return box && this.#size[0] > 0 && this.#size[1] > 0 ? Projection.fitting(box, ...this.#size) : null;
  }

  /** Clear a canvas, at the screen's resolution, and set it up for drawing in CSS pixels. */
  #cleared(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
    const [width, height] = this.#size.map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const target = canvas.getContext("2d") as CanvasRenderingContext2D;
    target.setTransform(width / this.#size[0], 0, 0, height / this.#size[1], 0, 0);
    target.clearRect(0, 0, ...this.#size);
    return target;
  }
}

export function onScreen(panel: Panel, projection: Projection, [row, at]: Anchor): XY | null {
  const place = panel.layer?.positions ? panel.layer.positions.locate(row) : at;
  return place && projection.toScreen(place);
}
