import type { Context } from "../../model/context";
import type { XY } from "../../model/scene";
import { hasBit } from "../../model/selection";
import { THEME_COLORS } from "../../render/colors";
import type { Panel } from "../../render/panel";
import { circle, strokeWithHalo } from "../../render/shapes";

/** How near the pointer must come to a point, in CSS pixels. */
const HOVER_RADIUS = 10;

/** The row at a place on the screen. Only a panel that lacks the points has to ask. */
export async function rowAt({ source }: Context, panel: Panel, pointer: XY) {
  const { projection, layer } = panel;
  if (!projection || !layer) return null;
  const [at, reach] = [projection.toMap(pointer), HOVER_RADIUS / projection.scale];
  if (!layer.positions) {
    const info = await source.ask({ type: "pick", panel: panel.index, at, reach });
    return info && { row: info.row, selected: info.selected ?? false };
  }
  const [row, { bits }] = [layer.positions.nearest(at, reach), source.selected.value];
  return row === null ? null : { row, selected: bits !== null && hasBit(bits, row) };
}

/** Find the row under the pointer, and ring the hovered row, whichever panel it was found in. */
export function attachHover({ source, hover, theme }: Context, panel: Panel): void {
  let pointer: XY | null = null;

  panel.element.addEventListener("pointermove", async (event) => {
    const { projection, layer } = panel;
    if (event.buttons || !projection || !layer) return;
    const here: XY = [event.clientX, event.clientY];
    pointer = here;
    const at = projection.toMap(panel.pointer(event));
    const reach = HOVER_RADIUS / projection.scale;

    if (!layer.positions) {
      const info = await source.ask({ type: "pick", panel: panel.index, at, reach });
      if (pointer && (info || pointer === here))
        hover.value = info && { row: info.row, panel: panel.index, pointer, info };
      return;
    }
    const row = layer.positions.nearest(at, reach);
    const known = hover.value?.row === row ? hover.value : null;
    hover.value = row === null ? null : { row, panel: panel.index, pointer, info: known?.info ?? null };
    if (row === null || known) return;
    const info = await source.ask({ type: "describe", row });
    if (info && hover.value?.row === row) hover.value = { ...hover.value, info };
  });

  panel.element.addEventListener("pointerleave", () => {
    pointer = hover.value = null;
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
