/** Finds room on a panel for labels and thumbnails. */

import { clamp } from "../core/numbers";
import type { Label } from "../model/overlays";
import type { XY } from "../model/scene";
import type { Projection } from "./geometry";

/** Between a label and what it is beside, and at most from its point, in pixels. */
const [GAP, FURTHEST] = [3, 44];
/** A group's name lies further off, so that the line to it shows. */
const LEADER = 9;

/** Hands out rectangles of a panel, first come first served. */
export class LabelPlacer {
  #taken: [left: number, top: number, right: number, bottom: number][] = [];

  constructor(private projection: Projection) {}

  claim([x, y]: XY, [width, height]: XY): boolean {
    const [right, bottom] = [x + width, y + height];
    if (x < 0 || y < 0 || right > this.projection.width || bottom > this.projection.height) return false;
    if (this.#taken.some((other) => x < other[2] && right > other[0] && y < other[3] && bottom > other[1])) {
      return false;
    }
    this.#taken.push([x, y, right, bottom]);
    return true;
  }
}

/** The path from a point to the nearest edge of its label; "" if the label lies on it. */
export function leaderPath([x, y]: XY, [left, top]: XY, [width, height]: XY): string {
  const end = [clamp(x, left, left + width), clamp(y, top, top + height)];
  return Math.hypot(end[0] - x, end[1] - y) > GAP ? `M${x} ${y}L${end[0]} ${end[1]}` : "";
}

/** Where a label's top left corner may go, best first. */
export function labelCorners({ radius, image, name }: Label, [x, y]: XY, [width, height]: XY, seen: Projection): XY[] {
  const [left, top] = [clamp(x - width / 2, 0, seen.width - width), clamp(y - height / 2, 0, seen.height - height)];
  const pixels = radius * seen.scale;
  // A name that is much wider than its group would seem to name the neighbours.
  const hides = pixels < Math.max((image ? 3 : 1) * height, width / 4);
  const away = (name ? LEADER : GAP) + Math.min(pixels, FURTHEST);
  const on: XY = [left, top];
  const [right, before, over, under]: XY[] = [
    [x + away, top],
    [x - away - width, top],
    [left, y - away - height],
    [left, y + away],
  ];
  if (radius === 0) return [right, before, over, under];
  return hides ? [over, right, before, under, on] : [on, [left, top - height], [left, top + height]];
}
