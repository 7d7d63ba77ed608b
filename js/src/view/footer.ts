import { html, setText } from "../core/dom";
import { formatCount } from "../core/numbers";
import { derived, effect, type Readable } from "../core/signal";
import type { Context } from "../model/context";
import type { Connection, Live } from "../model/protocol";
import type { Actions } from "./handlers/actions";

const SELECTION_BUTTONS = [
  ["remap", "Remap", "Open these rows as a map of their own"],
  ["pin", "Pin", "Hold these points where they are"],
] as const;

export const CONNECTION_TEXTS: Record<Connection, string> = {
  live: "live",
  waiting: "Waiting for a cell. Controls take effect when it ends.",
  disconnected: "Disconnected from the kernel. Run the cell again, or reload the page.",
};

/** The small print: how many points, what was done to the data, how many are selected, and any error. */
export function footer(context: Context, actions: Actions): HTMLElement {
  const { source } = context;
  const { n } = source.setup;
  const notes = html("span", { class: "tm-notes" });
  const selection = html("button", { type: "button", class: "tm-selection", title: "Clear the selection (Esc)" });
  const error = html("div", { class: "tm-error", role: "alert" });
  selection.addEventListener("click", actions.clear);

  effect([source.report], () => {
    const report = source.report.value;
    setText(notes, [`${formatCount(n)} ${n === 1 ? "point" : "points"}`, ...report.notes].join("  ·  "));
    setText(error, report.error ?? "");
  });
  effect([source.selected], () => {
    const { count } = source.selected.value;
    setText(selection, count > 0 ? `${formatCount(count)} selected` : "");
  });
  const toolbar = source.live && !source.lacks?.kernel ? [selectionToolbar(context, source.live)] : [];
  const bar = html("div", { class: "tm-selection-bar" }, selection, ...toolbar);
  return html(
    "div",
    { class: "tm-footer" },
    error,
    notes,
    ...(source.connection ? [badge(source.connection)] : []),
    bar,
  );
}

function badge(connection: Readable<Connection>): HTMLElement {
  const element = html("span", { class: "tm-connection", role: "status" });
  effect([connection], () => setText(element, CONNECTION_TEXTS[connection.value]));
  return element;
}

/** What can be done with the selection, in the panel that was touched last. It shows only while there is one. */
function selectionToolbar({ source, activePanel, clickedLabel }: Context, live: Live): HTMLElement {
  const name = html("input", { type: "text", placeholder: "Name these…", "aria-label": "Name the selection" });
  /** What the box held before the user typed. Leaving it gives the name too, so that a click elsewhere loses none. */
  let untyped = "";
  function giveName() {
    untyped = name.value;
    if (name.value.trim()) live.send({ type: "annotate", name: name.value });
  }
  name.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) giveName();
    if (key === "Escape") name.value = untyped;
  });
  name.addEventListener("blur", () => name.value !== untyped && giveName());
  const unname = html("button", { type: "button", title: "Take these rows' annotations away" }, "Unname");
  unname.addEventListener("click", () => {
    name.value = untyped = "";
    live.send({ type: "annotate", name: null });
  });
  const analyses = source.setup.analyses.map(({ name, label, help }) => {
    const button = html("button", { type: "button", title: help }, label);
    button.addEventListener("click", () => live.send({ type: "analyze", name, panel: activePanel.value }));
    return button;
  });
  const buttons = SELECTION_BUTTONS.map(([type, label, help]) => {
    const button = html("button", { type: "button", title: help }, label);
    button.addEventListener("click", () => live.send({ type, panel: activePanel.value }));
    if (type === "pin")
      effect([activePanel], () =>
        button.toggleAttribute("disabled", !source.setup.panels[activePanel.value].iterative),
      );
    return button;
  });
  const element = html("div", { class: "tm-selection-toolbar" }, name, unname, ...analyses, ...buttons);
  effect([derived([source.selected], () => source.selected.value.digest)], () => {
    element.hidden = source.selected.value.count === 0;
    name.value = untyped = "";
  });
  source.selected.listen(() => {
    if (clickedLabel.value) name.value = untyped = clickedLabel.value;
    clickedLabel.value = "";
  });
  return element;
}
