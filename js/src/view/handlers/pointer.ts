/** Turn the mouse, the wheel and fingers on the panels into camera moves, selections and dragged points. */

import { clamp } from "../../core/numbers";
import type { Context } from "../../model/context";
import type { SelectMode } from "../../model/protocol";
import type { XY } from "../../model/scene";
import { distance, pinch } from "../../render/geometry";
import type { Panel } from "../../render/panel";
import type { PanelGroup } from "../../render/panel-group";
import { labelAt } from "../overlays/labels";
import { type Gesture, outlineGesture, panGesture, pointDragGesture } from "./drag";
import { rowAt } from "./hover";

/** A click waits this long, in case it is half of a double one. */
const DOUBLE_CLICK_MS = 220;
/** Pixels that a pointer must travel before a click becomes a drag. A finger wobbles more. */
const [DRAG_THRESHOLD, TOUCH_DRAG_THRESHOLD] = [3, 8];

/** All from the first pointer's going down to the last one's going up. */
interface Press {
  panel: Panel;
  first: PointerEvent;
  start: XY;
  /** By id, in the pixels of `panel`, even for a second finger that landed on another panel. */
  pointers: Map<number, XY>;
  gesture: Gesture | null;
  moved: boolean;
  focused: boolean;
}

export function attachPointers(context: Context, group: PanelGroup): void {
  let press: Press | null = null;
  let clickTimer = 0;

  function down(panel: Panel, event: PointerEvent): void {
    if (event.button !== 0) return;
    // A press whose end never arrived must not turn the next one into a pinch.
    if (press && event.isPrimary) {
      press.gesture?.end(null);
      press = null;
    }
    if (press && press.pointers.size > 1) return;
    panel.element.setPointerCapture(event.pointerId);
    if (press) {
      press.gesture?.end(null);
      Object.assign(press, { gesture: null, moved: true });
    } else {
      context.activePanel.value = panel.index;
      const [start, focused] = [panel.pointer(event), hasFocus(panel)];
      press = { panel, first: event, start, pointers: new Map(), gesture: null, moved: false, focused };
      // A mouse grabs at once, before the point moves away. A finger waits, since it may be the first of a pinch.
      if (!isTouch(event) && dragsPoints(context, panel)) press.gesture = startGesture(context, group, press);
    }
    press.pointers.set(event.pointerId, press.panel.pointer(event));
  }

  function move(event: PointerEvent): void {
    if (!press?.pointers.has(event.pointerId)) return;
    const { panel, pointers, start } = press;
    const [before, at] = [[...pointers.values()], panel.pointer(event)];
    pointers.set(event.pointerId, at);
    if (pointers.size > 1) {
      const { from, to, factor } = pinch(before, [...pointers.values()]);
      group.move(panel.fraction(from), panel.fraction(to), factor);
      return;
    }
    press.moved ||= distance(start, at) >= (isTouch(event) ? TOUCH_DRAG_THRESHOLD : DRAG_THRESHOLD);
    if (!press.moved) return;
    // A pan would end the fit, and with it the browser's leave to scroll.
    const upOrDown = Math.abs(at[1] - start[1]) > Math.abs(at[0] - start[0]);
    if (!press.gesture && upOrDown && mayScroll(press)) return;
    press.gesture ??= startGesture(context, group, press);
    press.gesture.move(at);
  }

  function up(event: PointerEvent): void {
    if (!press?.pointers.delete(event.pointerId)) return;
    const [remaining] = press.pointers.values();
    if (remaining) {
      press.gesture = panGesture(group, press.panel, remaining);
      return;
    }
    const released = event.type === "pointerup";
    press.gesture?.end(released ? event : null);
    if (released && !press.moved) {
      clearTimeout(clickTimer);
      clickTimer = setTimeout(click, DOUBLE_CLICK_MS, context, press);
    }
    press = null;
  }

  /** Or two fingers would scroll a grid, and Chromium would spend the tap after a swipe on stopping its fling. */
  function keepFromBrowser(event: TouchEvent): void {
    if (!press?.moved || !event.cancelable) return;
    if (!mayScroll(press)) event.preventDefault();
  }

  for (const panel of group.panels) {
    const { element } = panel;
    element.addEventListener("pointerdown", (event) => down(panel, event));
    element.addEventListener("pointermove", move);
    element.addEventListener("pointerup", up);
    element.addEventListener("pointercancel", up);
    element.addEventListener("wheel", (event) => wheel(group, panel, event), { passive: false });
    element.addEventListener("touchmove", keepFromBrowser, { passive: false });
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
  }
}

function startGesture(context: Context, group: PanelGroup, { panel, first, start }: Press): Gesture {
  const { live } = context.source;
  if (live && dragsPoints(context, panel)) return pointDragGesture(context, live, group, panel, start, isTouch(first));
  if (selects(context, first)) return outlineGesture(context, panel, start, selectMode(first));
  return panGesture(group, panel, start);
}

/** Until the view is clicked the wheel scrolls the notebook. A touchpad's pinch arrives with ctrlKey set. */
function wheel(group: PanelGroup, panel: Panel, event: WheelEvent): void {
  if (!event.ctrlKey && !event.metaKey && !hasFocus(panel)) return;
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
  const at = panel.fraction(panel.pointer(event));
  group.move(at, at, Math.exp(-clamp(pixels * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4)));
}

/** A click selects a label's rows, ends a selection with its tools, unpins with the drag tool, or reads a point. */
async function click(context: Context, { panel, first, start, focused }: Press): Promise<void> {
  const { source, tool } = context;
  const { live } = source;
  if (selects(context, first) && selectMode(first) !== "replace") return;
  const label = live && labelAt(live, panel, first);
  if (live && label?.select) {
    context.clickedLabel.value = label.name ?? "";
    return live.send({ type: "select_label", panel: panel.index, label: label.select });
  }
  if (selects(context, first)) return source.send({ type: "deselect" });
  if (!focused && !isTouch(first)) return; // that click was to let the wheel zoom, and should open nothing
  const found = await rowAt(context, panel, start, isTouch(first));
  if (found) live?.send({ type: tool.value === "drag" ? "unpin" : "read", panel: panel.index, row: found.row });
}

function mayScroll({ first, pointers, panel }: Press): boolean {
  return isTouch(first) && pointers.size === 1 && getComputedStyle(panel.element).touchAction !== "none";
}

function hasFocus({ element }: Panel): boolean {
  return element.closest(".tugmap:focus-within") !== null;
}

function isTouch({ pointerType }: PointerEvent): boolean {
  return pointerType === "touch";
}

function dragsPoints({ source, tool }: Context, panel: Panel): boolean {
  return tool.value === "drag" && source.setup.panels[panel.index].iterative;
}

function selects({ tool }: Context, { shiftKey, altKey }: PointerEvent): boolean {
  return tool.value === "lasso" || tool.value === "box" || (tool.value === "pan" && (shiftKey || altKey));
}

function selectMode(event: PointerEvent): SelectMode {
  if (event.altKey) return "subtract";
  return event.shiftKey ? "add" : "replace";
}
