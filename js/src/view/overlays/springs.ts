import { clamp, unpack } from "../../core/numbers";
import { derived } from "../../core/signal";
import type { Context } from "../../model/context";
import type { Live } from "../../model/protocol";
import { THEME_COLORS } from "../../render/colors";
import { onScreen, type Panel } from "../../render/panel";

/** The strain that gets the full colour. */
const FULL_STRAIN = 0.4;

/** Draw springs: red when stretched, blue when squeezed, and grey at rest. */
export function attachSprings({ theme }: Context, live: Live, panel: Panel): void {
  const springs = derived([live.springs], () => {
    const sent = live.springs.value?.[panel.index];
    if (!sent) return null;
    const [ends, strains] = [unpack(sent.ends, Float32Array), unpack(sent.strains, Float32Array)];
    return { rows: unpack(sent.rows, Uint32Array), ends, strains };
  });
  springs.listen(panel.refresh);

  panel.overlays.add((target, projection) => {
    if (!springs.value) return;
    const { rows, ends, strains } = springs.value;
    const colors = THEME_COLORS[theme.value];
    const end = (i: number) => onScreen(panel, projection, [rows[i], [ends[2 * i], ends[2 * i + 1]]]);
    for (const [index, strain] of strains.entries()) {
      const [from, to] = [end(2 * index), end(2 * index + 1)];
      if (!from || !to) continue;
      const strength = clamp(Math.abs(strain) / FULL_STRAIN, 0, 1);
      target.beginPath();
      target.moveTo(...from);
      target.lineTo(...to);
      Object.assign(target, { strokeStyle: colors.muted, lineWidth: 1, globalAlpha: 0.6 * (1 - strength) }).stroke();
      const strokeStyle = strain > 0 ? colors.warning : colors.accent;
      Object.assign(target, { strokeStyle, lineWidth: 1 + 0.6 * strength, globalAlpha: 0.85 * strength }).stroke();
    }
  });
}
