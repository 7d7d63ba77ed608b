import type { Context } from "../context";
import { html, setText, svg } from "../core/dom";
import { formatScore } from "../core/numbers";
import { derived, effect } from "../core/signal";

const [WIDTH, HEIGHT] = [100, 40];

/** The share of true neighbours that the map keeps, and how it has grown with the steps. */
export function recallCurve({ source }: Context): HTMLElement {
  const value = html("b");
  const area = svg("path", { class: "tm-curve-area" });
  const line = svg("path", { class: "tm-curve-line" });
  const plot = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" }, area, line);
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
    const points = curve.map(([step, recall]) => [(WIDTH * step) / Math.max(1, steps), HEIGHT * (1 - recall / top)]);
    const path = `M${points.join("L")}`;
    line.setAttribute("d", `${path}h0`);
    area.setAttribute("d", `${path}V${HEIGHT}H${points[0][0]}z`);
    setText(value, formatScore(curve[curve.length - 1][1]));
  });
  return element;
}
