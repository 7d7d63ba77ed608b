/** What a page can say about rows, and how it selects them, with no kernel to ask. */

import { hasBit } from "../map/ink";
import { Motion } from "../map/motion";
import type { Box, PointFrame, Selected, XY } from "../protocol";
import type { Column } from "./content";

export function fieldsOf(columns: Column[], row: number, longest: number): [string, string][] {
  return columns.map(({ name, texts: { [row]: text } }) => [
    name,
    text.length > longest ? `${text.slice(0, longest - 1)}…` : text || "–",
  ]);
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

/** Whether a row of this frame lies inside an outline. */
export function insideOf(frame: PointFrame, outline: XY[]): (row: number) => boolean {
  const [places, [left, bottom, right, top]] = [new Motion(frame), boxOf(outline)];
  const canvas = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  // A canvas is exact only for paths that are many pixels across.
  const enlarged = ([x, y]: XY): XY => [(4096 * (x - left)) / (right - left), (4096 * (y - bottom)) / (top - bottom)];
  for (const corner of outline) canvas.lineTo(...enlarged(corner));
  return (row) => {
    const place = places.locate(row);
    if (!place || place[0] < left || place[0] > right || place[1] < bottom || place[1] > top) return false;
    return canvas.isPointInPath(...enlarged(place), "evenodd");
  };
}

/** The smallest box that holds some rows; null if none is shown. */
export function bounds(frame: PointFrame, rows: number[]): Box | null {
  const places = new Motion(frame);
  const shown = rows.map((row) => places.locate(row)).filter((place) => place !== null);
  return shown.length > 0 ? boxOf(shown) : null;
}

function boxOf(places: XY[]): Box {
  return places.reduce<Box>(
    (box, [x, y]) => [Math.min(box[0], x), Math.min(box[1], y), Math.max(box[2], x), Math.max(box[3], y)],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
}
