import type { Actions } from "./actions";

/** With Ctrl, Alt or Cmd, JupyterLab takes these to merge, move, select or undo in cells. */
const CELL_SHORTCUTS = /^(Backspace|Arrow\w+|[amyz])$/i;

/** Keys act only while the focus is in the view, and then none of them edits the notebook's cells. */
export function attachKeyboard(root: HTMLElement, actions: Actions): void {
  const keys: Record<string, (event: KeyboardEvent) => void> = {
    " ": actions.playOrPause,
    ArrowRight: (event) => actions.step(event.shiftKey ? 10 : 1),
    ArrowLeft: (event) => actions.step(event.shiftKey ? -10 : -1),
    r: actions.restart,
    "+": actions.zoomIn,
    "=": actions.zoomIn,
    "-": actions.zoomOut,
    "0": actions.fit,
    p: () => actions.setTool("pan"),
    t: () => actions.setTool("drag"),
    "/": actions.search,
    l: () => actions.setTool("lasso"),
    b: () => actions.setTool("box"),
    Escape: actions.clear,
  };

  root.addEventListener("keydown", (event) => {
    if (!reachesNotebook(event)) event.stopPropagation();
    const history = historyAction(event);
    const plain = isModified(event) ? null : keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const action = history ? () => actions.history(history) : plain;
    if (!action || belongsToControl(event)) return;
    event.preventDefault();
    action(event);
    if (event.key === "Escape") root.focus({ preventScroll: true });
  });
}

type Keystroke = Pick<KeyboardEvent, "key" | "shiftKey" | "ctrlKey" | "altKey" | "metaKey">;

/** Running the cell, saving and the host's other general shortcuts still work from inside a view. */
export function reachesNotebook(stroke: Keystroke): boolean {
  if (isModified(stroke)) return !CELL_SHORTCUTS.test(stroke.key);
  return stroke.shiftKey && stroke.key === "Enter";
}

export function historyAction({ key, shiftKey, ctrlKey, altKey, metaKey }: Keystroke): "undo" | "redo" | null {
  if (altKey || !(ctrlKey || metaKey)) return null;
  if (key.toLowerCase() === "z") return shiftKey ? "redo" : "undo";
  return ctrlKey && key.toLowerCase() === "y" ? "redo" : null;
}

function isModified({ ctrlKey, altKey, metaKey }: Keystroke): boolean {
  return ctrlKey || altKey || metaKey;
}

function belongsToControl(event: KeyboardEvent): boolean {
  const { target, key } = event;
  if (target instanceof HTMLSelectElement) return key !== "Escape" && !historyAction(event);
  if (target instanceof HTMLInputElement && target.type !== "range") return key !== "Escape";
  if (target instanceof HTMLInputElement) return /^(Arrow|Page|Home|End)/.test(key);
  return target instanceof HTMLButtonElement && key === " ";
}
