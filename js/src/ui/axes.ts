import { html } from "../core/dom";
import { derived, effect, type Readable } from "../core/signal";
import type { PanelReport, Source } from "../protocol";

/** Two menus that choose which eigenvectors or components are shown. People count them from 1. */
export function axesPicker(source: Source, panel: number, report: Readable<PanelReport>): HTMLElement {
  const noun = source.setup.panels[panel].axis;
  const menus = ["Horizontal", "Vertical"].map((side) => html("select", { "aria-label": `${side} ${noun}` }));
  const element = html("span", { class: "tm-axes" }, html("span", {}, `${noun}s`), ...menus);

  for (const [side, menu] of menus.entries()) {
    menu.addEventListener("change", () => {
      const [other, before] = [menus[1 - side], report.value.axes?.shown[side] ?? 0];
      if (other.selectedIndex === menu.selectedIndex) other.selectedIndex = before;
      source.send({ type: "axes", panel, axes: [menus[0].selectedIndex, menus[1].selectedIndex] });
    });
  }

  effect([derived([report], () => JSON.stringify(report.value.axes))], () => {
    const { axes } = report.value;
    element.hidden = !axes;
    if (!axes) return;
    for (const [side, menu] of menus.entries()) {
      menu.replaceChildren(...Array.from({ length: axes.count }, (_, axis) => html("option", {}, String(axis + 1))));
      menu.selectedIndex = axes.shown[side];
    }
  });
  return element;
}
