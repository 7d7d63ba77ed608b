/** Lines from a row to its true neighbours. Torn ones are red, and a red cross marks a false neighbour. */

import { derived, type Readable, Signal } from "../../core/signal";
import type { Context } from "../../model/context";
import type { Anchor, NeighborLinks } from "../../model/overlays";
import type { Live, RowInfo } from "../../model/protocol";
import { THEME_COLORS } from "../../render/colors";
import { onScreen, type Panel } from "../../render/panel";
import { circle, cross, strokeWithHalo } from "../../render/shapes";

/** The edges of a graph's hub are drawn finer, or they would hide the map. */
const MANY = 30;

type LinkedRow = RowInfo & { neighbors: NeighborLinks };

/** The hovered row with its neighbours, or else the row that is being read. */
export function followNeighborLinks({ hover }: Context, live: Live): Readable<LinkedRow | null> {
  const hovered = new Signal<LinkedRow | null>(null);
  const info = derived([hover], () => hover.value?.info ?? null);
  info.listen(async (asked) => {
    if (asked?.row === hovered.value?.row) return;
    hovered.value = null;
    if (!asked) return;
    const neighbors = await live.request("neighbors", { panel: hover.value?.panel ?? 0, row: asked.row });
    if (neighbors && info.value?.row === asked.row) hovered.value = { ...asked, neighbors };
  });
  return derived([hovered, live.sidePanel], () => hovered.value ?? live.sidePanel.value?.row ?? null);
}

export function attachNeighborLinks({ theme }: Context, linked: Readable<LinkedRow | null>, panel: Panel): void {
  linked.listen(panel.refresh);
  panel.overlays.add((target, projection) => {
    if (!linked.value) return;
    const { row, places, neighbors } = linked.value;
    const locate = (anchors: Anchor[]) =>
      anchors.map((anchor) => onScreen(panel, projection, anchor)).filter((at) => !!at);
    const [from] = locate([[row, places[panel.index]]]);
    if (!from) return;
    const colors = THEME_COLORS[theme.value];
    const judged = neighbors.panel === panel.index;
    const many = neighbors.torn.length > MANY;
    for (const torn of [true, false]) {
      target.beginPath();
      for (const to of locate(
        neighbors.true[panel.index].filter((_, index) => (judged && neighbors.torn[index]) === torn),
      )) {
        target.moveTo(...from);
        target.lineTo(...to);
        circle(target, to, many ? 1.5 : 2.5);
      }
      if (!torn) circle(target, from, 4);
      if (many) Object.assign(target, { strokeStyle: colors.foreground, lineWidth: 0.5 }).stroke();
      else strokeWithHalo(target, theme.value, torn ? colors.warning : colors.foreground, 1);
    }
    target.beginPath();
    for (const at of judged ? locate(neighbors.false) : []) cross(target, at);
    strokeWithHalo(target, theme.value, colors.warning, 1.75);
  });
}
