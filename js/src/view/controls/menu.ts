/** A list that drops from a button. The kernel fills it, and searches it. */

import { html } from "../../core/dom";
import { clamp, formatCount } from "../../core/numbers";
import type { Live, MenuItem, MenuName } from "../../model/protocol";

const MARGIN = 8;

export function attachMenu(live: Live, button: HTMLElement, menu: MenuName, choose?: (item: MenuItem) => void): void {
  const act = choose ?? (({ value }: MenuItem) => live.send({ type: "choose", menu, value }));
  let close: (() => void) | null = null;
  button.ariaHasPopup = "menu";
  // Keeps the focus in an open menu, so that the click closes it and does not open another.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => {
    if (close) return close();
    const root = button.closest<HTMLElement>(".tugmap") as HTMLElement;
    const list = html("div", { class: "tm-menu-items", role: "menu" });
    const input = html("input", { type: "search", placeholder: "Search", "aria-label": "Search the list" });
    const element = html("div", { class: "tm-menu", tabindex: -1 }, ...(menu === "color" ? [input] : []), list);
    let filled: Promise<void>;

    async function fill() {
      const answer = await live.request("choices", { menu, query: input.value });
      if (!answer) return;
      list.replaceChildren(...answer.items.map(itemButton));
      const note = answer.omitted > 0 ? `and ${formatCount(answer.omitted)} more` : "no match";
      if (answer.omitted > 0 || answer.items.length === 0) list.append(html("div", { class: "tm-omitted" }, note));
      place(element, button, root);
    }

    function itemButton(item: MenuItem): HTMLElement {
      const attributes = { type: "button", role: "menuitemradio", "aria-checked": String(item.chosen) };
      const entry = html("button", attributes, html("span", {}, item.label), html("small", {}, item.hint));
      entry.addEventListener("click", () => {
        close?.();
        act(item);
      });
      return entry;
    }

    close = () => {
      close = null;
      if (element.matches(":focus-within")) root.focus({ preventScroll: true });
      element.remove();
    };
    input.addEventListener("input", () => {
      filled = fill();
    });
    element.addEventListener("focusout", ({ relatedTarget }) => {
      if (!element.contains(relatedTarget as Node)) setTimeout(() => element.isConnected && close?.());
    });
    element.addEventListener("keydown", async (event) => {
      event.stopPropagation();
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        event.preventDefault();
        const stops = [...element.querySelectorAll<HTMLElement>("input, button")];
        stops[clamp(stops.indexOf(event.target as HTMLElement) + step, 0, stops.length - 1)]?.focus();
      }
      if (event.key === "Escape") close?.();
      if (event.key === "Enter" && event.target === input)
        await filled.then(() => list.querySelector("button")?.click());
    });
    root.append(element);
    place(element, button, root);
    (input.isConnected ? input : element).focus({ preventScroll: true });
    filled = fill();
  });
}

/** Under the button or over it, whichever has more room, and inside the view. */
export function place(menu: HTMLElement, button: HTMLElement, root: HTMLElement): void {
  const [own, whole] = [button.getBoundingClientRect(), root.getBoundingClientRect()];
  const [above, below] = [own.top - whole.top, whole.bottom - own.bottom];
  Object.assign(menu.style, {
    right: `${clamp(whole.right - own.right, MARGIN, whole.width - menu.offsetWidth - MARGIN)}px`,
    top: below > above ? `${own.bottom - whole.top + 4}px` : "",
    bottom: below > above ? "" : `${whole.bottom - own.top + 4}px`,
    maxHeight: `${Math.min(420, Math.max(above, below) - 2 * MARGIN)}px`,
  });
}
