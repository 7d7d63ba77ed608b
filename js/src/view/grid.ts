/** How the panels of a view share its width. */

import { html, onResize } from "../core/dom";
import { clamp } from "../core/numbers";
import { derived, effect, Signal } from "../core/signal";
import type { Context } from "../model/context";
import type { Report } from "../model/runs";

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

/** The headings over the columns and the rows, as the grid is turned. A grid that was wrapped has none. */
export function gridHeadings(titles: Report["gridTitles"], wanted: number | null, shape: ReturnType<typeof gridShape>) {
  const { columns, order } = shape;
  const transposed = order.some((turn, index) => turn !== index);
  if (!titles || (!transposed && columns !== wanted)) return null;
  const heading = (turn: number, ofRow: boolean) => titles[order.indexOf(turn)][ofRow === transposed ? 1 : 0];
  return {
    columns: Array.from({ length: columns }, (_, column) => heading(column, false)),
    rows: Array.from({ length: order.length / columns }, (_, row) => heading(row * columns, true)),
  };
}

/** Keep the cards in `grid` arranged, with maps of a height that suits their width. */
export function attachGridLayout({ source, lifetime }: Context, grid: HTMLElement): void {
  const { setup, report } = source;
  const shape = new Signal(gridShape(setup.panels.length, setup.columns, Infinity));
  const headings = () => gridHeadings(report.value.gridTitles, setup.columns, shape.value);
  effect([derived([shape, report], () => JSON.stringify(headings()))], () => showHeadings(grid, headings()));
  onResize(grid, lifetime, () => {
    const [width, viewWidth] = [grid.clientWidth, grid.closest(".tugmap")?.clientWidth ?? 0];
    if (width === 0) return;
    shape.value = gridShape(setup.panels.length, setup.columns, width);
    const { columns, order } = shape.value;
    const available = (innerHeight - RESERVED_HEIGHT) / Math.ceil(setup.panels.length / columns);
    // A single map keeps its height when the side panel opens.
    const single = viewWidth < PHONE_WIDTH ? width : 0.7 * viewWidth;
    const suited = setup.comparison ? (0.92 * width) / columns : single;
    const height = Math.min(suited, clamp(available, setup.comparison ? 200 : 340, 700));
    grid.style.setProperty("--tm-columns", String(columns));
    grid.style.setProperty("--tm-height", `${Math.round(setup.height ?? height)}px`);
    for (const [index, card] of grid.querySelectorAll<HTMLElement>(".tm-card").entries()) {
      card.style.order = String(2 * order[index] + 1);
    }
  });
}

/** A row's heading takes a line of its own, so that the maps keep their width on a phone. */
function showHeadings(grid: HTMLElement, headings: ReturnType<typeof gridHeadings>): void {
  for (const old of grid.querySelectorAll(".tm-grid-heading")) old.remove();
  grid.classList.toggle("tm-has-headings", headings !== null);
  if (!headings) return;
  const { columns, rows } = headings;
  function add(text: string, kind: string, order: number) {
    const element = html("div", { class: `tm-grid-heading ${kind}` }, text);
    element.style.order = String(order);
    grid.append(element);
  }
  if (columns.some(Boolean)) for (const text of columns) add(text, "tm-column-heading", -1);
  for (const [row, text] of rows.entries()) if (text) add(text, "tm-row-heading", 2 * row * columns.length);
}
