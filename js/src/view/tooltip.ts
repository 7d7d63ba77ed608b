import { html } from "../core/dom";
import { clamp } from "../core/numbers";
import type { Context } from "../model/context";
import type { RowInfo } from "../model/protocol";
import { swatch } from "./legend";

const GAP = 16;

/** The card that describes the hovered row. It stays inside `root`. */
export function tooltip(context: Context, root: HTMLElement): HTMLElement {
  const element = html("div", { class: "tm-tooltip", role: "tooltip", hidden: "" });
  context.hover.listen((hover) => {
    element.hidden = !hover;
    if (!hover) return;
    element.replaceChildren(...(hover.info ? fullContent(context, hover.info) : briefContent(context, hover.row)));
    const bounds = root.getBoundingClientRect();
    const [x, y] = [hover.pointer[0] - bounds.left, hover.pointer[1] - bounds.top];
    const fitsRight = x + GAP + element.offsetWidth < bounds.width;
    element.style.left = `${Math.max(0, fitsRight ? x + GAP : x - GAP - element.offsetWidth)}px`;
    element.style.top = `${clamp(y + GAP / 2, 0, bounds.height - element.offsetHeight - 4)}px`;
  });
  return element;
}

function fullContent(context: Context, info: Omit<RowInfo, "row" | "places">): HTMLElement[] {
  const title = html("div", { class: "tm-tooltip-title" }, swatch(context, info.code), info.title);
  return [title, ...rowImage(info.image), fieldList(info.fields)];
}

export function rowImage(url: RowInfo["image"]): HTMLElement[] {
  return url ? [html("img", { class: "tm-image", src: url, alt: "" })] : [];
}

export function fieldList(fields: RowInfo["fields"]): HTMLElement {
  const cells = fields.flatMap(([name, value]) =>
    name
      ? [html("span", { class: "tm-field-name" }, name), html("span", { class: "tm-field-value" }, value)]
      : [html("span", { class: "tm-field-value tm-unnamed" }, value)],
  );
  return html("div", { class: "tm-fields" }, ...cells);
}

/** What can be said without the source: the row and its category. */
function briefContent(context: Context, row: number): HTMLElement[] {
  const { codes, legend, missingCode } = context.source.encoding.value;
  const code = codes?.getUint16(2 * row, true) ?? missingCode;
  const fields: [string, string][] = [];
  if (legend.kind === "category") {
    const entry = legend.entries.find((candidate) => candidate.code === code);
    if (entry) fields.push([legend.title, entry.label]);
  }
  return fullContent(context, { code, title: `row ${row}`, fields });
}
