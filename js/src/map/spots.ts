/** What the overlays share: where a row is on the screen, the theme's inks, and room that is already taken. */

import type { Spot } from "../live";
import type { Theme, XY } from "../protocol";
import type { Projection } from "./camera";
import type { Panel } from "./panel";

export const INKS: Record<Theme, Record<"paper" | "ink" | "torn" | "slack" | "squeezed", string>> = {
  light: { paper: "#ffffff", ink: "#16191d", torn: "#d1242f", slack: "#a9aeb6", squeezed: "#1f6feb" },
  dark: { paper: "#14161a", ink: "#ffffff", torn: "#ff7b72", slack: "#626973", squeezed: "#58a6ff" },
};

export function onScreen(panel: Panel, projection: Projection, [row, at]: Spot): XY | null {
  const place = panel.layer?.places ? panel.layer.places.locate(row) : at;
  return place && projection.toScreen(place);
}

/** Stroke the current path so that it shows on any colour. */
export function strokeWithHalo(target: CanvasRenderingContext2D, theme: Theme, color: string, width: number): void {
  Object.assign(target, { strokeStyle: `${INKS[theme].paper}cc`, lineWidth: width + 2.25 }).stroke();
  Object.assign(target, { strokeStyle: color, lineWidth: width }).stroke();
}

export function circle(target: CanvasRenderingContext2D, [x, y]: XY, radius: number): void {
  target.moveTo(x + radius, y);
  target.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Hands out rectangles of a panel, first come first served. */
export class Room {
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
