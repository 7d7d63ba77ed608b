import { derived, type Readable, Signal } from "./core/signal";
import type { RowInfo, Source, Theme, XY } from "./protocol";
import { followTheme } from "./ui/theme";

export type Tool = "pan" | "tug" | "lasso" | "box";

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
  focus: Signal<number>;
  searching: Signal<boolean>;
  /** The name that was clicked, until the selection that it stands for arrives. */
  naming: Signal<string>;
  /** The colour code under the pointer in the legend, and those that were clicked. */
  pointed: Signal<number | null>;
  isolated: Signal<number[]>;
  /** The codes that stay bright; empty for all. */
  highlight: Readable<number[]>;
  /** Whether the user prefers reduced motion, and whether they have pressed Play all the same. */
  calm: boolean;
  played: Signal<boolean>;
}

export function createContext(source: Source, lifetime: AbortSignal): Context {
  const pointed = new Signal<number | null>(null);
  const isolated = new Signal<number[]>([]);
  source.paint.listen(() => {
    pointed.value = null;
    isolated.value = [];
  });
  return {
    source,
    lifetime,
    theme: followTheme(source.theme, lifetime),
    tool: new Signal<Tool>("pan"),
    hover: new Signal<Hover | null>(null),
    focus: new Signal(0),
    searching: new Signal(false),
    naming: new Signal(""),
    pointed,
    isolated,
    highlight: derived([pointed, isolated], () =>
      pointed.value === null ? isolated.value : [...isolated.value, pointed.value],
    ),
    calm: matchMedia("(prefers-reduced-motion: reduce)").matches,
    played: new Signal(false),
  };
}
