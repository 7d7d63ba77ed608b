import { html, svg } from "../core/dom";
import { effect } from "../core/signal";
import type { Live } from "../live";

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
