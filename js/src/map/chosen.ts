import type { Context } from "../context";
import { derived } from "../core/signal";
import { cssColor, rowsWithBit } from "./ink";
import type { Panel } from "./panel";
import { circle, INKS, onScreen, strokeWithHalo } from "./spots";

const [MOST_ENLARGED, MOST_RINGED] = [300, 20];

/** Enlarge the selected points, and ring them, if they are so few that they would be lost among the rest. */
export function attachChosen({ source, theme }: Context, panel: Panel): void {
  const rows = derived([source.selected], () => {
    const { count, bits, dims } = source.selected.value;
    return bits && dims !== false && count <= MOST_ENLARGED ? rowsWithBit(bits) : [];
  });
  panel.overlays.add((target, projection) => {
    const paint = source.paint.value;
    for (const row of rows.value) {
      const at = onScreen(panel, projection, [row, null]);
      if (!at || !paint.codes) continue;
      target.beginPath();
      circle(target, at, 2.5);
      Object.assign(target, { fillStyle: cssColor(paint, theme.value, paint.codes.getUint16(2 * row, true)) }).fill();
      if (rows.value.length > MOST_RINGED) continue;
      target.beginPath();
      circle(target, at, 7);
      strokeWithHalo(target, theme.value, INKS[theme.value].ink, 1);
    }
  });
}
