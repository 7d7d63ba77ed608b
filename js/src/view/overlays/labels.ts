import { html, svg } from "../../core/dom";
import { derived, effect } from "../../core/signal";
import type { Context } from "../../model/context";
import type { Label } from "../../model/overlays";
import type { Live } from "../../model/protocol";
import type { XY } from "../../model/scene";
import { cssColor } from "../../render/colors";
import { LabelPlacer, labelCorners, leaderPath } from "../../render/labels";
import { onScreen, type Panel } from "../../render/panel";

/** The share of a panel that the labels of groups may take. */
const MAX_COVERAGE = 0.07;

/** Write labels on a panel, in the order given, leaving out those that find no room. */
export function attachLabels({ source, theme, highlight }: Context, live: Live, panel: Panel): void {
  const layer = html("div", { class: "tm-labels" });
  const leaders = svg("path");
  const lines = svg("svg", { class: "tm-leaders", "aria-hidden": "true" }, leaders);
  const labels = () => live.labels.value?.[panel.index] ?? [];
  let elements: HTMLElement[] = [];
  let sizes: XY[] | null = null;
  let measuredAt = 0; // the letters' size follows the panel's width
  panel.element.append(layer);

  // Most news only moves the labels, and keeps their elements.
  const content = derived([live.labels], () => JSON.stringify(labels().map((label) => ({ ...label, anchor: null }))));
  effect([content], () => {
    elements = labels().map(labelElement);
    layer.replaceChildren(lines, ...elements);
    sizes = null;
  });
  effect([content, source.encoding, theme], () => {
    const encoding = source.encoding.value;
    for (const [index, { code }] of labels().entries()) {
      // The labels of one colouring may outlast it by a moment.
      const known = code !== null && 3 * code < encoding.tables.light.byteLength;
      elements[index].style.setProperty("--tm-label-color", known ? cssColor(encoding, theme.value, code) : "");
    }
  });
  effect([live.labels, highlight], panel.refresh);

  panel.overlays.add((_, projection) => {
    if (measuredAt !== projection.width) sizes = null;
    measuredAt = projection.width;
    sizes ??= elements.map((element) => [element.offsetWidth, element.offsetHeight]);
    const placer = new LabelPlacer(projection);
    let area = MAX_COVERAGE * projection.width * projection.height;
    let path = "";
    for (const [index, label] of labels().entries()) {
      const [at, size] = [onScreen(panel, projection, label.anchor), sizes[index]];
      const dimmed = label.code !== null && highlight.value.length > 0 && !highlight.value.includes(label.code);
      const visible = at && at[0] >= 0 && at[1] >= 0 && at[0] <= projection.width && at[1] <= projection.height;
      const tried = visible && !dimmed && area > 0 ? labelCorners(label, at, size, projection) : [];
      const corner = tried.find((candidate) => placer.claim(candidate, size));
      if (corner && label.name !== null && !label.image) area -= size[0] * size[1];
      if (corner && at && label.name !== null) path += leaderPath(at, corner, size);
      elements[index].style.visibility = corner ? "visible" : "hidden";
      if (corner) elements[index].style.translate = `${Math.round(corner[0])}px ${Math.round(corner[1])}px`;
    }
    leaders.setAttribute("d", path);
  });
}

/** The label that an event happened on, if it stands for some rows. */
export function labelAt(live: Live, panel: Panel, { target }: Event): Label | null {
  const element = target instanceof HTMLElement ? target.closest<HTMLElement>(".tm-label") : null;
  return (element && live.labels.value?.[panel.index][Number(element.dataset.index)]) ?? null;
}

function labelElement({ text, name, image }: Label, index: number): HTMLElement {
  const images = image ? [html("img", { src: image, alt: "", draggable: "false" })] : [];
  return html(
    "span",
    { class: name !== null ? "tm-label" : "tm-label tm-point-label", "data-index": index },
    ...images,
    text,
  );
}
