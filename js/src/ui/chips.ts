import { html, setText } from "../core/dom";
import { formatCount } from "../core/numbers";
import { effect } from "../core/signal";
import type { Live, LiveCommand } from "../live";

/** The counts of a panel's pinned and new points, each of which a click removes, and the key to its springs. */
export function panelChips(live: Live, panel: number): HTMLElement {
  function chip(count: "pinned" | "placed", noun: string, help: string, command: LiveCommand): HTMLElement {
    const button = html("button", { type: "button", class: "tm-chip", title: help });
    button.addEventListener("click", () => live.send(command));
    effect([live.marks], () => {
      const points = live.marks.value?.[panel][count];
      setText(button, points ? `${formatCount(points)} ${noun}` : "");
    });
    return button;
  }
  const key = html("span", { class: "tm-spring-key" }, html("span", {}, "stretched"), html("span", {}, "squeezed"));
  effect([live.springs], () => {
    key.hidden = !live.springs.value?.[panel];
  });
  return html(
    "div",
    { class: "tm-chips" },
    chip("pinned", "pinned", "Let all go", { type: "unpin", panel, row: null }),
    chip("placed", "new", "Remove the new points", { type: "unplace", panel }),
    key,
  );
}
