import type { Context } from "../context";
import type { XY } from "../protocol";
import type { Panel } from "./panel";

/** How near the pointer must come to a point, in CSS pixels. */
const REACH = 10;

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
      if (pointer && (info || pointer === here)) hover.value = info && { row: info.row, pointer, info };
      return;
    }
    const row = layer.places.nearest(at, reach);
    const known = hover.value?.row === row ? hover.value : null;
    hover.value = row === null ? null : { row, pointer, info: known?.info ?? null };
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
    const [halo, ring] = theme.value === "dark" ? ["#000a", "#fff"] : ["#fffc", "#16191d"];
    target.beginPath();
    target.arc(...projection.toScreen(place), 6, 0, 2 * Math.PI);
    Object.assign(target, { strokeStyle: halo, lineWidth: 4.5 }).stroke();
    Object.assign(target, { strokeStyle: ring, lineWidth: 1.75 }).stroke();
  });
}
