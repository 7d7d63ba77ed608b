/** The key to the colours, read from the same table as the points. */

import type { Context } from "../context";
import { html } from "../core/dom";
import { formatCount } from "../core/numbers";
import { effect } from "../core/signal";
import { cssColor } from "../map/ink";
import type { Legend, LegendEntry } from "../protocol";

const GRADIENT_STOPS = 16;
/** Entries of more letters give up their counts where there is little width. */
const WORDY = 18;

export function legend(context: Context): HTMLElement {
  const { source, theme, isolated } = context;
  const element = html("div", { class: "tm-legend" });
  effect([source.paint, theme], () => {
    const key = source.paint.value.legend;
    element.hidden = key.kind === "none" && key.entries.length === 0;
    if (element.hidden) return element.replaceChildren();
    element.classList.toggle("tm-wordy", legendLetters(key) > WORDY);
    const heading = html("div", { class: "tm-heading", title: key.title }, key.title);
    element.replaceChildren(
      heading,
      ...(key.kind === "number" ? [colorBar(context, key)] : []),
      entryList(context, key),
    );
  });
  effect([isolated, source.paint, theme], () => {
    element.classList.toggle("tm-isolating", isolated.value.length > 0);
    for (const button of element.querySelectorAll("button")) {
      button.ariaPressed = String(isolated.value.includes(Number(button.value)));
    }
  });
  return element;
}

/** About how many letters wide the legend would like to be. */
export function legendLetters({ entries }: Legend): number {
  return Math.max(1, ...entries.map(({ label, count }) => label.length + formatCount(count).length));
}

export function swatch({ source, theme }: Context, code: number): HTMLElement {
  const dot = html("span", { class: "tm-swatch" });
  dot.style.background = cssColor(source.paint.value, theme.value, code);
  return dot;
}

function entryButton(context: Context, { code, label, count }: LegendEntry): HTMLElement {
  const { pointed, isolated } = context;
  const button = html(
    "button",
    { type: "button", class: "tm-entry", value: code, title: `${label} (${formatCount(count)})` },
    swatch(context, code),
    html("span", { class: "tm-entry-label" }, label),
    html("span", { class: "tm-entry-count" }, formatCount(count)),
  );
  button.addEventListener("pointerenter", () => {
    if (count > 0) pointed.value = code;
  });
  button.addEventListener("pointerleave", () => {
    pointed.value = null;
  });
  button.addEventListener("click", () => {
    const others = isolated.value.filter((other) => other !== code);
    isolated.value = others.length < isolated.value.length ? others : [...others, code];
  });
  return button;
}

function entryList(context: Context, { entries, omitted }: Legend): HTMLElement {
  const list = html("div", { class: "tm-entries" }, ...entries.map((entry) => entryButton(context, entry)));
  if (omitted > 0) list.append(html("div", { class: "tm-omitted" }, `and ${formatCount(omitted)} more`));
  return list;
}

function colorBar(context: Context, { ticks }: Legend): HTMLElement {
  const paint = context.source.paint.value;
  const first = Math.max(paint.missingCode, paint.dimmedCode) + 1;
  const span = paint.tables.light.byteLength / 3 - 1 - first;
  const stops = Array.from({ length: GRADIENT_STOPS + 1 }, (_, stop) =>
    cssColor(paint, context.theme.value, first + Math.round((span * stop) / GRADIENT_STOPS)),
  );
  const bar = html("div", { class: "tm-colorbar" });
  bar.style.background = `linear-gradient(to top, ${stops.join(",")})`;
  for (const [share, text] of ticks) {
    const tick = html("span", {}, text);
    tick.style.bottom = `${100 * share}%`;
    bar.append(tick);
  }
  return bar;
}
