/** What surrounds a map: its title, its progress, its scores, and what went wrong. */

import { html, setText } from "../core/dom";
import { formatCount, formatScore } from "../core/numbers";
import { derived, effect, type Readable } from "../core/signal";
import type { Context } from "../model/context";
import type { Live, LiveCommand, Source } from "../model/protocol";
import type { PanelReport, PanelSpec } from "../model/runs";
import type { Panel } from "../render/panel";

export function panelCard({ source }: Context, panel: Panel): HTMLElement {
  const { comparison, panels } = source.setup;
  const spec = panels[panel.index];
  const report = derived([source.report], () => source.report.value.panels[panel.index]);
  const status = html("span", { class: "tm-status" });
  const progress = html("div", { class: "tm-progress", role: "progressbar" });
  const notice = html("div", { class: "tm-notice", role: "status" });
  const title = html("span", { class: "tm-title" });
  const rest = html("span", { class: "tm-title-rest" }); // which takes its place under a grid's headings
  const header = html("div", { class: "tm-header" }, title, ...(source.setup.columns ? [rest] : []));
  const card = html(
    "div",
    { class: "tm-card" },
    header,
    progress,
    html(
      "div",
      { class: "tm-frame" },
      panel.element,
      notice,
      ...(source.live ? [panelChips(source.live, panel.index)] : []),
    ),
  );
  const edited = html("span", { class: "tm-edited", title: "Points were dragged or pinned" }, "edited by hand");
  const details = [edited, repulsion(source, report), axesPicker(source, panel.index, report)];

  if (comparison) {
    header.prepend(html("span", { class: "tm-badge" }, String(panel.index + 1)));
    card.append(html("div", { class: "tm-caption" }, status, scores(report), ...details));
  } else {
    header.append(status, ...details);
  }

  const drawn = derived([source.frames[panel.index]], () => source.frames[panel.index].value !== null);
  effect([report, drawn], () => {
    const { ready, finished, error } = report.value;
    const done = finished ? 1 : report.value.progress;
    setText(title, report.value.title);
    setText(rest, source.report.value.gridTitles?.[panel.index][2] ?? "");
    header.title = report.value.title;
    progress.ariaLabel = `${report.value.title} progress`;
    edited.hidden = !report.value.edited;
    card.dataset.state = error ? "failed" : finished ? "finished" : ready ? "ready" : "preparing";
    progress.style.setProperty("--tm-progress", String(done));
    progress.ariaValueNow = String(Math.round(100 * done));
    setText(status, comparison ? briefStatus(report.value) : fullStatus(spec, report.value));
    setText(notice, error ?? (drawn.value ? "" : waitingFor(report.value)));
  });
  return card;
}

function waitingFor({ phase, ready, running }: PanelReport): string {
  if (running) return `${ready && phase !== "compiling" ? "drawing" : phase}…`;
  return ready ? "drawing…" : phase;
}

function fullStatus({ iterative }: PanelSpec, { phase, step, steps, ready, running, finished }: PanelReport): string {
  if (!ready) return phase;
  if (!iterative) return "";
  if (finished) return `finished · ${formatCount(step)} steps`;
  return `${phase} · step ${formatCount(step)} of ${formatCount(steps)}${running ? "" : " · paused"}`;
}

function briefStatus({ step, ready, finished }: PanelReport): string {
  return ready && !finished ? `step ${formatCount(step)}` : "";
}

function statistic(label: string, value: string, help: string): HTMLElement {
  return html("span", { class: "tm-statistic", title: help }, `${label} `, html("b", {}, value));
}

function scores(report: Readable<PanelReport>): HTMLElement {
  const element = html("span", { class: "tm-scores" });
  const text = derived([report], () => JSON.stringify(report.value.scores));
  effect([text], () => {
    const shown = Object.values(report.value.scores ?? {}).filter(({ value }) => value !== null);
    element.replaceChildren(...shown.map(({ label, value, help }) => statistic(label, formatScore(value), help)));
  });
  return element;
}

function repulsion(source: Source, report: Readable<PanelReport>): HTMLElement {
  const element = html("span", { class: "tm-repulsion" });
  const text = derived([report, source.showRepulsion], () =>
    source.showRepulsion.value ? report.value.repulsion?.toExponential(1) : undefined,
  );
  effect([text], () => {
    element.hidden = !text.value;
    element.replaceChildren(statistic("n/(ρZ)", text.value ?? "", "The effective strength of the repulsion"));
  });
  return element;
}

/** Two menus that choose which eigenvectors or components are shown. People count them from 1. */
function axesPicker(source: Source, panel: number, report: Readable<PanelReport>): HTMLElement {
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

/** The counts of a panel's pinned and new points, each of which a click removes, and the key to its springs. */
function panelChips(live: Live, panel: number): HTMLElement {
  function chip(count: "pinned" | "placed", noun: string, help: string, command: LiveCommand): HTMLElement {
    const button = html("button", { type: "button", class: "tm-chip", title: help });
    button.addEventListener("click", () => live.send(command));
    effect([live.markers], () => {
      const points = live.markers.value?.[panel][count];
      setText(button, points ? `${formatCount(points)} ${noun}` : "");
    });
    return button;
  }
  const springLegend = html(
    "span",
    { class: "tm-spring-legend" },
    html("span", {}, "stretched"),
    html("span", {}, "squeezed"),
  );
  effect([live.springs], () => {
    springLegend.hidden = !live.springs.value?.[panel];
  });
  return html(
    "div",
    { class: "tm-chips" },
    chip("pinned", "pinned", "Let all go", { type: "unpin", panel, row: null }),
    chip("placed", "new", "Remove the new points", { type: "clear_new_points", panel }),
    springLegend,
  );
}
