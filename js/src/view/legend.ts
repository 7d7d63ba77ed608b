/** The key to the colours, read from the same table as the points. */

import { html, setText } from "../core/dom";
import { formatCount } from "../core/numbers";
import { effect } from "../core/signal";
import type { Context } from "../model/context";
import type { Live } from "../model/protocol";
import type { Legend, LegendEntry } from "../model/scene";
import { cssColor } from "../render/colors";
import { repeatable } from "./controls/button";
import { attachMenu } from "./controls/menu";

const GRADIENT_STOPS = 16;
/** Entries of more letters give up their counts where there is little width. */
const LONG_ENTRY = 18;

export function legend(context: Context): HTMLElement {
  const { source, theme, isolated } = context;
  const element = html("div", { class: "tm-legend" });
  effect([source.encoding, theme], () => {
    const shown = source.encoding.value.legend;
    element.hidden = shown.kind === "none" && shown.entries.length === 0;
    if (element.hidden) return element.replaceChildren();
    element.classList.toggle("tm-long-entries", legendLetters(shown) > LONG_ENTRY);
    const heading = html("div", { class: "tm-heading", title: shown.title }, shown.title);
    element.replaceChildren(
      heading,
      ...(shown.kind === "number" ? [colorBar(context, shown)] : []),
      entryList(context, shown),
    );
  });
  effect([isolated, source.encoding, theme], () => {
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
  dot.style.background = cssColor(source.encoding.value, theme.value, code);
  return dot;
}

function entryButton(context: Context, { code, label, count }: LegendEntry): HTMLElement {
  const { hoveredCode, isolated } = context;
  const button = html(
    "button",
    { type: "button", class: "tm-entry", value: code, title: `${label} (${formatCount(count)})` },
    swatch(context, code),
    html("span", { class: "tm-entry-label" }, label),
    html("span", { class: "tm-entry-count" }, formatCount(count)),
  );
  button.addEventListener("pointerenter", () => {
    if (count > 0) hoveredCode.value = code;
  });
  button.addEventListener("pointerleave", () => {
    hoveredCode.value = null;
  });
  button.addEventListener("click", () => {
    const others = isolated.value.filter((other) => other !== code);
    isolated.value = others.length < isolated.value.length ? others : [...others, code];
  });
  return repeatable(button);
}

function entryList(context: Context, { entries, omitted }: Legend): HTMLElement {
  const list = html("div", { class: "tm-entries" }, ...entries.map((entry) => entryButton(context, entry)));
  if (omitted > 0) list.append(html("div", { class: "tm-omitted" }, `and ${formatCount(omitted)} more`));
  return list;
}

function colorBar(context: Context, { ticks }: Legend): HTMLElement {
  const encoding = context.source.encoding.value;
  const first = Math.max(encoding.missingCode, encoding.dimmedCode) + 1;
  const span = encoding.tables.light.byteLength / 3 - 1 - first;
  const stops = Array.from({ length: GRADIENT_STOPS + 1 }, (_, stop) =>
    cssColor(encoding, context.theme.value, first + Math.round((span * stop) / GRADIENT_STOPS)),
  );
  const bar = html("div", { class: "tm-colorbar" });
  bar.style.setProperty("--tm-stops", stops.join(","));
  for (const [fraction, text] of ticks) {
    const tick = html("span", {}, text);
    tick.style.setProperty("--tm-position", String(fraction));
    bar.append(tick);
  }
  return bar;
}

/** The legend's heading, which opens the list of all that the map can be coloured by. */
export function colorPicker({ source }: Context, live: Live): HTMLElement {
  const title = html("span");
  const button = html("button", { type: "button", class: "tm-picker", "aria-label": "Colour by" }, title);
  effect([source.encoding], () => {
    setText(title, source.encoding.value.legend.title || "colour");
    button.title = `Colour by: ${source.encoding.value.legend.title}`;
  });
  attachMenu(live, button, "color");
  return button;
}
