/** The side panel: the search box, and the kernel's latest answer. It is closed while there is neither. */

import { html, setText } from "../core/dom";
import { derived, effect, Signal } from "../core/signal";
import type { Context } from "../model/context";
import type { Live, SidePanelContent, SidePanelLine, Source } from "../model/protocol";
import { iconButton } from "./controls/button";
import type { Actions } from "./handlers/actions";
import { fieldList, rowImage } from "./tooltip";

/** About how many letters of a line are shown. */
const VISIBLE_LETTERS = 60;

export function sidePanel({ searching, source }: Context, live: Live, actions: Actions): HTMLElement {
  const input = html("input", { type: "search", placeholder: "Find ids, labels, texts", "aria-label": "Find" });
  const title = html("b");
  const content = html("div", { class: "tm-side-panel-content", "aria-live": "polite" });
  const head = html(
    "div",
    { class: "tm-side-panel-head" },
    input,
    title,
    iconButton("close", "Close", "Esc", actions.closeSidePanel),
  );
  const again = html("button", { type: "button" }, "Ask again");
  const reason = html("span");
  const notice = html("div", { class: "tm-outdated", role: "status" }, reason, again);
  const element = html("aside", { class: "tm-side-panel" }, head, notice, content);
  const shown = new Signal(live.sidePanel.value);
  let matches: SidePanelContent | null = null;
  live.sidePanel.listen((answer) => {
    if (!answer || answer.matches) matches = answer;
    shown.value = answer;
  });
  input.addEventListener("input", () => live.send({ type: "find", query: input.value }));
  // A click brings the list back, once a match has been read. Searching again would replace the selection.
  input.addEventListener("click", () => {
    shown.value = matches ?? shown.value;
  });
  // The source says nothing if the line that is clicked in that list is the one that it showed last.
  content.addEventListener("click", ({ target }) => {
    if ((target as Element).closest("button")) shown.value = live.sidePanel.value;
  });

  effect([shown, searching], () => {
    const answer = shown.value;
    element.hidden = !answer && !searching.value;
    input.hidden = !searching.value;
    title.hidden = searching.value;
    setText(title, answer?.title || "Search");
    content.ariaBusy = String(answer?.working ?? false);
    content.classList.toggle("tm-failed", answer?.failed ?? false);
    const heading = searching.value && answer?.title ? [html("b", {}, answer.title)] : [];
    content.replaceChildren(...heading, ...(answer ? sections(live, answer) : []));
    content.scrollTop = 0;
    reveal(element);
  });
  const outdated = derived([shown, source.selected, source.report], () => whyOutdated(shown.value, source));
  effect([outdated, shown, source.selected], () => {
    notice.hidden = !outdated.value;
    setText(reason, outdated.value);
    const command = shown.value?.basis?.again;
    again.hidden = !command || (command.type === "analyze" && source.selected.value.count === 0);
  });
  again.addEventListener("click", () => shown.value?.basis?.again && live.send(shown.value.basis.again));
  searching.listen((open) => {
    input.value = "";
    matches = null;
    if (!open) return;
    input.focus({ preventScroll: true });
    live.send({ type: "find", query: "" }); // the kernel prepares its texts while the user types
  });
  return element;
}

function whyOutdated(answer: SidePanelContent | null, { selected, report }: Source): string {
  if (!answer?.basis) return "";
  const { panel, step, digest, annotations } = answer.basis;
  if (digest !== null && digest !== selected.value.digest) return "This answer is not about the current selection.";
  if (annotations !== null && annotations < report.value.annotations) return "Rows have been named since this answer.";
  return step === null || step === report.value.panels[panel].step ? "" : "The map has moved since this answer.";
}

/** Under the maps, the panel may open out of sight. What Python asks for does not scroll the notebook. */
function reveal(panel: HTMLElement): void {
  const view = panel.closest(".tugmap:focus-within");
  if (view && panel.offsetWidth > view.clientWidth / 2) panel.scrollIntoView({ block: "nearest" });
}

function sections(live: Live, { row, sentences, lists }: SidePanelContent): HTMLElement[] {
  const listed = lists.map(({ title, lines }) =>
    html("div", {}, html("div", { class: "tm-heading", title }, title), ...lines.map((each) => line(live, each))),
  );
  const wordy = lists.some(({ lines }) => lines.some(({ text }) => text.length > 2 * VISIBLE_LETTERS));
  return [
    ...(row ? [html("div", { class: "tm-row-details" }, ...rowImage(row.image), fieldList(row.fields))] : []),
    ...sentences.map((sentence) => html("p", {}, sentence)),
    html("div", { class: wordy ? "tm-lists tm-wordy" : "tm-lists" }, ...listed),
  ];
}

function line(live: Live, { text, match, value, bar, flag, image, command }: SidePanelLine): HTMLElement {
  const element = html(
    command ? "button" : "div",
    { class: "tm-line", title: text },
    ...rowImage(image),
    html("span", { class: "tm-line-words" }, ...highlighted(text, match)),
    html("small", flag ? { class: "tm-flag" } : {}, flag ?? value),
  );
  if (command) element.addEventListener("click", () => live.send(command));
  if (bar !== null) {
    element.style.setProperty("--tm-bar", String(Math.abs(bar)));
    element.dataset.sign = bar < 0 ? "less" : "more";
  }
  return element;
}

/** A match is marked in the line's own text if it is in sight there, and is otherwise quoted under it. */
function highlighted(text: string, match: SidePanelLine["match"]): HTMLElement[] {
  const span = (name: string, ...children: (Node | string)[]) => html("span", { class: name }, ...children);
  if (!match) return [span("tm-line-text", text)];
  const [before, found, after] = match;
  const [mark, at] = [html("mark", {}, found), text.indexOf(before + found + after)];
  const [start, end] = [at + before.length, at + before.length + found.length];
  if (at >= 0 && end <= VISIBLE_LETTERS) return [span("tm-line-text", text.slice(0, start), mark, text.slice(end))];
  return [span("tm-line-text tm-short", text), span("tm-line-text tm-quote", before, mark, after)];
}
