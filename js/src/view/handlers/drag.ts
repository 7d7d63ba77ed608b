/** The gestures of one pointer: panning, outlining a selection, and dragging points while the forces run. */

import type { Context } from "../../model/context";
import type { Live, SelectMode } from "../../model/protocol";
import type { XY } from "../../model/scene";
import { rowsWithBit } from "../../model/selection";
import { THEME_COLORS } from "../../render/colors";
import { distance } from "../../render/geometry";
import type { Overlay, Panel } from "../../render/panel";
import type { PanelGroup } from "../../render/panel-group";
import { circle, strokeWithHalo } from "../../render/shapes";
import { rowAt } from "./hover";

/** The least distance between the corners of an outline, in pixels. */
const OUTLINE_STEP = 3;

/** One press of the pointer, from start to release. */
export interface Gesture {
  move(to: XY): void;
  /** With the release; or with null if the browser or a second finger took over. */
  end(release: PointerEvent | null): void;
}

export function panGesture(group: PanelGroup, panel: Panel, start: XY): Gesture {
  let last = start;
  return {
    move(to) {
      group.move(panel.fraction(last), panel.fraction(to), 1);
      last = to;
    },
    end() {},
  };
}

export function outlineGesture({ source, tool, hover }: Context, panel: Panel, start: XY, mode: SelectMode): Gesture {
  let outline = [start];
  const color = getComputedStyle(panel.element).getPropertyValue("--tm-accent");
  const overlay: Overlay = (target) => {
    target.beginPath();
    for (const [x, y] of outline) target.lineTo(x, y);
    target.closePath();
    Object.assign(target, { fillStyle: color, strokeStyle: color, lineWidth: 1.25, globalAlpha: 0.1 });
    target.fill("evenodd");
    target.globalAlpha = 1;
    target.stroke();
  };
  panel.overlays.add(overlay);
  return {
    move(to) {
      if (distance(outline[outline.length - 1], to) < OUTLINE_STEP) return;
      if (tool.value === "box") outline = [start, [to[0], start[1]], to, [start[0], to[1]]];
      else outline.push(to);
      hover.value = null;
      panel.refresh();
    },
    end(release) {
      panel.overlays.delete(overlay);
      panel.refresh();
      const { projection } = panel;
      if (!release || !projection) return;
      source.send({ type: "select", panel: panel.index, outline: outline.map((at) => projection.toMap(at)), mode });
    },
  };
}

/** Kernels that have not answered a grab. A busy one would get a second drag's messages out of order. */
const awaitingGrab = new WeakSet<Live>();

/** The held points move here at once, and the kernel is told as fast as it answers. Shift on release pins them. */
export function pointDragGesture(
  context: Context,
  live: Live,
  group: PanelGroup,
  panel: Panel,
  start: XY,
  touch: boolean,
): Gesture {
  const { source, theme, hover } = context;
  const wasFollowing = group.following.value;
  let pointer = start;
  let preview: XY[] = [];
  const place = () => panel.projection?.toMap(pointer) ?? null;

  // A raster cannot follow the pointer, so a sample of the held points is drawn over it.
  const overlay: Overlay = (target, { scale }) => {
    target.beginPath();
    for (const [dx, dy] of preview) circle(target, [pointer[0] + dx * scale, pointer[1] - dy * scale], 1.5);
    Object.assign(target, { fillStyle: THEME_COLORS[theme.value].foreground, globalAlpha: 0.55 }).fill();
    target.globalAlpha = 1;
    target.beginPath();
    circle(target, pointer, 7);
    strokeWithHalo(target, theme.value, THEME_COLORS[theme.value].foreground, 2);
  };

  async function grab(): Promise<boolean> {
    const found = await rowAt(context, panel, start, touch);
    if (!found || awaitingGrab.has(live)) return false;
    awaitingGrab.add(live);
    const { row, selected } = found;
    const { bits } = source.selected.value;
    const rows = selected && bits ? rowsWithBit(bits) : [row];
    group.stopFollowing();
    hover.value = null;
    context.played.value = true;
    panel.layer?.positions?.grab(rows, row);
    panel.overlays.add(overlay);
    live.request("grab", { panel: panel.index, row, selection: selected }).then((offsets) => {
      awaitingGrab.delete(live);
      if (!panel.layer?.positions) preview = offsets ?? [];
    });
    return true;
  }

  const grabbed = grab();
  return {
    async move(to) {
      pointer = to;
      const at = (await grabbed) && place();
      if (!at) return;
      panel.layer?.positions?.dragTo(at);
      panel.invalidate();
      live.request("drag", { to: at });
    },
    async end(release) {
      if (!(await grabbed)) return;
      const completed = release !== null && pointer !== start;
      live.send({ type: "drop", to: completed ? place() : null, pin: completed && release.shiftKey });
      panel.layer?.positions?.release();
      panel.overlays.delete(overlay);
      panel.invalidate();
      if (wasFollowing && release) group.fit();
    },
  };
}
