import { html, onResize } from "../../core/dom";
import { clamp, formatCount } from "../../core/numbers";
import { derived, effect } from "../../core/signal";
import type { Context } from "../../model/context";
import type { Live } from "../../model/protocol";

/** After the user's last move, the slider ignores reports for this long: the kernel may be replaying. */
const GRACE_MS = 700;
const LABEL_GAP = 12;

/** The steps so far, with their phases and the user's changes. Dragging it rewinds. */
export function timeline({ source, lifetime }: Context, live: Live): HTMLElement {
  const slider = html("input", { type: "range", min: 0, "aria-label": "Timeline" });
  const track = html("div", { class: "tm-track" });
  const element = html("div", { class: "tm-timeline" }, track, slider);
  const greatest = (key: "step" | "steps") => Math.max(...source.report.value.panels.map((panel) => panel[key]));
  const steps = derived([source.report], () => Math.max(1, greatest("steps")));
  const furthest = () => Math.max(live.timeline.value?.furthest ?? 0, greatest("step"));
  let graceTimer = 0;

  function show() {
    slider.max = String(steps.value);
    if (!graceTimer && !slider.matches(":active")) slider.valueAsNumber = greatest("step");
    slider.ariaValueText = `step ${formatCount(slider.valueAsNumber)}`;
    element.style.setProperty("--tm-now", String(slider.valueAsNumber / steps.value));
    element.style.setProperty("--tm-furthest", String(Math.min(1, furthest() / steps.value)));
  }

  function segment(name: string, first: number, last: number, text: string): HTMLElement {
    const part = html("span", { class: name, title: `${text} (step ${formatCount(first)})` }, html("span", {}, text));
    part.style.left = `${(100 * first) / steps.value}%`;
    part.style.width = `${(100 * (last - first)) / steps.value}%`;
    return part;
  }

  const rewind = (step: number) => live.send({ type: "rewind", step });
  slider.addEventListener("input", () => {
    slider.valueAsNumber = clamp(slider.valueAsNumber, live.timeline.value?.earliest ?? 0, furthest());
    clearTimeout(graceTimer);
    graceTimer = setTimeout(() => {
      graceTimer = 0;
      show();
    }, GRACE_MS);
    show();
    rewind(slider.valueAsNumber);
  });

  effect([source.report, live.timeline], show);
  effect([live.timeline, steps], () => {
    const { phases = [], marks = [] } = live.timeline.value ?? {};
    track.replaceChildren(
      ...phases.map(([first, name], index) => segment("tm-phase", first, phases[index + 1]?.[0] ?? steps.value, name)),
      ...marks.map(({ step, until, kind, text }) => {
        const mark = segment(`tm-change tm-by-${kind}`, step, until, text);
        mark.addEventListener("click", () => rewind(step));
        return mark;
      }),
    );
    spaceLabels(track);
  });
  onResize(track, lifetime, () => spaceLabels(track));
  return element;
}

/** A label is whole or hidden. It may run into the next phase, whose own label makes way if it can. */
function spaceLabels(track: HTMLElement): void {
  let free = 0;
  for (const phase of track.querySelectorAll<HTMLElement>(".tm-phase")) {
    const label = phase.firstElementChild as HTMLElement;
    const left = Math.min(Math.max(phase.offsetLeft, free), track.clientWidth - label.offsetWidth);
    const fits = left >= free && left < phase.offsetLeft + phase.offsetWidth;
    label.style.visibility = fits ? "" : "hidden";
    label.style.translate = `${left - phase.offsetLeft}px`;
    if (fits) free = left + label.offsetWidth + LABEL_GAP;
  }
}
