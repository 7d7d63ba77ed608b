import type { Context } from "../context";
import { unpack } from "../core/numbers";
import { derived } from "../core/signal";
import type { Live } from "../live";
import type { Panel } from "./panel";
import { circle, INKS, onScreen, strokeWithHalo } from "./spots";

/** Draw a pin on each pinned point, and a diamond for each new one. */
export function attachMarks({ theme }: Context, live: Live, panel: Panel): void {
  const marks = derived([live.marks], () => live.marks.value?.[panel.index]);
  const newcomers = derived([marks], () => (marks.value?.newcomers ? unpack(marks.value.newcomers, Float32Array) : []));
  marks.listen(panel.refresh);

  panel.overlays.add((target, projection) => {
    const { ink, paper } = INKS[theme.value];
    const places = newcomers.value;
    const radius = places.length > 4000 ? 2 : places.length > 200 ? 3.5 : 6;
    Object.assign(target, { fillStyle: ink, strokeStyle: paper, lineWidth: radius / 4 });
    for (let i = 0; i < places.length; i += 2) {
      const [x, y] = projection.toScreen([places[i], places[i + 1]]);
      target.beginPath();
      for (const [dx, dy] of DIAMOND) target.lineTo(x + radius * dx, y + radius * dy);
      target.closePath();
      target.fill();
      target.stroke();
    }

    const pins = marks.value?.pins ?? [];
    const [length, head] = projection.height < 400 ? [7, 1.75] : [11, 2.75];
    target.beginPath();
    for (const spot of pins) {
      const at = onScreen(panel, projection, spot);
      if (!at) continue;
      target.moveTo(...at);
      target.lineTo(at[0] + length / 3, at[1] - length);
      circle(target, [at[0] + length / 3, at[1] - length], head);
    }
    strokeWithHalo(target, theme.value, ink, 1.25);
    target.fill();
  });
}

const DIAMOND = [
  [0, -1],
  [1, 0],
  [0, 1],
  [-1, 0],
];
