/** What a page can say about rows, and how it selects them, with no kernel to ask. */

import type { Box, PointFrame, XY } from "../model/scene";
import { boxOf } from "../render/geometry";
import { Tween } from "../render/tween";
import type { Column } from "./content";

export function fieldsOf(columns: Column[], row: number, longest: number): [string, string][] {
  return columns.map(({ name, texts: { [row]: text } }) => [
    name,
    text.length > longest ? `${text.slice(0, longest - 1)}…` : text || "–",
  ]);
}

/** Whether a row of this frame lies inside an outline. */
export function insideOf(frame: PointFrame, outline: XY[]): (row: number) => boolean {
  const [positions, [left, bottom, right, top]] = [new Tween(frame), boxOf(outline)];
  const canvas = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  // A canvas is exact only for paths that are many pixels across.
  const enlarged = ([x, y]: XY): XY => [(4096 * (x - left)) / (right - left), (4096 * (y - bottom)) / (top - bottom)];
  for (const corner of outline) canvas.lineTo(...enlarged(corner));
  return (row) => {
    const place = positions.locate(row);
    if (!place || place[0] < left || place[0] > right || place[1] < bottom || place[1] > top) return false;
    return canvas.isPointInPath(...enlarged(place), "evenodd");
  };
}

/** The smallest box that holds some rows; null if none is shown. */
export function bounds(frame: PointFrame, rows: number[]): Box | null {
  const positions = new Tween(frame);
  const shown = rows.map((row) => positions.locate(row)).filter((place) => place !== null);
  return shown.length > 0 ? boxOf(shown) : null;
}
