import type { Actions } from "./actions";

const ZOOM = 1.4;

/** Keys act only while the focus is in the view, and those that do never reach the notebook. */
export function attachKeyboard(root: HTMLElement, actions: Actions): void {
  const keys: Record<string, (event: KeyboardEvent) => void> = {
    " ": actions.playOrPause,
    ArrowRight: (event) => actions.step(event.shiftKey ? 10 : 1),
    ArrowLeft: (event) => actions.step(event.shiftKey ? -10 : -1),
    r: actions.restart,
    "+": () => actions.zoom(ZOOM),
    "=": () => actions.zoom(ZOOM),
    "-": () => actions.zoom(1 / ZOOM),
    "0": actions.fit,
    p: () => actions.setTool("pan"),
    t: () => actions.setTool("drag"),
    "/": actions.search,
    l: () => actions.setTool("lasso"),
    b: () => actions.setTool("box"),
    Escape: actions.clear,
  };

  root.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (belongsToControl(event)) return event.stopPropagation();
    const action = keys[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
    if (event.key === "Escape") root.focus({ preventScroll: true });
  });
}

function belongsToControl({ target, key, shiftKey }: KeyboardEvent): boolean {
  if (target instanceof HTMLSelectElement) return key !== "Escape";
  if (target instanceof HTMLInputElement && target.type !== "range") return key !== "Escape";
  if (target instanceof HTMLInputElement) return /^(Arrow|Page|Home|End)/.test(key);
  return target instanceof HTMLButtonElement && (key === " " || (key === "Enter" && !shiftKey));
}
