import { clamp, lerp, lerpLog } from "../core/numbers";
import type { Box, XY } from "../model/scene";
import { Projection } from "./geometry";

const TRANSITION_MS = 400;
const MAX_ZOOM_IN = 5000;
const MAX_ZOOM_OUT = 20;
/** Follows the map until the user moves it, and eases to wherever it is sent. */
export class Camera {
  /** Null to follow the map. A box is fitted to the panel, whatever its size. */
  #target: Projection | Box | null = null;
  #transition: { from: Projection; at: number } | null = null;

  get following(): boolean {
    return this.#target === null;
  }

  get easing(): boolean {
    return this.#transition !== null;
  }

  /** What will be seen on arrival, where `home` is the projection that fits the map. */
  destination(home: Projection): Projection {
    const [target, { width, height }] = [this.#target ?? home, home];
    if (Array.isArray(target)) return Projection.fitting(target, width, height);
    return new Projection(target.x, target.y, target.scale, width, height);
  }

  /** What is seen at time `now`. */
  project(home: Projection, now: number): Projection {
    const to = this.destination(home);
    if (this.#transition && now - this.#transition.at >= TRANSITION_MS) this.#transition = null;
    if (!this.#transition) return to;
    const { from, at } = this.#transition;
    const progress = 1 - (1 - Math.max(0, now - at) / TRANSITION_MS) ** 3;
    const scale = lerpLog(from.scale, to.scale, progress);
    return new Projection(lerp(from.x, to.x, progress), lerp(from.y, to.y, progress), scale, to.width, to.height);
  }

  /** Magnify by `factor`, and carry the place under the screen point `from` to `to`. */
  move(home: Projection, from: XY, to: XY, factor: number): void {
    const seen = this.project(home, performance.now());
    // The limits never push the camera, even when the map has since grown or shrunk past them.
    const least = Math.min(seen.scale, home.scale / MAX_ZOOM_OUT);
    const scale = clamp(seen.scale * factor, least, Math.max(seen.scale, home.scale * MAX_ZOOM_IN));
    const [x, y] = seen.toMap(from);
    const [dx, dy] = new Projection(0, 0, scale, seen.width, seen.height).toMap(to);
    this.#target = new Projection(x - dx, y - dy, scale, seen.width, seen.height);
    this.#transition = null;
  }

  /** Go to a part of the map, or back to following all of it. With no `from`, at once. */
  fly(to: Box | null, from: Projection | null): void {
    this.#transition = from && (to || this.#target) ? { from, at: performance.now() } : null;
    this.#target = to;
  }
}
