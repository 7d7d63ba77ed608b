/** The side panel: the search box, and the kernel's latest answer. It is closed while there is neither. */

import type { Actions } from "../actions";
import type { Context } from "../context";
import { html, setText } from "../core/dom";
import { effect } from "../core/signal";
import type { Live, Sheet, SheetLine } from "../live";
import { iconButton } from "./button";
import { fieldList, picture } from "./tooltip";

/** About how many letters of a line are shown. */
const IN_SIGHT = 60;

export function sidePanel({ searching }: Context, live: Live, actions: Actions): HTMLElement {
  const input = html("input", { type: "search", placeholder: "Find ids, labels, texts", "aria-label": "Find" });
  const title = html("b");
  const content = html("div", { class: "tm-sheet-content", "aria-live": "polite" });
  const head = html(
    "div",
    { class: "tm-sheet-head" },
    input,
    title,
    iconButton("close", "Close", "Esc", actions.dismiss),
  );
  const element = html("aside", { class: "tm-sheet" }, head, content);
  // A click brings the list back, once a match has been read.
  for (const event of ["input", "click"]) {
    input.addEventListener(event, () => live.send({ type: "find", query: input.value }));
  }

  effect([live.sheet, searching], () => {
    const sheet = live.sheet.value;
    element.hidden = !sheet && !searching.value;
    input.hidden = !searching.value;
    title.hidden = searching.value;
    setText(title, sheet?.title || "Search");
    content.ariaBusy = String(sheet?.working ?? false);
    content.classList.toggle("tm-failed", sheet?.failed ?? false);
    const heading = searching.value && sheet?.title ? [html("b", {}, sheet.title)] : [];
    content.replaceChildren(...heading, ...(sheet ? parts(live, sheet) : []));
    content.scrollTop = 0;
  });
  searching.listen((open) => {
    input.value = "";
    if (!open) return;
    input.focus({ preventScroll: true });
    live.send({ type: "find", query: "" }); // the kernel prepares its texts while the user types
  });
  return element;
}

function parts(live: Live, { row, sentences, lists }: Sheet): HTMLElement[] {
  const listed = lists.map(({ title, lines }) =>
    html("div", {}, html("div", { class: "tm-heading", title }, title), ...lines.map((each) => line(live, each))),
  );
  return [
    ...(row ? [html("div", { class: "tm-reading" }, ...picture(row.picture), fieldList(row.fields))] : []),
    ...sentences.map((sentence) => html("p", {}, sentence)),
    html("div", { class: "tm-lists" }, ...listed),
  ];
}

function line(live: Live, { text, match, figure, bar, flag, picture: image, command }: SheetLine): HTMLElement {
  const element = html(
    command ? "button" : "div",
    { class: "tm-line", title: text },
    ...picture(image),
    html("span", { class: "tm-line-words" }, ...wording(text, match)),
    html("small", flag ? { class: "tm-flag" } : {}, flag ?? figure),
  );
  if (command) element.addEventListener("click", () => live.send(command));
  if (bar !== null) {
    element.style.setProperty("--tm-bar", String(Math.abs(bar)));
    element.dataset.sign = bar < 0 ? "less" : "more";
  }
  return element;
}

/** A match is marked in the line's own text if it is in sight there, and is otherwise quoted under it. */
function wording(text: string, match: SheetLine["match"]): HTMLElement[] {
  const span = (name: string, ...children: (Node | string)[]) => html("span", { class: name }, ...children);
  if (!match) return [span("tm-line-text", text)];
  const [before, found, after] = match;
  const [mark, at] = [html("mark", {}, found), text.indexOf(before + found + after)];
  const [start, end] = [at + before.length, at + before.length + found.length];
  if (at >= 0 && end <= IN_SIGHT) return [span("tm-line-text", text.slice(0, start), mark, text.slice(end))];
  return [span("tm-line-text tm-short", text), span("tm-line-text tm-quote", before, mark, after)];
}
