/** Markers on single points: selected, pinned and new ones. */

import { unpack } from "../../core/numbers";
import { derived } from "../../core/signal";
import type { Context } from "../../model/context";
import type { Live } from "../../model/protocol";
import { rowsWithBit } from "../../model/selection";
import { cssColor, THEME_COLORS } from "../../render/colors";
import { onScreen, type Panel } from "../../render/panel";
import { circle, diamond, strokeWithHalo } from "../../render/shapes";

const [MOST_ENLARGED, MOST_RINGED] = [300, 20];

/** Enlarge the selected points, and ring them, if they are so few that they would be lost among the rest. */
export function attachSelectionMarkers({ source, theme }: Context, panel: Panel): void {
  const rows = derived([source.selected], () => {
    const { count, bits, dimsRest } = source.selected.value;
    return bits && dimsRest !== false && count <= MOST_ENLARGED ? rowsWithBit(bits) : [];
  });
  panel.overlays.add((target, projection) => {
    const encoding = source.encoding.value;
    for (const row of rows.value) {
      const at = onScreen(panel, projection, [row, null]);
      if (!at || !encoding.codes) continue;
      target.beginPath();
      circle(target, at, 2.5);
      Object.assign(target, {
        fillStyle: cssColor(encoding, theme.value, encoding.codes.getUint16(2 * row, true)),
      }).fill();
      if (rows.value.length > MOST_RINGED) continue;
      target.beginPath();
      circle(target, at, 7);
      strokeWithHalo(target, theme.value, THEME_COLORS[theme.value].foreground, 1);
    }
  });
}

/** Draw a pin on each pinned point, and a diamond for each new one. */
export function attachMarkers({ theme }: Context, live: Live, panel: Panel): void {
  const markers = derived([live.markers], () => live.markers.value?.[panel.index]);
  const newPoints = derived([markers], () =>
    markers.value?.newPoints ? unpack(markers.value.newPoints, Float32Array) : [],
  );
  markers.listen(panel.refresh);

  panel.overlays.add((target, projection) => {
    const { foreground, background } = THEME_COLORS[theme.value];
    const places = newPoints.value;
    const radius = places.length > 4000 ? 2 : places.length > 200 ? 3.5 : 6;
    Object.assign(target, { fillStyle: foreground, strokeStyle: background, lineWidth: radius / 4 });
    for (let i = 0; i < places.length; i += 2) {
      target.beginPath();
      diamond(target, projection.toScreen([places[i], places[i + 1]]), radius);
      target.fill();
      target.stroke();
    }

    const pins = markers.value?.pins ?? [];
    const [length, head] = projection.height < 400 ? [7, 1.75] : [11, 2.75];
    target.beginPath();
    for (const anchor of pins) {
      const at = onScreen(panel, projection, anchor);
      if (!at) continue;
      target.moveTo(...at);
      target.lineTo(at[0] + length / 3, at[1] - length);
      circle(target, [at[0] + length / 3, at[1] - length], head);
    }
    strokeWithHalo(target, theme.value, foreground, 1.25);
    target.fill();
  });
}
