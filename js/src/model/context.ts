import { derived, effect, onEnd, type Readable, Signal } from "../core/signal";
import type { RowInfo, Source } from "./protocol";
import type { Theme, XY } from "./scene";

export type Tool = "pan" | "drag" | "lasso" | "box";

export interface Hover {
  row: number;
  panel: number;
  /** In client coordinates. */
  pointer: XY;
  /** Null until the source has answered, which a busy kernel does not. */
  info: RowInfo | null;
}

/** The state that all parts of one view share. */
export interface Context {
  source: Source;
  /** Aborted when the view is removed. */
  lifetime: AbortSignal;
  theme: Readable<Theme>;
  tool: Signal<Tool>;
  hover: Signal<Hover | null>;
  /** The panel that was touched last. */
  activePanel: Signal<number>;
  searching: Signal<boolean>;
  /** The label that was clicked, until the selection that it stands for arrives. */
  clickedLabel: Signal<string>;
  /** The colour code under the pointer in the legend, and those that were clicked. */
  hoveredCode: Signal<number | null>;
  isolated: Signal<number[]>;
  /** The codes that stay bright; empty for all. */
  highlight: Readable<number[]>;
  /** Whether the user prefers reduced motion, and whether they have pressed Play all the same. */
  reducedMotion: boolean;
  played: Signal<boolean>;
}

export function createContext(source: Source, lifetime: AbortSignal): Context {
  const hoveredCode = new Signal<number | null>(null);
  const isolated = new Signal(source.opening?.picked ?? []);
  source.encoding.listen(() => {
    hoveredCode.value = null;
    isolated.value = [];
  });
  return {
    source,
    lifetime,
    theme: followTheme(source.theme, lifetime),
    tool: new Signal<Tool>("pan"),
    hover: new Signal<Hover | null>(null),
    activePanel: new Signal(0),
    searching: new Signal(false),
    clickedLabel: new Signal(""),
    hoveredCode,
    isolated,
    highlight: derived([hoveredCode, isolated], () =>
      hoveredCode.value === null ? isolated.value : [...isolated.value, hoveredCode.value],
    ),
    reducedMotion: matchMedia("(prefers-reduced-motion: reduce)").matches,
    played: new Signal(false),
  };
}

// How JupyterLab, VS Code, Colab and marimo mark their themes.
const HOST_DARK = '[data-jp-theme-light="false"], .vscode-dark, [theme="dark"], [data-theme="dark"]';
const HOST_LIGHT = '[data-jp-theme-light="true"], .vscode-light, [theme="light"], [data-theme="light"]';

/** The theme that was asked for, or else the notebook's, or else the system's. */
function followTheme(wanted: Readable<Theme | "auto">, lifetime: AbortSignal): Readable<Theme> {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const theme = new Signal<Theme>("light");

  function update() {
    if (wanted.value !== "auto") theme.value = wanted.value;
    else if (document.body.closest(HOST_DARK)) theme.value = "dark";
    else if (document.body.closest(HOST_LIGHT)) theme.value = "light";
    else theme.value = system.matches ? "dark" : "light";
  }

  const observer = new MutationObserver(update);
  for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
  onEnd(lifetime, () => observer.disconnect());
  system.addEventListener("change", update, { signal: lifetime });
  effect([wanted], update);
  return theme;
}
