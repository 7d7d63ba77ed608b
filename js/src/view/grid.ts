/** How the panels of a view share its width. */

import { onResize } from "../core/dom";
import { clamp } from "../core/numbers";
import type { Context } from "../model/context";

/** The width that a panel would like, and the least with which its title and scores can be read, in pixels. */
const [PREFERRED_WIDTH, LEAST_WIDTH] = [235, 135];
/** The height of the controls and of the notebook's own bars: all should be in sight together. */
const RESERVED_HEIGHT = 390;
/** A view narrower than this is on a phone, where the page is scrolled anyway. */
const PHONE_WIDTH = 480;

/**
 * The number of columns, and each panel's turn in the grid. With none `wanted`, the rows are filled evenly. A grid that
 * is too wide is transposed if that fits, so that a sweep's panels stay in line, and is otherwise wrapped.
 */
export function gridShape(count: number, wanted: number | null, width: number): { columns: number; order: number[] } {
  const indices = Array.from({ length: count }, (_, index) => index);
  const most = Math.max(2, Math.floor(width / (wanted ? LEAST_WIDTH : PREFERRED_WIDTH)));
  if (wanted && wanted <= most) return { columns: wanted, order: indices };
  const rows = wanted ? count / wanted : 0;
  if (wanted && Number.isInteger(rows) && rows > 1 && rows <= most) {
    return { columns: rows, order: indices.map((index) => (index % wanted) * rows + Math.floor(index / wanted)) };
  }
  return { columns: Math.ceil(count / Math.ceil(count / most)), order: indices };
}

/** Keep the cards in `grid` arranged, with maps of a height that suits their width. */
export function attachGridLayout({ source: { setup }, lifetime }: Context, grid: HTMLElement): void {
  onResize(grid, lifetime, () => {
    const [width, viewWidth] = [grid.clientWidth, grid.closest(".tugmap")?.clientWidth ?? 0];
    if (width === 0) return;
    const { columns, order } = gridShape(setup.panels.length, setup.columns, width);
    const available = (innerHeight - RESERVED_HEIGHT) / Math.ceil(setup.panels.length / columns);
    // A single map keeps its height when the side panel opens.
    const single = viewWidth < PHONE_WIDTH ? width : 0.7 * viewWidth;
    const suited = setup.comparison ? (0.92 * width) / columns : single;
    const height = Math.min(suited, clamp(available, setup.comparison ? 200 : 340, 700));
    grid.style.setProperty("--tm-columns", String(columns));
    grid.style.setProperty("--tm-height", `${Math.round(setup.height ?? height)}px`);
    for (const [index, card] of grid.querySelectorAll<HTMLElement>(".tm-card").entries()) {
      card.style.order = String(order[index]);
    }
  });
}
