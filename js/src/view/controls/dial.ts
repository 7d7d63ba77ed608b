import { html, setText } from "../../core/dom";
import { clamp, lerp, lerpLog } from "../../core/numbers";
import { effect, type Timer } from "../../core/signal";
import type { Source } from "../../model/protocol";
import type { DialSpec, DialValue } from "../../model/runs";

const NOTCHES = 200;
/** The share of an endless dial that its finite values take. */
const FINITE = 0.93;
/** A drag that comes this near to a mark lands on it. */
const SNAP = 0.015;
/** After the user's last move, or a wait for the kernel, reports with another value are ignored for this long. */
const GRACE_MS = 2000;
const SEND_EVERY_MS = 50;
/** The usual width of a letter, in pixels. */
const LETTER_WIDTH = 5.8;

export function positionOf({ low, high, log, endless }: DialSpec, value: DialValue): number {
  if (value === null) return 1;
  const within = clamp(value, low, high);
  const fraction = log ? Math.log(within / low) / Math.log(high / low) : (within - low) / (high - low);
  return endless ? fraction * FINITE : fraction;
}

export function valueAt({ low, high, log, endless, whole }: DialSpec, position: number): DialValue {
  if (endless && position > (1 + FINITE) / 2) return null;
  const value = (log ? lerpLog : lerp)(low, high, Math.min(1, endless ? position / FINITE : position));
  return whole ? Math.round(value) : Number(value.toPrecision(2));
}

/** The width in pixels at which a dial's label fits and the names of its marks do not meet. */
export function widthFor(spec: DialSpec): number {
  const needs = spec.marks.slice(1).map(([value, name], index) => {
    const [before, nameBefore] = spec.marks[index];
    const position = positionOf(spec, value);
    const letters = nameBefore.length / 2 + name.length * anchorAt(position);
    return (LETTER_WIDTH * letters + 4) / (position - positionOf(spec, before));
  });
  return Math.round(Math.max(90, LETTER_WIDTH * spec.label.length + 44, ...needs));
}

/** The share of a mark's name that lies to its left. A name at either end is kept within the dial. */
function anchorAt(position: number): number {
  if (position > 0.96) return 1;
  return position < 0.04 ? 0 : 0.5;
}

/** A labelled slider for one live setting, with its named marks beneath. */
export function dial(source: Source, spec: DialSpec): HTMLElement {
  const slider = html("input", { type: "range", min: 0, max: NOTCHES, "aria-label": spec.label });
  const readout = html("output");
  const marks = html("div", { class: "tm-dial-marks" });
  const label = html("div", { class: "tm-dial-label", title: spec.help }, html("span", {}, spec.label), readout);
  let current: DialValue = null;
  let graceTimer: Timer = 0;
  let sendTimer: Timer = 0;
  let dragging = false;
  let unheard = false; // while a kernel has yet to read the last move, the dial stays where the user put it

  function show(value: DialValue) {
    current = value;
    const text = value === null ? (spec.endless ?? "∞") : String(Number(value.toPrecision(3)));
    slider.valueAsNumber = Math.round(positionOf(spec, value) * NOTCHES);
    slider.ariaValueText = text;
    setText(readout, text);
  }

  function follow() {
    const reported = source.report.value.dials[spec.name];
    if (reported === current || (!graceTimer && source.connection?.value !== "waiting")) unheard = false;
    if (!unheard && !slider.matches(":active")) show(reported);
  }

  function hold() {
    if (!unheard) return;
    clearTimeout(graceTimer);
    graceTimer = setTimeout(() => {
      graceTimer = 0;
      follow();
    }, GRACE_MS);
  }

  function change(value: DialValue) {
    show(value);
    unheard = true;
    hold();
    if (sendTimer) return;
    sendTimer = setTimeout(() => {
      sendTimer = 0;
      source.send({ type: "dial", name: spec.name, value: current });
    }, SEND_EVERY_MS);
  }

  slider.addEventListener("pointerdown", () => {
    dragging = true;
  });
  slider.addEventListener("keydown", () => {
    dragging = false;
  });
  slider.addEventListener("input", () => {
    let notch = slider.valueAsNumber;
    const mark = dragging && spec.marks.find(([value]) => Math.abs(positionOf(spec, value) - notch / NOTCHES) < SNAP);
    // Rounding can give two notches one value; an arrow key must still get past them.
    const direction = dragging ? 0 : Math.sign(notch - positionOf(spec, current) * NOTCHES);
    while (direction && notch > 0 && notch < NOTCHES && valueAt(spec, notch / NOTCHES) === current) notch += direction;
    change(mark ? mark[0] : valueAt(spec, notch / NOTCHES));
  });

  for (const [value, name] of spec.marks) {
    const position = positionOf(spec, value);
    const mark = html("button", { type: "button", tabindex: -1, title: `${spec.label} ${value ?? "∞"}` }, name);
    mark.style.setProperty("--tm-position", String(position));
    mark.style.setProperty("--tm-anchor", String(anchorAt(position)));
    mark.addEventListener("click", () => change(value));
    marks.append(mark);
  }

  effect([source.report], follow);
  source.connection?.listen(hold);

  const element = html("div", { class: "tm-dial", "data-dial": spec.name }, label, slider, marks);
  element.style.setProperty("--tm-width", String(widthFor(spec)));
  element.style.setProperty("--tm-marks", String(spec.marks.length));
  return element;
}
