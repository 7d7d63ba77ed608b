/** The small charts: recall by step, local against global scores, and the springs' stiffness. */

import { html, setText, svg } from "../core/dom";
import { formatScore, lerp } from "../core/numbers";
import { derived, effect } from "../core/signal";
import type { Context } from "../model/context";
import type { Live } from "../model/protocol";
import type { XY } from "../model/scene";

const [CURVE_WIDTH, CURVE_HEIGHT] = [100, 40];

/** The share of true neighbours that the map keeps, and how it has grown with the steps. */
export function recallCurve({ source }: Context): HTMLElement {
  const value = html("b");
  const area = svg("path", { class: "tm-curve-area" });
  const line = svg("path", { class: "tm-curve-line" });
  const plot = svg("svg", { viewBox: `0 0 ${CURVE_WIDTH} ${CURVE_HEIGHT}`, preserveAspectRatio: "none" }, area, line);
  const help = "The share of each point's nearest neighbours in the data that are also nearest in the map (a sample)";
  const heading = html("div", { class: "tm-heading", title: help }, html("span", {}, "kNN recall"), value);
  const element = html("div", { class: "tm-curve" }, heading, plot);
  const report = () => source.report.value.panels[0];
  plot.style.display = source.setup.panels[0].iterative ? "" : "none";

  effect([derived([source.report], () => `${report().steps} ${report().curve}`)], () => {
    const { curve, steps } = report();
    element.style.visibility = curve.length > 0 ? "" : "hidden";
    if (curve.length === 0) return;
    const top = Math.max(0.2, 1.08 * Math.max(...curve.map(([, recall]) => recall)));
    const points = curve.map(([step, recall]) => [
      (CURVE_WIDTH * step) / Math.max(1, steps),
      CURVE_HEIGHT * (1 - recall / top),
    ]);
    const path = `M${points.join("L")}`;
    line.setAttribute("d", `${path}h0`);
    area.setAttribute("d", `${path}V${CURVE_HEIGHT}H${points[0][0]}z`);
    setText(value, formatScore(curve[curve.length - 1][1]));
  });
  return element;
}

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
        svg("path", { class: "tm-gridline", d: `M${x} ${PLOT.top}V${PLOT.bottom}` }),
        svg("text", { x, y: PLOT.bottom + 12, "text-anchor": "middle" }, text),
      ]),
      ...up.ticks.flatMap(([y, text]) => [
        svg("path", { class: "tm-gridline", d: `M${PLOT.left} ${y}H${PLOT.right}` }),
        svg("text", { x: PLOT.left - 5, y: y + 3, "text-anchor": "end" }, text),
      ]),
      svg("text", { x: 0, y: 143 }, `↑ ${local.label}`),
      svg("text", { x: 174, y: 143, "text-anchor": "end" }, `${global.label} →`),
      ...entries.map(({ panel, x, y }) => {
        const { title } = source.report.value.panels[panel];
        const text = `${title}: ${local.label} ${formatScore(y)}, ${global.label} ${formatScore(x)}`;
        return marker([across.place(x), up.place(y)], String(panel + 1), text, taken);
      }),
    );
  });
  return element;
}

/** A scale from one round number to another that holds all `values`. */
export function axis(values: number[], start: number, end: number) {
  const [least, most] = [Math.min(...values) - 0.02, Math.max(...values) + 0.02];
  const step = most - least > 0.8 ? 0.5 : most - least > 0.45 ? 0.2 : 0.1;
  const first = Math.floor((least < 0 && least >= -0.02 ? 0 : least) / step);
  const last = Math.max(first + 1, Math.ceil(Math.min(1, most) / step));
  const place = (value: number) => lerp(start, end, (value / step - first) / (last - first));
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

/** The springs' stiffness, over the histogram of distances. It goes next to its dial among `dials`. */
export function attachStiffness(live: Live, dials: HTMLElement): void {
  const [bars, curve] = [svg("path", { class: "tm-histogram" }), svg("path", { class: "tm-curve-line" })];
  const element = html(
    "div",
    { class: "tm-stiffness", title: "A spring's stiffness against its length, over the histogram of distances" },
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img" }, bars, curve),
    html("span", {}, "stiffness by distance"),
  );
  effect([live.stiffness], () => {
    const chart = live.stiffness.value;
    if (!chart) return;
    if (!element.isConnected) dials.querySelector(`[data-dial="${chart.dial}"]`)?.after(element);
    const tops = chart.histogram.map((height) => `V${1 - 0.9 * height}h${1 / chart.histogram.length}`);
    bars.setAttribute("d", `M0 1${tops.join("")}V1z`);
    const points = chart.curve.map((height, index) => [index / (chart.curve.length - 1), 1 - height]);
    curve.setAttribute("d", `M${points.join("L")}`);
  });
}
