/** The colour of each point, the order in which the points are drawn, and the colours of the overlays. */

import { unpack } from "../core/numbers";
import { derived, type Readable } from "../core/signal";
import type { Context } from "../model/context";
import type { Encoding, Theme } from "../model/scene";
import { hasBit } from "../model/selection";

export const THEME_COLORS: Record<
  Theme,
  Record<"background" | "foreground" | "warning" | "muted" | "accent", string>
> = {
  light: { background: "#ffffff", foreground: "#16191d", warning: "#d1242f", muted: "#a9aeb6", accent: "#1f6feb" },
  dark: { background: "#14161a", foreground: "#ffffff", warning: "#ff7b72", muted: "#626973", accent: "#58a6ff" },
};

export interface PointColors {
  /** Four bytes a point: red, green, blue and one of padding. */
  colors: Uint8Array;
  order: Uint32Array;
  /** Of a graph. The channels run from 0 to 1. */
  edges: { pairs: Uint32Array; rgb: number[]; opacity: number } | null;
}

/** Null while the kernel does the drawing. */
export function followPointColors({ source, theme, highlight }: Context): Readable<PointColors | null> {
  let shuffled: Uint32Array | undefined;
  return derived([source.encoding, source.selected, theme, highlight], () => {
    const { codes, tables, missingCode, dimmedCode } = source.encoding.value;
    if (!codes) return null;
    const shown = unpack(codes, Uint16Array);
    const { bits, edges, dimsRest = true } = source.selected.value;
    const bright = new Set(highlight.value);
    const table = unpack(tables[theme.value], Uint8Array);
    const colors = new Uint8Array(4 * shown.length);
    for (let row = 0; row < shown.length; row++) {
      const unselected = dimsRest && bits !== null && !hasBit(bits, row);
      if (unselected || (bright.size > 0 && !bright.has(shown[row]))) shown[row] = dimmedCode;
      for (let channel = 0; channel < 3; channel++) colors[4 * row + channel] = table[3 * shown[row] + channel];
    }
    shuffled ??= shuffledRows(shown.length);
    const order = new Uint32Array(shown.length);
    let [under, over] = [0, order.length];
    for (const row of shuffled) {
      order[shown[row] === dimmedCode || shown[row] === missingCode ? under++ : --over] = row;
    }
    const rgb = [0, 1, 2].map((channel) => table[3 * missingCode + channel] / 255);
    return { colors, order, edges: edges ? { ...edges, pairs: unpack(edges.pairs, Uint32Array), rgb } : null };
  });
}

/** In row order, data sorted by class would hide its first classes under its last. */
function shuffledRows(n: number): Uint32Array {
  const rows = new Uint32Array(n);
  let state = 1;
  for (let i = 0; i < n; i++) {
    state = (state * 48271) % 0x7fffffff;
    const other = state % (i + 1);
    rows[i] = rows[other];
    rows[other] = i;
  }
  return rows;
}

export function cssColor(encoding: Encoding, theme: Theme, code: number): string {
  const channels = [0, 1, 2].map((channel) => encoding.tables[theme].getUint8(3 * code + channel));
  return `rgb(${channels.join(" ")})`;
}
