import { effect, onEnd, type Readable, Signal } from "../core/signal";
import type { Theme } from "../protocol";

// How JupyterLab, VS Code, Colab and marimo mark their themes.
const HOST_DARK = '[data-jp-theme-light="false"], .vscode-dark, [theme="dark"], [data-theme="dark"]';
const HOST_LIGHT = '[data-jp-theme-light="true"], .vscode-light, [theme="light"], [data-theme="light"]';

/** The theme that was asked for, or else the notebook's, or else the system's. */
export function followTheme(wanted: Readable<Theme | "auto">, lifetime: AbortSignal): Readable<Theme> {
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
