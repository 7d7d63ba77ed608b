/** Lines from a row to its true neighbours. Torn ones are red, and a red cross marks a false neighbour. */

import type { Context } from "../context";
import { derived, type Readable, Signal } from "../core/signal";
import type { Live, Spot, Ties } from "../live";
import type { RowInfo, XY } from "../protocol";
import type { Panel } from "./panel";
import { circle, INKS, onScreen, strokeWithHalo } from "./spots";

/** The edges of a graph's hub are drawn finer, or they would hide the map. */
const MANY = 30;

type Tied = RowInfo & { ties: Ties };

/** The hovered row with its ties, or else the row that is being read. */
export function followTies({ hover }: Context, live: Live): Readable<Tied | null> {
  const hovered = new Signal<Tied | null>(null);
  const info = derived([hover], () => hover.value?.info ?? null);
  info.listen(async (asked) => {
    if (asked?.row === hovered.value?.row) return;
    hovered.value = null;
    if (!asked) return;
    const ties = await live.request("ties", { panel: hover.value?.panel ?? 0, row: asked.row });
    if (ties && info.value?.row === asked.row) hovered.value = { ...asked, ties };
  });
  return derived([hovered, live.sheet], () => hovered.value ?? live.sheet.value?.row ?? null);
}

export function attachTies({ theme }: Context, tied: Readable<Tied | null>, panel: Panel): void {
  tied.listen(panel.refresh);
  panel.overlays.add((target, projection) => {
    if (!tied.value) return;
    const { row, places, ties } = tied.value;
    const locate = (spots: Spot[]) => spots.map((spot) => onScreen(panel, projection, spot)).filter((at) => !!at);
    const [from] = locate([[row, places[panel.index]]]);
    if (!from) return;
    const inks = INKS[theme.value];
    const judged = ties.panel === panel.index;
    const many = ties.torn.length > MANY;
    for (const torn of [true, false]) {
      target.beginPath();
      for (const to of locate(ties.true[panel.index].filter((_, index) => (judged && ties.torn[index]) === torn))) {
        target.moveTo(...from);
        target.lineTo(...to);
        circle(target, to, many ? 1.5 : 2.5);
      }
      if (!torn) circle(target, from, 4);
      if (many) Object.assign(target, { strokeStyle: inks.ink, lineWidth: 0.5 }).stroke();
      else strokeWithHalo(target, theme.value, torn ? inks.torn : inks.ink, 1);
    }
    target.beginPath();
    for (const at of judged ? locate(ties.false) : []) cross(target, at);
    strokeWithHalo(target, theme.value, inks.torn, 1.75);
  });
}

function cross(target: CanvasRenderingContext2D, [x, y]: XY): void {
  for (const slope of [3.5, -3.5]) {
    target.moveTo(x - 3.5, y - slope);
    target.lineTo(x + 3.5, y + slope);
  }
}
