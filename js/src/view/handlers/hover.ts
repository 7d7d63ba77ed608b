import type { Context } from "../../model/context";
import type { Question } from "../../model/protocol";
import type { XY } from "../../model/scene";
import { isSelected } from "../../model/selection";
import { THEME_COLORS } from "../../render/colors";
import { inRectangle } from "../../render/geometry";
import type { Panel } from "../../render/panel";
import { circle, strokeWithHalo } from "../../render/shapes";

/** How near the mouse, or a finger, must come to a point, in CSS pixels. */
const [HOVER_RADIUS, TOUCH_RADIUS] = [10, 22];

/** The row of the thumbnail or point at a place on the screen; or, if the panel lacks the points, what to ask. */
function hitTest(panel: Panel, pointer: XY, radius: number): number | Question | null {
  const { projection, layer } = panel;
  if (!projection || !layer) return null;
  const thumbnail = panel.thumbnails.find(({ corner, size }) => inRectangle(pointer, corner, size));
  if (thumbnail) return thumbnail.row;
  const [at, reach] = [projection.toMap(pointer), radius / projection.scale];
  return layer.positions ? layer.positions.nearest(at, reach) : { type: "pick", panel: panel.index, at, reach };
}

/** The row at a place on the screen, and whether it is selected. */
export async function rowAt({ source }: Context, panel: Panel, pointer: XY, touch: boolean) {
  const hit = hitTest(panel, pointer, touch ? TOUCH_RADIUS : HOVER_RADIUS);
  if (hit === null) return null;
  if (typeof hit === "number" && panel.layer?.positions) {
    return { row: hit, selected: isSelected(source.selected.value, hit) };
  }
  const info = await source.ask(typeof hit === "number" ? { type: "describe", row: hit } : hit);
  return info && { row: info.row, selected: info.selected ?? false };
}

/** Find the row under the pointer, and ring the hovered row, whichever panel it was found in. */
export function attachHover({ source, hover, theme }: Context, panel: Panel): void {
  /** Where the pointer is, while the source is asked what lies there. */
  let asking: XY | null = null;

  panel.element.addEventListener("pointermove", async (event) => {
    if (event.buttons) return;
    const pointer: XY = [event.clientX, event.clientY];
    const hit = hitTest(panel, panel.pointer(event), HOVER_RADIUS);
    asking = null;
    if (hit === null) {
      hover.value = null;
    } else if (typeof hit === "number") {
      const known = hover.value?.row === hit ? hover.value : null;
      hover.value = { row: hit, panel: panel.index, pointer, info: known?.info ?? null };
      if (known) return;
      const info = await source.ask({ type: "describe", row: hit });
      if (info && hover.value?.row === hit) hover.value = { ...hover.value, info };
    } else {
      asking = pointer;
      const info = await source.ask(hit);
      if (asking && (info || asking === pointer)) {
        hover.value = info && { row: info.row, panel: panel.index, pointer: asking, info };
      }
    }
  });

  panel.element.addEventListener("pointerleave", () => {
    asking = hover.value = null;
  });

  hover.listen(panel.refresh);
  panel.overlays.add((target, projection) => {
    if (!hover.value) return;
    const { row, info } = hover.value;
    const place = panel.layer?.positions ? panel.layer.positions.locate(row) : info?.places[panel.index];
    if (!place) return;
    target.beginPath();
    circle(target, projection.toScreen(place), 6);
    strokeWithHalo(target, theme.value, THEME_COLORS[theme.value].foreground, 1.75);
  });
}
