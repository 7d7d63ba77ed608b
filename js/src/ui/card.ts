/** What surrounds a map: its title, its progress, its scores, and what went wrong. */

import type { Context } from "../context";
import { html, setText } from "../core/dom";
import { formatCount, formatScore } from "../core/numbers";
import { derived, effect, type Readable } from "../core/signal";
import type { Panel } from "../map/panel";
import type { PanelReport, PanelSpec, Source } from "../protocol";
import { axesPicker } from "./axes";
import { panelChips } from "./chips";

export function panelCard({ source }: Context, panel: Panel): HTMLElement {
  const { comparison, panels } = source.setup;
  const spec = panels[panel.index];
  const report = derived([source.report], () => source.report.value.panels[panel.index]);
  const status = html("span", { class: "tm-status" });
  const progress = html("div", { class: "tm-progress", role: "progressbar", "aria-label": `${spec.title} progress` });
  const notice = html("div", { class: "tm-notice", role: "status" });
  const title = html("span", { class: "tm-title", title: spec.title }, spec.title);
  const header = html("div", { class: "tm-header" }, title);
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
  const extras = [edited, repulsion(source, report), axesPicker(source, panel.index, report)];

  if (comparison) {
    header.prepend(html("span", { class: "tm-badge" }, String(panel.index + 1)));
    header.append(status);
    card.append(html("div", { class: "tm-caption" }, scores(report), ...extras));
  } else {
    header.append(status, ...extras);
  }

  const drawn = derived([source.frames[panel.index]], () => source.frames[panel.index].value !== null);
  effect([report, drawn], () => {
    const { ready, finished, error } = report.value;
    const share = finished ? 1 : report.value.progress;
    edited.hidden = !report.value.edited;
    card.dataset.state = error ? "failed" : finished ? "finished" : ready ? "ready" : "preparing";
    progress.style.setProperty("--tm-progress", String(share));
    progress.ariaValueNow = String(Math.round(100 * share));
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

function figure(label: string, value: string, help: string): HTMLElement {
  return html("span", { class: "tm-figure", title: help }, `${label} `, html("b", {}, value));
}

function scores(report: Readable<PanelReport>): HTMLElement {
  const element = html("span", { class: "tm-scores" });
  const text = derived([report], () => JSON.stringify(report.value.scores));
  effect([text], () => {
    const shown = Object.values(report.value.scores ?? {}).filter(({ value }) => value !== null);
    element.replaceChildren(...shown.map(({ label, value, help }) => figure(label, formatScore(value), help)));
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
    element.replaceChildren(figure("n/(ρZ)", text.value ?? "", "The effective strength of the repulsion"));
  });
  return element;
}
