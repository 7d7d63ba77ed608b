/** What a page can say about rows, and how it finds them, with no kernel to ask. */

import { hasBit } from "../map/ink";
import { Motion } from "../map/motion";
import type { Box, PointFrame, Selected, XY } from "../protocol";
import type { Column } from "./content";

/** The share of a map that is in sight after a flight to one point. */
const CLOSEST = 0.2;

export function fieldsOf(columns: Column[], row: number, longest: number): [string, string][] {
  return columns.map(({ name, texts: { [row]: text } }) => [
    name,
    text.length > longest ? `${text.slice(0, longest - 1)}…` : text || "–",
  ]);
}

/** Finds the rows that hold every word of a query. Those with a cell that is just the query are `exact`. */
export function searcher(columns: Column[]): (query: string) => { rows: number[]; exact: number[] } {
  let cells: string[][] | null = null;
  return (query) => {
    const all = cells ?? columns.filter((each) => each.searched).map(({ texts }) => texts.map((t) => t.toLowerCase()));
    cells = all;
    const words = query.toLowerCase().trim().split(/\s+/);
    const whole = words.join(" ");
    const rows = [...(all[0] ?? []).keys()].filter((row) =>
      words.every((word) => all.some((texts) => texts[row].includes(word))),
    );
    return { rows, exact: rows.filter((row) => all.some((texts) => texts[row] === whole)) };
  };
}

export function selecting(n: number, chosen: (row: number) => boolean): Selected {
  const bits = new Uint8Array(Math.ceil(n / 8));
  let count = 0;
  for (let row = 0; row < n; row++) {
    if (!chosen(row)) continue;
    bits[row >> 3] |= 1 << (row & 7);
    count++;
  }
  return { count, bits: count > 0 ? new DataView(bits.buffer) : null };
}

export function isSelected({ bits }: Selected, row: number): boolean {
  return bits !== null && hasBit(bits, row);
}

/** Whether a row of this frame lies inside an outline, by the even-odd rule. */
export function insideOf(frame: PointFrame, outline: XY[]): (row: number) => boolean {
  const places = new Motion(frame);
  return (row) => {
    const place = places.locate(row);
    if (!place) return false;
    const [x, y] = place;
    let inside = false;
    for (let i = 0, j = outline.length - 1; i < outline.length; j = i++) {
      const [a, b] = [outline[i], outline[j]];
      if (a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1])) inside = !inside;
    }
    return inside;
  };
}

/** A box in which to look at some rows, with some of their surroundings; null if none is shown. */
export function around(frame: PointFrame, rows: number[]): Box | null {
  const places = new Motion(frame);
  const shown = rows.map((row) => places.locate(row)).filter((place) => place !== null);
  if (shown.length === 0) return null;
  const least = CLOSEST * Math.max(frame.box[2] - frame.box[0], frame.box[3] - frame.box[1]);
  const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
    const low = shown.reduce((value, place) => Math.min(value, place[axis]), Infinity);
    const high = shown.reduce((value, place) => Math.max(value, place[axis]), -Infinity);
    const half = Math.max(least, 1.2 * (high - low)) / 2;
    return [(low + high) / 2 - half, (low + high) / 2 + half];
  });
  return [left, bottom, right, top];
}
