import { clamp, mix, mixSize } from "../core/numbers";
import type { Box, XY } from "../protocol";

const RETURN_MS = 350;
const DEEPEST_ZOOM = 5000;
const WIDEST_ZOOM = 20;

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

/** Follows the map until the user moves it, and eases back when asked to fit. */
export class Camera {
  #held: Projection | null = null;
  #releasedAt: number | null = null;

  get following(): boolean {
    return this.#held === null || this.#releasedAt !== null;
  }

  get easing(): boolean {
    return this.#releasedAt !== null;
  }

  /** What is seen at time `now`, where `home` is the projection that fits the map. */
  project(home: Projection, now: number): Projection {
    const elapsed = this.#releasedAt === null ? 0 : clamp((now - this.#releasedAt) / RETURN_MS, 0, 1);
    if (elapsed === 1) this.#held = this.#releasedAt = null;
    if (!this.#held) return home;
    const share = 1 - (1 - elapsed) ** 3;
    const { x, y, scale } = this.#held;
    return new Projection(
      mix(x, home.x, share),
      mix(y, home.y, share),
      mixSize(scale, home.scale, share),
      home.width,
      home.height,
    );
  }

  /** Magnify by `factor`, and carry the place under the screen point `from` to `to`. */
  move(home: Projection, from: XY, to: XY, factor: number): void {
    const seen = this.project(home, performance.now());
    // The limits never push the camera, even when the map has since grown or shrunk past them.
    const least = Math.min(seen.scale, home.scale / WIDEST_ZOOM);
    const scale = clamp(seen.scale * factor, least, Math.max(seen.scale, home.scale * DEEPEST_ZOOM));
    const [x, y] = seen.toMap(from);
    const [dx, dy] = new Projection(0, 0, scale, seen.width, seen.height).toMap(to);
    this.#held = new Projection(x - dx, y - dy, scale, seen.width, seen.height);
    this.#releasedAt = null;
  }

  release(ease: boolean): void {
    if (!ease) this.#held = null;
    this.#releasedAt = this.#held && performance.now();
  }
}
