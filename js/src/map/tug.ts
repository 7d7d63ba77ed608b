/** Dragging a point, or the selection by one of its points, while the forces run. */

import type { Context } from "../context";
import type { Live } from "../live";
import type { XY } from "../protocol";
import type { Drag } from "./gestures";
import { rowAt } from "./hover";
import { rowsWithBit } from "./ink";
import type { Overlay } from "./layer";
import type { Panel } from "./panel";
import { circle, INKS, strokeWithHalo } from "./spots";
import type { Stage } from "./stage";

/** Kernels that have not answered a grab. A busy one would get a second drag's messages out of order. */
const behind = new WeakSet<Live>();

/** The held points move here at once, and the kernel is told as fast as it answers. Shift on release pins them. */
export function tugging(context: Context, live: Live, stage: Stage, panel: Panel, start: XY): Drag {
  const { source, theme, hover } = context;
  const wasFollowing = stage.following.value;
  let pointer = start;
  let ghosts: XY[] = [];
  const place = () => panel.projection?.toMap(pointer) ?? null;

  // A raster cannot follow the pointer, so a sample of the held points is drawn over it.
  const overlay: Overlay = (target, { scale }) => {
    target.beginPath();
    for (const [dx, dy] of ghosts) circle(target, [pointer[0] + dx * scale, pointer[1] - dy * scale], 1.5);
    Object.assign(target, { fillStyle: INKS[theme.value].ink, globalAlpha: 0.55 }).fill();
    target.globalAlpha = 1;
    target.beginPath();
    circle(target, pointer, 7);
    strokeWithHalo(target, theme.value, INKS[theme.value].ink, 2);
  };

  async function grab(): Promise<boolean> {
    const found = await rowAt(context, panel, start);
    if (!found || behind.has(live)) return false;
    behind.add(live);
    const { row, selected } = found;
    const { bits } = source.selected.value;
    const rows = selected && bits ? rowsWithBit(bits) : [row];
    stage.hold();
    hover.value = null;
    context.played.value = true;
    panel.layer?.places?.hold(rows, row);
    panel.overlays.add(overlay);
    live.request("grab", { panel: panel.index, row, selection: selected }).then((offsets) => {
      behind.delete(live);
      if (!panel.layer?.places) ghosts = offsets ?? [];
    });
    return true;
  }

  const grabbed = grab();
  return {
    async move(to) {
      pointer = to;
      const at = (await grabbed) && place();
      if (!at) return;
      panel.layer?.places?.carry(at);
      panel.invalidate();
      live.request("drag", { to: at });
    },
    async end(event) {
      if (!(await grabbed)) return;
      const completed = event.type === "pointerup" && pointer !== start;
      live.send({ type: "drop", to: completed ? place() : null, pin: completed && event.shiftKey });
      panel.layer?.places?.letGo();
      panel.overlays.delete(overlay);
      panel.invalidate();
      if (wasFollowing) stage.fit();
    },
  };
}
