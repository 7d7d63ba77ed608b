/** Turn drags and scrolls on a panel into camera moves and selections. */

import type { Context } from "../context";
import { clamp } from "../core/numbers";
import type { SelectMode, XY } from "../protocol";
import type { Overlay } from "./layer";
import type { Panel } from "./panel";
import type { Stage } from "./stage";

/** Pixels that the pointer must travel before a click becomes a drag. */
const SLACK = 3;

/** One press of the pointer, from start to release. */
interface Drag {
  move(to: XY): void;
  end(completed: boolean): void;
}

export function attachGestures(context: Context, stage: Stage, panel: Panel): void {
  const { element } = panel;
  let drag: Drag | null = null;

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || drag) return;
    element.setPointerCapture(event.pointerId);
    const selects = context.tool.value !== "pan" || event.shiftKey || event.altKey;
    const start = panel.pointer(event);
    drag = selects ? outlining(context, panel, start, selectMode(event)) : panning(stage, panel, start);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) drag?.move(panel.pointer(event));
  });
  for (const type of ["pointerup", "pointercancel"]) {
    element.addEventListener(type, () => {
      drag?.end(type === "pointerup");
      drag = null;
    });
  }
  // JupyterLab would take a shift-click as selecting a range of cells.
  element.addEventListener("mousedown", (event) => {
    event.preventDefault();
    event.stopPropagation();
    element.closest<HTMLElement>(".tugmap")?.focus({ preventScroll: true });
  });
  element.addEventListener("dblclick", () => stage.fit());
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
      if (last === start && !apart(start, to)) return;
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
    end(completed) {
      panel.overlays.delete(overlay);
      panel.refresh();
      const { projection } = panel;
      if (!completed || !projection) return;
      source.send({ type: "select", panel: panel.index, outline: outline.map((at) => projection.toMap(at)), mode });
    },
  };
}
