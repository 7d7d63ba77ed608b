import type { Context } from "../context";
import type { XY } from "../protocol";
import { hasBit } from "./ink";
import type { Panel } from "./panel";
import { circle, INKS, strokeWithHalo } from "./spots";

/** How near the pointer must come to a point, in CSS pixels. */
const REACH = 10;

/** The row at a place on the screen. Only a panel that lacks the points has to ask. */
export async function rowAt({ source }: Context, panel: Panel, pointer: XY) {
  const { projection, layer } = panel;
  if (!projection || !layer) return null;
  const [at, reach] = [projection.toMap(pointer), REACH / projection.scale];
  if (!layer.places) {
    const info = await source.ask({ type: "pick", panel: panel.index, at, reach });
    return info && { row: info.row, selected: info.selected ?? false };
  }
  const [row, { bits }] = [layer.places.nearest(at, reach), source.selected.value];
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
    const reach = REACH / projection.scale;

    if (!layer.places) {
      const info = await source.ask({ type: "pick", panel: panel.index, at, reach });
      if (pointer && (info || pointer === here))
        hover.value = info && { row: info.row, panel: panel.index, pointer, info };
      return;
    }
    const row = layer.places.nearest(at, reach);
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
    const place = panel.layer?.places ? panel.layer.places.locate(row) : info?.places[panel.index];
    if (!place) return;
    target.beginPath();
    circle(target, projection.toScreen(place), 6);
    strokeWithHalo(target, theme.value, INKS[theme.value].ink, 1.75);
  });
}
