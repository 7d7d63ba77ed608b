/** Turn drags and scrolls on a panel into camera moves, selections and tugs. */

import type { Context } from "../context";
import { clamp } from "../core/numbers";
import type { SelectMode, XY } from "../protocol";
import { rowAt } from "./hover";
import type { Overlay } from "./layer";
import { nameAt } from "./names";
import type { Panel } from "./panel";
import type { Stage } from "./stage";
import { tugging } from "./tug";

/** Pixels that the pointer must travel before a click becomes a drag. */
const SLACK = 3;
/** A click waits this long, in case it is half of a double one. */
const DOUBLE_CLICK_MS = 220;

/** One press of the pointer, from start to release. */
export interface Drag {
  move(to: XY): void;
  /** With a pointerup, or a pointercancel. */
  end(event: PointerEvent): void;
}

export function attachGestures(context: Context, stage: Stage, panel: Panel): void {
  const { element } = panel;
  let press: { event: PointerEvent; start: XY; drag: Drag | null; focused: boolean } | null = null;
  let moved = false;
  let clickTimer = 0;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || press) return;
    element.setPointerCapture(event.pointerId);
    context.focus.value = panel.index;
    const start = panel.pointer(event);
    const focused = element.closest(".tugmap:focus-within") !== null;
    // A tug takes hold at once, before the point moves away. The other drags begin when the pointer does.
    const { live, setup } = context.source;
    const tugs = live && context.tool.value === "tug" && setup.panels[panel.index].iterative;
    press = { event, start, drag: tugs ? tugging(context, live, stage, panel, start) : null, focused };
  });
  element.addEventListener("pointermove", (event) => {
    if (!press || event.pointerId !== press.event.pointerId) return;
    moved ||= apart(press.start, panel.pointer(event));
    if (!moved) return;
    press.drag ??= selects(context, press.event)
      ? outlining(context, panel, press.start, selectMode(press.event))
      : panning(stage, panel, press.start);
    press.drag.move(panel.pointer(event));
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    element.addEventListener(type, (event) => {
      if (!press || event.pointerId !== press.event.pointerId) return;
      press.drag?.end(event);
      if (!moved && type === "pointerup") {
        clearTimeout(clickTimer);
        clickTimer = setTimeout(click, DOUBLE_CLICK_MS, context, panel, press.event, press.focused);
      }
      [press, moved] = [null, false];
    });
  }
  // JupyterLab would take a shift-click as selecting a range of cells.
  element.addEventListener("mousedown", (event) => {
    event.preventDefault();
    event.stopPropagation();
    element.closest<HTMLElement>(".tugmap")?.focus({ preventScroll: true });
  });
  element.addEventListener("dblclick", () => {
    clearTimeout(clickTimer);
    stage.fit();
  });
  element.addEventListener(
    "wheel",
    (event) => {
      // Until the view is clicked the wheel scrolls the notebook. A pinch arrives with ctrlKey set.
      if (!event.ctrlKey && !event.metaKey && !element.closest(".tugmap:focus-within")) return;
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
      const at = shareOf(panel, panel.pointer(event));
      stage.move(at, at, Math.exp(-clamp(pixels * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4)));
    },
    { passive: false },
  );
}

/** A click selects a name's rows, reads a point, unpins one with the tug tool, or ends a selection with its tools. */
async function click(context: Context, panel: Panel, event: PointerEvent, focused: boolean): Promise<void> {
  const { source, tool } = context;
  const { live } = source;
  if (selects(context, event)) {
    if (selectMode(event) === "replace") source.send({ type: "deselect" });
    return;
  }
  if (!live) return;
  const name = nameAt(live, panel, event);
  if (name?.select) {
    context.naming.value = name.text;
    return live.send({ type: "select_name", panel: panel.index, name: name.select });
  }
  if (!focused) return; // that click was to let the wheel zoom, and should open nothing
  const found = await rowAt(context, panel, panel.pointer(event));
  if (found) live.send({ type: tool.value === "tug" ? "unpin" : "read", panel: panel.index, row: found.row });
}

function selects({ tool }: Context, { shiftKey, altKey }: PointerEvent): boolean {
  return tool.value === "lasso" || tool.value === "box" || (tool.value === "pan" && (shiftKey || altKey));
}

function selectMode(event: PointerEvent): SelectMode {
  if (event.altKey) return "subtract";
  return event.shiftKey ? "add" : "replace";
}

function shareOf({ element }: Panel, [x, y]: XY): XY {
  return [x / element.clientWidth, y / element.clientHeight];
}

function apart(a: XY, b: XY): boolean {
  return Math.hypot(a[0] - b[0], a[1] - b[1]) >= SLACK;
}

function panning(stage: Stage, panel: Panel, start: XY): Drag {
  let last = start;
  return {
    move(to) {
      stage.move(shareOf(panel, last), shareOf(panel, to), 1);
      last = to;
    },
    end() {},
  };
}

function outlining({ source, tool, hover }: Context, panel: Panel, start: XY, mode: SelectMode): Drag {
  let outline = [start];
  const ink = getComputedStyle(panel.element).getPropertyValue("--tm-accent");
  const overlay: Overlay = (target) => {
    target.beginPath();
    for (const [x, y] of outline) target.lineTo(x, y);
    target.closePath();
    Object.assign(target, { fillStyle: ink, strokeStyle: ink, lineWidth: 1.25, globalAlpha: 0.1 });
    target.fill("evenodd");
    target.globalAlpha = 1;
    target.stroke();
  };
  panel.overlays.add(overlay);
  return {
    move(to) {
      if (!apart(outline[outline.length - 1], to)) return;
      if (tool.value === "box") outline = [start, [to[0], start[1]], to, [start[0], to[1]]];
      else outline.push(to);
      hover.value = null;
      panel.refresh();
    },
    end({ type }) {
      panel.overlays.delete(overlay);
      panel.refresh();
      const { projection } = panel;
      if (type !== "pointerup" || !projection) return;
      source.send({ type: "select", panel: panel.index, outline: outline.map((at) => projection.toMap(at)), mode });
    },
  };
}
