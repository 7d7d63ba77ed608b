/** From map units to pixels and back. */

import type { Box, XY } from "../model/scene";

/** The share of a map that is in sight after a flight to one point. */
const CLOSEST = 0.2;

/** A box in which to look at a part of a map. */
export function withMargin([left, bottom, right, top]: Box, whole: Box): Box {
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

export function boxOf(positions: XY[]): Box {
  return positions.reduce<Box>(
    (box, [x, y]) => [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
}

export function distance(a: XY, b: XY): number {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** Whether a screen point lies in the rectangle that has this top left corner and size. */
export function inRectangle([x, y]: XY, [left, top]: XY, [width, height]: XY): boolean {
  return x >= left && x < left + width && y >= top && y < top + height;
}

/** The camera move that keeps the map under two fingers: their midpoint before and after, and the magnification. */
export function pinch(before: XY[], after: XY[]): { from: XY; to: XY; factor: number } {
  const middle = ([a, b]: XY[]): XY => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
  const gap = ([a, b]: XY[]) => Math.max(1, distance(a, b));
  return { from: middle(before), to: middle(after), factor: gap(after) / gap(before) };
}
