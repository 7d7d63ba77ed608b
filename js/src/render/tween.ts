import { clamp, lerp, lerpLog, unpack } from "../core/numbers";
import type { Box, PointFrame, XY } from "../model/scene";
import type { Positions } from "./panel";

const SHORTEST_MS = 30;
const LONGEST_MS = 350;
/** While points are dragged, the others should be seen to answer at once. */
const HELD_MS = 60;

/** Coordinates are shares of the box, so a map that grows a thousandfold between two frames still glides. */
interface Snapshot {
  coordinates: Float32Array;
  box: Box;
  radius: number;
}

/** Points on their way from where they were drawn last to the newest frame. */
export class Tween implements Positions {
  from: Snapshot;
  to: Snapshot;
  /** How far along, from 0 to 1. */
  progress = 1;
  #arrivedAt = performance.now();
  #duration = 0;
  #usualGap = 60;
  #held: { rows: number[]; offsets: XY[]; at: XY } | null = null;

  constructor(frame: PointFrame) {
    this.from = this.to = decode(frame);
  }

  /** Head for `frame`, timed to get there just after the next one is due. */
  retarget(frame: PointFrame, animate: boolean): void {
    const now = performance.now();
    const gap = now - this.#arrivedAt;
    if (gap < LONGEST_MS) this.#usualGap = lerp(this.#usualGap, gap, 0.3);
    const next = decode(frame);
    this.from = animate ? this.#current(next) : next;
    this.to = next;
    this.#duration = gap < LONGEST_MS ? clamp(1.3 * this.#usualGap, SHORTEST_MS, LONGEST_MS) : LONGEST_MS;
    if (this.#held) this.#duration = Math.min(this.#duration, HELD_MS);
    this.#arrivedAt = now;
    this.progress = animate ? 0 : 1;
  }

  advance(now: number): boolean {
    if (this.progress < 1) this.progress = clamp((now - this.#arrivedAt) / this.#duration, 0, 1);
    this.#placeHeld();
    return this.progress < 1;
  }

  grab(rows: number[], by: number): void {
    const at = this.locate(by);
    if (!at) return;
    const shown = rows.filter((row) => this.to.coordinates[2 * row]);
    const offsets = shown.map((row) => this.locate(row) ?? at).map(([x, y]): XY => [x - at[0], y - at[1]]);
    this.#held = { rows: shown, offsets, at };
  }

  dragTo(to: XY): void {
    if (this.#held) this.#held.at = to;
  }

  release(): void {
    this.#held = null;
  }

  /** Into copies, since the GPU is sent only arrays that it has not seen. */
  #placeHeld(): void {
    if (!this.#held) return;
    const { rows, offsets, at } = this.#held;
    const [left, bottom, right, top] = this.box;
    [this.from, this.to] = [this.from, this.to].map((snapshot) => {
      const coordinates = snapshot.coordinates.slice();
      for (const [index, row] of rows.entries()) {
        coordinates[2 * row] = (at[0] + offsets[index][0] - left) / (right - left);
        coordinates[2 * row + 1] = (at[1] + offsets[index][1] - bottom) / (top - bottom);
      }
      return { ...snapshot, coordinates };
    });
  }

  get box(): Box {
    const [left, right] = this.#span(0);
    const [bottom, top] = this.#span(1);
    return [left, bottom, right, top];
  }

  get radius(): number {
    return lerpLog(this.from.radius, this.to.radius, this.progress);
  }

  locate(row: number): XY | null {
    if (!this.to.coordinates[2 * row]) return null;
    const [left, bottom, right, top] = this.box;
    return [lerp(left, right, this.#coordinate(2 * row)), lerp(bottom, top, this.#coordinate(2 * row + 1))];
  }

  nearest([x, y]: XY, reach: number): number | null {
    const [left, bottom, right, top] = this.box;
    let found: number | null = null;
    let least = reach * reach;
    for (let i = 0; i < this.to.coordinates.length; i += 2) {
      const dx = lerp(left, right, this.#coordinate(i)) - x;
      const dy = lerp(bottom, top, this.#coordinate(i + 1)) - y;
      const squared = dx * dx + dy * dy;
      if (squared < least && this.to.coordinates[i] !== 0) {
        least = squared;
        found = i / 2;
      }
    }
    return found;
  }

  #coordinate(index: number): number {
    return lerp(this.from.coordinates[index], this.to.coordinates[index], this.progress);
  }

  #span(axis: number): XY {
    const [a, b] = [this.from.box, this.to.box];
    const middle = lerp(a[axis] + a[axis + 2], b[axis] + b[axis + 2], this.progress) / 2;
    const half = lerpLog(a[axis + 2] - a[axis], b[axis + 2] - b[axis], this.progress) / 2;
    return [middle - half, middle + half];
  }

  /** A point that was hidden until `next` appears in place. */
  #current(next: Snapshot): Snapshot {
    const coordinates = this.to.coordinates.map((value, i) => (value ? this.#coordinate(i) : next.coordinates[i]));
    return { coordinates, box: this.box, radius: this.radius };
  }
}

function decode({ data, format, box, radius }: PointFrame): Snapshot {
  if (format === "float32") return { coordinates: unpack(data, Float32Array), box, radius };
  return { coordinates: new Float32Array(unpack(data, Uint16Array)).map((value) => value / 0xffff), box, radius };
}
