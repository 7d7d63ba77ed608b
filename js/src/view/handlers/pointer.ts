/** Turn drags and scrolls on a panel into camera moves, selections and dragged points. */

import { clamp } from "../../core/numbers";
import type { Context } from "../../model/context";
import type { SelectMode } from "../../model/protocol";
import type { XY } from "../../model/scene";
import { distance } from "../../render/geometry";
import type { Panel } from "../../render/panel";
import type { PanelGroup } from "../../render/panel-group";
import { labelAt } from "../overlays/labels";
import { DRAG_THRESHOLD, fractionOf, type Gesture, outlineGesture, panGesture, pointDragGesture } from "./drag";
import { rowAt } from "./hover";

/** A click waits this long, in case it is half of a double one. */
const DOUBLE_CLICK_MS = 220;

export function attachGestures(context: Context, group: PanelGroup, panel: Panel): void {
  const { element } = panel;
  let press: { event: PointerEvent; start: XY; gesture: Gesture | null; focused: boolean } | null = null;
  let moved = false;
  let clickTimer = 0;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || press) return;
    element.setPointerCapture(event.pointerId);
    context.activePanel.value = panel.index;
    const start = panel.pointer(event);
    const focused = element.closest(".tugmap:focus-within") !== null;
    // A point is grabbed at once, before it moves away. The other gestures begin when the pointer does.
    const { live, setup } = context.source;
    const dragsPoints = live && context.tool.value === "drag" && setup.panels[panel.index].iterative;
    press = {
      event,
      start,
      gesture: dragsPoints ? pointDragGesture(context, live, group, panel, start) : null,
      focused,
    };
  });
  element.addEventListener("pointermove", (event) => {
    if (!press || event.pointerId !== press.event.pointerId) return;
    moved ||= distance(press.start, panel.pointer(event)) >= DRAG_THRESHOLD;
    if (!moved) return;
    press.gesture ??= selects(context, press.event)
      ? outlineGesture(context, panel, press.start, selectMode(press.event))
      : panGesture(group, panel, press.start);
    press.gesture.move(panel.pointer(event));
  });
  for (const type of ["pointerup", "pointercancel"] as const) {
    element.addEventListener(type, (event) => {
      if (!press || event.pointerId !== press.event.pointerId) return;
      press.gesture?.end(event);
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
    group.fit();
  });
  element.addEventListener(
    "wheel",
    (event) => {
      // Until the view is clicked the wheel scrolls the notebook. A pinch arrives with ctrlKey set.
      if (!event.ctrlKey && !event.metaKey && !element.closest(".tugmap:focus-within")) return;
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
      const at = fractionOf(panel, panel.pointer(event));
      group.move(at, at, Math.exp(-clamp(pixels * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4)));
    },
    { passive: false },
  );
}

/** A click selects a label's rows, reads a point, unpins one with the drag tool, or ends a selection with its tools. */
async function click(context: Context, panel: Panel, event: PointerEvent, focused: boolean): Promise<void> {
  const { source, tool } = context;
  const { live } = source;
  if (selects(context, event)) {
    if (selectMode(event) === "replace") source.send({ type: "deselect" });
    return;
  }
  if (!live) return;
  const name = labelAt(live, panel, event);
  if (name?.select) {
    context.clickedLabel.value = name.text;
    return live.send({ type: "select_name", panel: panel.index, name: name.select });
  }
  if (!focused) return; // that click was to let the wheel zoom, and should open nothing
  const found = await rowAt(context, panel, panel.pointer(event));
  if (found) live.send({ type: tool.value === "drag" ? "unpin" : "read", panel: panel.index, row: found.row });
}

function selects({ tool }: Context, { shiftKey, altKey }: PointerEvent): boolean {
  return tool.value === "lasso" || tool.value === "box" || (tool.value === "pan" && (shiftKey || altKey));
}

function selectMode(event: PointerEvent): SelectMode {
  if (event.altKey) return "subtract";
  return event.shiftKey ? "add" : "replace";
}
