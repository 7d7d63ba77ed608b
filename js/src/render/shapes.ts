/** Paths and strokes for the overlays. */

import type { Theme, XY } from "../model/scene";
import { THEME_COLORS } from "./colors";

/** Stroke the current path so that it shows on any colour. */
export function strokeWithHalo(target: CanvasRenderingContext2D, theme: Theme, color: string, width: number): void {
  Object.assign(target, { strokeStyle: `${THEME_COLORS[theme].background}cc`, lineWidth: width + 2.25 }).stroke();
  Object.assign(target, { strokeStyle: color, lineWidth: width }).stroke();
}

export function circle(target: CanvasRenderingContext2D, [x, y]: XY, radius: number): void {
  target.moveTo(x + radius, y);
  target.arc(x, y, radius, 0, 2 * Math.PI);
}

export function cross(target: CanvasRenderingContext2D, [x, y]: XY): void {
  for (const slope of [3.5, -3.5]) {
    target.moveTo(x - 3.5, y - slope);
    target.lineTo(x + 3.5, y + slope);
  }
}

export function diamond(target: CanvasRenderingContext2D, [x, y]: XY, radius: number): void {
  target.moveTo(x, y - radius);
  target.lineTo(x + radius, y);
  target.lineTo(x, y + radius);
  target.lineTo(x - radius, y);
  target.closePath();
}
