import { unpack } from "../../core/numbers";
import { effect } from "../../core/signal";
import type { Context } from "../../model/context";
import type { Thumbnails } from "../../model/overlays";
import type { Live } from "../../model/protocol";
import type { XY } from "../../model/scene";
import { THEME_COLORS } from "../../render/colors";
import { LabelPlacer } from "../../render/labels";
import { onScreen, type Panel } from "../../render/panel";

/** Put the rows' images in place of their dots, as many as have room. */
export function attachThumbnails({ theme }: Context, live: Live, panel: Panel): void {
  let shown: (Thumbnails & { image: ImageBitmap }) | null = null;
  const latest = () => live.thumbnails.value?.[panel.index] ?? null;

  effect([live.thumbnails], async () => {
    const next = latest();
    const image = next && (await createImageBitmap(new Blob([unpack(next.atlas, Uint8Array)], { type: "image/png" })));
    if (next !== latest()) return image?.close();
    shown?.image.close();
    shown = next && image && { ...next, image };
    panel.element.classList.toggle("tm-has-thumbnails", shown !== null);
    panel.refresh();
  });

  panel.overlays.add((target, projection) => {
    panel.thumbnails = [];
    if (!shown) return;
    const { anchors, columns, tile, image } = shown;
    const scale = shown.size / Math.max(...tile);
    const size: XY = [Math.round(scale * tile[0]), Math.round(scale * tile[1])];
    const placer = new LabelPlacer(projection);
    Object.assign(target, { fillStyle: THEME_COLORS[theme.value].background, imageSmoothingEnabled: scale < 2 });
    for (const [index, anchor] of anchors.entries()) {
      const at = onScreen(panel, projection, anchor);
      const corner: XY | null = at && [Math.round(at[0] - size[0] / 2), Math.round(at[1] - size[1] / 2)];
      if (!corner || !placer.claim(corner, size)) continue;
      panel.thumbnails.push({ row: anchor[0], corner, size });
      const from: XY = [(index % columns) * tile[0], Math.floor(index / columns) * tile[1]];
      target.fillRect(...corner, ...size);
      target.drawImage(image, ...from, ...tile, ...corner, ...size);
    }
  });
}
