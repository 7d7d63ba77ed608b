import { clamp, mix, mixSize } from "../core/numbers";
import type { Box, XY } from "../protocol";

const FLIGHT_MS = 400;
const DEEPEST_ZOOM = 5000;
const WIDEST_ZOOM = 20;
/** The share of a map that is in sight after a flight to one point. */
const CLOSEST = 0.2;

/** A box in which to look at a part of a map. */
export function surroundings([left, bottom, right, top]: Box, whole: Box): Box {
  const least = CLOSEST * Math.max(whole[2] - whole[0], whole[3] - whole[1]);
  const [dx, dy] = [right - left, top - bottom].map((length) => Math.max(least - length, 0.2 * length) / 2);
  return [left - dx, bottom - dy, right + dx, top + dy];
}

/** A way of looking at the map: equal scales, y upwards, and (x, y) in the middle of the panel. */
export class Projection {
  constructor(
    readonly x: number,
    readonly y: number,
    /** CSS pixels per map unit. */
    readonly scale: number,
    readonly width: number,
    readonly height: number,
  ) {}

  static fitting([left, bottom, right, top]: Box, width: number, height: number): Projection {
    const scale = Math.min(width / (right - left), height / (top - bottom));
    return new Projection((left + right) / 2, (bottom + top) / 2, scale, width, height);
  }

  toScreen([x, y]: XY): XY {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (y - this.y) * this.scale];
  }

  toMap([x, y]: XY): XY {
    return [this.x + (x - this.width / 2) / this.scale, this.y - (y - this.height / 2) / this.scale];
  }

  /** Where a box of the map lies on the screen. */
  rectangle([left, bottom, right, top]: Box): [x: number, y: number, width: number, height: number] {
    return [...this.toScreen([left, top]), (right - left) * this.scale, (top - bottom) * this.scale];
  }

  /** The part of the map that is in sight. */
  get window(): Box {
    return [...this.toMap([0, this.height]), ...this.toMap([this.width, 0])];
  }
}

/** Follows the map until the user moves it, and eases to wherever it is sent. */
export class Camera {
  /** Null to follow the map. A box is fitted to the panel, whatever its size. */
  #goal: Projection | Box | null = null;
  #departure: { from: Projection; at: number } | null = null;

  get following(): boolean {
    return this.#goal === null;
  }

  get easing(): boolean {
    return this.#departure !== null;
  }

  /** What will be seen on arrival, where `home` is the projection that fits the map. */
  destination(home: Projection): Projection {
    const [goal, { width, height }] = [this.#goal ?? home, home];
    if (Array.isArray(goal)) return Projection.fitting(goal, width, height);
    return new Projection(goal.x, goal.y, goal.scale, width, height);
  }

  /** What is seen at time `now`. */
  project(home: Projection, now: number): Projection {
    const to = this.destination(home);
    if (this.#departure && now - this.#departure.at >= FLIGHT_MS) this.#departure = null;
    if (!this.#departure) return to;
    const { from, at } = this.#departure;
    const share = 1 - (1 - Math.max(0, now - at) / FLIGHT_MS) ** 3;
    const scale = mixSize(from.scale, to.scale, share);
    return new Projection(mix(from.x, to.x, share), mix(from.y, to.y, share), scale, to.width, to.height);
  }

  /** Magnify by `factor`, and carry the place under the screen point `from` to `to`. */
  move(home: Projection, from: XY, to: XY, factor: number): void {
    const seen = this.project(home, performance.now());
    // The limits never push the camera, even when the map has since grown or shrunk past them.
    const least = Math.min(seen.scale, home.scale / WIDEST_ZOOM);
    const scale = clamp(seen.scale * factor, least, Math.max(seen.scale, home.scale * DEEPEST_ZOOM));
    const [x, y] = seen.toMap(from);
    const [dx, dy] = new Projection(0, 0, scale, seen.width, seen.height).toMap(to);
    this.#goal = new Projection(x - dx, y - dy, scale, seen.width, seen.height);
    this.#departure = null;
  }

  /** Go to a part of the map, or back to following all of it. With no `from`, at once. */
  fly(to: Box | null, from: Projection | null): void {
    this.#departure = from && (to || this.#goal) ? { from, at: performance.now() } : null;
    this.#goal = to;
  }
}
