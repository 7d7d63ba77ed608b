import type { Actions } from "../actions";
import type { Context } from "../context";
import { html, setText } from "../core/dom";
import { formatCount } from "../core/numbers";
import { effect } from "../core/signal";
import { selectionVerbs } from "./verbs";

/** The small print: how many points, what was done to the data, how many are selected, and any error. */
export function footer(context: Context, actions: Actions): HTMLElement {
  const { source } = context;
  const { n } = source.setup;
  const notes = html("span", { class: "tm-notes" });
  const selection = html("button", { type: "button", class: "tm-selection", title: "Clear the selection (Esc)" });
  const error = html("div", { class: "tm-error", role: "alert" });
  const busy = html("span", { class: "tm-busy" });
  selection.addEventListener("click", actions.clear);

  effect([source.report], () => {
    const report = source.report.value;
    setText(notes, [`${formatCount(n)} ${n === 1 ? "point" : "points"}`, ...report.notes].join("  ·  "));
    setText(busy, report.busy ? "A cell is running. Controls take effect when it ends." : "");
    setText(error, report.error ?? "");
  });
  effect([source.selected], () => {
    const { count } = source.selected.value;
    setText(selection, count > 0 ? `${formatCount(count)} selected` : "");
  });
  const verbs = source.live && !source.lacks?.kernel ? [selectionVerbs(context, source.live)] : [];
  return html("div", { class: "tm-footer" }, error, notes, busy, selection, ...verbs);
}
