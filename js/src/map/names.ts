import type { Context } from "../context";
import { html } from "../core/dom";
import { clamp } from "../core/numbers";
import { derived, effect } from "../core/signal";
import type { Live, NameTag } from "../live";
import type { XY } from "../protocol";
import type { Projection } from "./camera";
import { cssColor } from "./ink";
import type { Panel } from "./panel";
import { onScreen, Room } from "./spots";

/** Between a name and what it is beside, and at most from its point, in pixels. */
const [GAP, FURTHEST] = [3, 44];
/** The share of a panel that the names of groups may take. */
const MOST_COVERED = 0.07;

/** Write names on a panel, in the order given, leaving out those that find no room. */
export function attachNames({ source, theme, highlight }: Context, live: Live, panel: Panel): void {
  const layer = html("div", { class: "tm-names" });
  const tags = () => live.nameTags.value?.[panel.index] ?? [];
  let elements: HTMLElement[] = [];
  let sizes: XY[] | null = null;
  let measuredAt = 0; // the letters' size follows the panel's width
  panel.element.append(layer);

  // Most news only moves the names, and keeps their elements.
  const wording = derived([live.nameTags], () => JSON.stringify(tags().map((tag) => ({ ...tag, spot: null }))));
  effect([wording], () => {
    elements = tags().map(nameElement);
    layer.replaceChildren(...elements);
    sizes = null;
  });
  effect([wording, source.paint, theme], () => {
    const paint = source.paint.value;
    for (const [index, { code }] of tags().entries()) {
      // The names of one colouring may outlast it by a moment.
      const known = code !== null && 3 * code < paint.tables.light.byteLength;
      elements[index].style.setProperty("--tm-own", known ? cssColor(paint, theme.value, code) : "");
    }
  });
  effect([live.nameTags, highlight], panel.refresh);

  panel.overlays.add((_, projection) => {
    if (measuredAt !== projection.width) sizes = null;
    measuredAt = projection.width;
    sizes ??= elements.map((element) => [element.offsetWidth, element.offsetHeight]);
    const room = new Room(projection);
    let area = MOST_COVERED * projection.width * projection.height;
    for (const [index, tag] of tags().entries()) {
      const [at, size] = [onScreen(panel, projection, tag.spot), sizes[index]];
      const dimmed = tag.code !== null && highlight.value.length > 0 && !highlight.value.includes(tag.code);
      const inSight = at && at[0] >= 0 && at[1] >= 0 && at[0] <= projection.width && at[1] <= projection.height;
      const tried = inSight && !dimmed && area > 0 ? corners(tag, at, size, projection) : [];
      const corner = tried.find((candidate) => room.claim(candidate, size));
      if (corner && tag.select && !tag.picture) area -= size[0] * size[1];
      elements[index].style.visibility = corner ? "visible" : "hidden";
      if (corner) elements[index].style.translate = `${Math.round(corner[0])}px ${Math.round(corner[1])}px`;
    }
  });
}

/** The name that an event happened on, if it stands for some rows. */
export function nameAt(live: Live, panel: Panel, { target }: Event): NameTag | null {
  const element = target instanceof HTMLElement ? target.closest<HTMLElement>(".tm-tag") : null;
  return (element && live.nameTags.value?.[panel.index][Number(element.dataset.index)]) ?? null;
}

function nameElement({ text, select, picture }: NameTag, index: number): HTMLElement {
  const image = picture ? [html("img", { src: picture, alt: "", draggable: "false" })] : [];
  return html("span", { class: select ? "tm-tag" : "tm-tag tm-point-name", "data-index": index }, ...image, text);
}

/** Where a name's top left corner may go, best first. */
function corners({ radius, picture }: NameTag, [x, y]: XY, [width, height]: XY, seen: Projection): XY[] {
  const [left, top] = [clamp(x - width / 2, 0, seen.width - width), clamp(y - height / 2, 0, seen.height - height)];
  const pixels = radius * seen.scale;
  const hides = pixels < (picture ? 3 : 1) * height;
  const away = GAP + Math.min(pixels, FURTHEST);
  const on: XY = [left, top];
  const [right, before, over, under]: XY[] = [
    [x + away, top],
    [x - away - width, top],
    [left, y - away - height],
    [left, y + away],
  ];
  if (radius === 0) return [right, before, over, under];
  return hides ? [over, right, before, under, on] : [on, [left, top - height], [left, top + height]];
}
