import type { Context } from "../context";
import { html } from "../core/dom";
import { clamp } from "../core/numbers";
import { derived, effect } from "../core/signal";
import type { Live, NameTag } from "../live";
import type { XY } from "../protocol";
import type { Panel } from "./panel";
import { onScreen, Room } from "./spots";

const GAP = 5;

/** Write names on a panel, in the order given, leaving out those that find no room. */
export function attachNames({ highlight }: Context, live: Live, panel: Panel): void {
  const layer = html("div", { class: "tm-names" });
  const tags = () => live.nameTags.value?.[panel.index] ?? [];
  let elements: HTMLElement[] = [];
  let sizes: XY[] | null = null;
  panel.element.append(layer);

  // Most news only moves the names, and keeps their elements.
  const wording = derived([live.nameTags], () => JSON.stringify(tags().map((tag) => ({ ...tag, spot: null }))));
  effect([wording], () => {
    elements = tags().map(nameElement);
    layer.replaceChildren(...elements);
    sizes = null;
  });
  effect([live.nameTags, highlight], panel.refresh);

  panel.overlays.add((_, projection) => {
    sizes ??= elements.map((element) => [element.offsetWidth, element.offsetHeight]);
    const room = new Room(projection);
    for (const [index, tag] of tags().entries()) {
      const [at, size] = [onScreen(panel, projection, tag.spot), sizes[index]];
      const dimmed = tag.code !== null && highlight.value.length > 0 && !highlight.value.includes(tag.code);
      const inSight = at && at[0] >= 0 && at[1] >= 0 && at[0] <= projection.width && at[1] <= projection.height;
      const tried = inSight && !dimmed ? corners(tag, at, size, [projection.width, projection.height]) : [];
      const corner = tried.find((candidate) => room.claim(candidate, size));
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

function nameElement({ text, beside, picture }: NameTag, index: number): HTMLElement {
  const image = picture ? [html("img", { src: picture, alt: "", draggable: "false" })] : [];
  return html("span", { class: beside ? "tm-tag tm-beside" : "tm-tag", "data-index": index }, ...image, text);
}

/** Where a name's top left corner may go, best first. */
function corners({ beside }: NameTag, [x, y]: XY, [width, height]: XY, within: XY): XY[] {
  const [left, top] = [clamp(x - width / 2, 0, within[0] - width), clamp(y - height / 2, 0, within[1] - height)];
  if (!beside) return [0, -1, 1].map((shift) => [left, top + shift * height]);
  return [
    [x + GAP, top],
    [x - GAP - width, top],
    [left, y - GAP - height],
    [left, y + GAP],
  ];
}
