import { html, svg } from "../../core/dom";

const ICONS = {
  play: "M5.5 3.2v9.6L13 8z",
  pause: "M4.6 3.5h1.6v9H4.6zM9.8 3.5h1.6v9H9.8z",
  step: "M4 3.8v8.4L10 8zM12.3 3.5v9",
  restart: "M3.2 6.2A5.1 5.1 0 1 1 3 9.2M2.8 2.8v3.6h3.6",
  pan: "M8 1.8v12.4M1.8 8h12.4M6.2 3.5 8 1.7l1.8 1.8M6.2 12.5 8 14.3l1.8-1.8M3.5 6.2 1.7 8l1.8 1.8M12.5 6.2 14.3 8l-1.8 1.8",
  lasso:
    "M4.4 10.1C3 9.3 2 8.1 2 6.7 2 4.4 4.7 2.6 8 2.6s6 1.8 6 4.1-2.7 4.1-6 4.1H7M5.6 9.4a1.4 1.4 0 1 0 .01 0M5.6 12.2c0 1-.5 1.7-1.4 2.1",
  box: "M2.5 5V3h2M7 3h2M11.5 3h2v2M13.5 7.3v1.4M13.5 11v2h-2M9 13H7M4.5 13h-2v-2M2.5 8.7V7.3",
  drag: "M5.6 8.6V3.9a1 1 0 0 1 2 0v3.3V2.9a1 1 0 0 1 2 0v4.3V3.9a1 1 0 0 1 2 0v3.8V5.9a.95.95 0 0 1 1.9 0v4c0 2.6-1.7 4.2-4.1 4.2-1.8 0-2.8-.7-3.7-1.9L3 8.7a1 1 0 0 1 1.5-1.3z",
  fork: "M4.5 2.5v11M4.5 10.5c0-4 7-2 7-6.5M9.5 5l2-2.2 2 2.2",
  undo: "M5.8 2.8 2.6 6l3.2 3.2M2.8 6h7a3.6 3.6 0 0 1 0 7.2H6.5",
  redo: "M10.2 2.8 13.4 6l-3.2 3.2M13.2 6h-7a3.6 3.6 0 0 0 0 7.2h3.3",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.4 10.4 14 14",
  names: "M2.5 2.5h5.3l6 6-5.3 5.3-6-6zM5.5 5a.5.5 0 1 0 .01 0",
  export: "M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M2.8 11v2.5h10.4V11",
  zoomIn: "M3.5 8h9M8 3.5v9",
  zoomOut: "M3.5 8h9",
  close: "M4 4l8 8M12 4l-8 8",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10M8 7.4a.6.6 0 1 0 .01 0",
};

export type Icon = keyof typeof ICONS;

export function iconButton(icon: Icon, label: string, key = "", action?: () => void): HTMLButtonElement {
  const button = html("button", { type: "button", class: "tm-button" });
  if (action) button.addEventListener("click", action);
  setIcon(button, icon, label, key);
  return button;
}

/** Give a button its picture and its name. */
export function setIcon(button: HTMLButtonElement, icon: Icon, label: string, key: string): void {
  button.ariaLabel = label;
  button.title = key ? `${label} (${key})` : label;
  button.dataset.icon = icon;
  button.replaceChildren(svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[icon] })));
}

/** Let a button act on every click of a quick series, as one that steps or toggles should. */
export function repeatable<Button extends HTMLElement>(button: Button): Button {
  button.dataset.repeatable = "";
  return button;
}

/**
 * For all buttons in `root`: a double click or a held Enter acts once, and a click leaves the focus on the view, so
 * that Space then plays and does not press the button again.
 */
export function guardButtons(root: HTMLElement): void {
  const buttonOf = ({ target }: Event) => (target as Element).closest("button");
  const actsOnce = (event: Event) => buttonOf(event)?.hasAttribute("data-repeatable") === false;
  let last: Element | null = null;
  root.addEventListener(
    "click",
    (event) => {
      const button = buttonOf(event);
      if (!button || event.detail === 0) return; // from the keyboard
      // Two quick taps count as a double one even on different buttons.
      const second = event.detail > 1 && (event.pointerType !== "touch" || button === last);
      last = button;
      if (second && actsOnce(event)) event.stopPropagation();
      if (button.matches(":focus")) root.focus({ preventScroll: true });
    },
    { capture: true },
  );
  root.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && actsOnce(event)) event.preventDefault();
  });
}
