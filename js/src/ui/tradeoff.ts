import type { Context } from "../context";
import { html, svg } from "../core/dom";
import { formatScore, mix } from "../core/numbers";
import { derived, effect } from "../core/signal";
import type { XY } from "../protocol";

const PLOT = { left: 26, right: 166, top: 6, bottom: 116 };
const BADGE = 7.5;

/** Places each panel, by its number, by how well it keeps neighbours (up) and distances (right). */
export function tradeoffChart({ source }: Context): HTMLElement {
  const chart = svg("svg", { viewBox: "0 0 174 146", role: "img", "aria-label": "Local against global scores" });
  const element = html(
    "div",
    { class: "tm-tradeoff" },
    html("div", { class: "tm-heading" }, "Local against global"),
    chart,
  );
  const scores = () => source.report.value.panels.map((panel) => panel.scores);

  effect([derived([source.report], () => JSON.stringify(scores()))], () => {
    const entries = scores().flatMap((pair, panel) => {
      if (!pair || pair.global.value === null || pair.local.value === null) return [];
      return [{ panel, pair, x: pair.global.value, y: pair.local.value }];
    });
    element.style.visibility = entries.length > 0 ? "" : "hidden";
    if (entries.length === 0) return;
    const across = axis(
      entries.map(({ x }) => x),
      PLOT.left,
      PLOT.right,
    );
    const up = axis(
      entries.map(({ y }) => y),
      PLOT.bottom,
      PLOT.top,
    );
    const { local, global } = entries[0].pair;
    const taken: XY[] = [];

    chart.replaceChildren(
      ...across.ticks.flatMap(([x, text]) => [
        svg("path", { class: "tm-rule", d: `M${x} ${PLOT.top}V${PLOT.bottom}` }),
        svg("text", { x, y: PLOT.bottom + 12, "text-anchor": "middle" }, text),
      ]),
      ...up.ticks.flatMap(([y, text]) => [
        svg("path", { class: "tm-rule", d: `M${PLOT.left} ${y}H${PLOT.right}` }),
        svg("text", { x: PLOT.left - 5, y: y + 3, "text-anchor": "end" }, text),
      ]),
      svg("text", { x: 0, y: 143 }, `↑ ${local.label}`),
      svg("text", { x: 174, y: 143, "text-anchor": "end" }, `${global.label} →`),
      ...entries.map(({ panel, x, y }) => {
        const { title } = source.setup.panels[panel];
        const text = `${title}: ${local.label} ${formatScore(y)}, ${global.label} ${formatScore(x)}`;
        return marker([across.place(x), up.place(y)], String(panel + 1), text, taken);
      }),
    );
  });
  return element;
}

/** A scale from one round number to another that holds all `values`. */
function axis(values: number[], start: number, end: number) {
  const [least, most] = [Math.min(...values) - 0.02, Math.max(...values) + 0.02];
  const step = most - least > 0.8 ? 0.5 : most - least > 0.45 ? 0.2 : 0.1;
  const first = Math.floor((least < 0 && least >= -0.02 ? 0 : least) / step);
  const last = Math.max(first + 1, Math.ceil(Math.min(1, most) / step));
  const place = (value: number) => mix(start, end, (value / step - first) / (last - first));
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return { place, ticks: ticks.map((value): [number, string] => [place(value), value.toFixed(1)]) };
}

/** A numbered badge at `at`; if that place is taken, a dot there and the badge beside it. */
function marker(at: XY, number: string, description: string, taken: XY[]): SVGElement {
  const spiral = Array.from({ length: 80 }, (_, turn): XY => {
    const distance = turn === 0 ? 0 : 2 * BADGE + turn / 2;
    return [at[0] + distance * Math.cos(2.4 * turn), at[1] + distance * Math.sin(2.4 * turn)];
  });
  const free = ([x, y]: XY) =>
    x >= PLOT.left &&
    x <= PLOT.right &&
    y >= PLOT.top &&
    y <= PLOT.bottom &&
    taken.every((other) => Math.hypot(other[0] - x, other[1] - y) >= 2 * BADGE);
  const [x, y] = spiral.find(free) ?? at;
  taken.push([x, y]);
  return svg(
    "g",
    { class: "tm-marker" },
    svg("title", {}, description),
    svg("path", { d: `M${at}L${x} ${y}` }),
    svg("circle", { cx: at[0], cy: at[1], r: 1.75 }),
    svg("circle", { cx: x, cy: y, r: BADGE }),
    svg("text", { x, y: y + 3.3 }, number),
  );
}
