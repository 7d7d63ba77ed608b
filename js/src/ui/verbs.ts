import type { Context } from "../context";
import { html } from "../core/dom";
import { effect } from "../core/signal";
import type { Live } from "../live";

const VERBS = [
  ["check", "Check", "How well does the data support this island?"],
  ["explain", "Explain", "What sets these rows apart?"],
  ["remap", "Remap", "Open these rows as a map of their own"],
  ["pin", "Pin", "Hold these points where they are"],
] as const;

/** What can be done with the selection, in the panel that was touched last. It shows only while there is one. */
export function selectionVerbs({ source, focus, naming }: Context, live: Live): HTMLElement {
  const name = html("input", { type: "text", placeholder: "Name these…", "aria-label": "Name the selection" });
  name.title = "Enter gives the name; with no text, it takes the name away";
  name.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") live.send({ type: "annotate", name: name.value });
  });
  const buttons = VERBS.map(([type, label, help]) => {
    const button = html("button", { type: "button", title: help }, label);
    button.addEventListener("click", () => live.send({ type, panel: focus.value }));
    if (type === "pin")
      effect([focus], () => button.toggleAttribute("disabled", !source.setup.panels[focus.value].iterative));
    return button;
  });
  const element = html("div", { class: "tm-verbs" }, name, ...buttons);
  effect([source.selected], () => {
    element.hidden = source.selected.value.count === 0;
    name.value = naming.value;
    naming.value = "";
  });
  return element;
}
