/** Put the parts of a view together. */

import { html } from "../core/dom";
import { effect, type Readable } from "../core/signal";
import { type Context, createContext } from "../model/context";
import type { Connection, Live, Source } from "../model/protocol";
import { PanelGroup } from "../render/panel-group";
import { panelCard } from "./card";
import { recallCurve, tradeoffChart } from "./charts";
import { childViews } from "./child-views";
import { controlBar } from "./controls/bar";
import { guardButtons } from "./controls/button";
import { footer } from "./footer";
import { attachGridLayout } from "./grid";
import { createActions } from "./handlers/actions";
import { attachHover } from "./handlers/hover";
import { attachKeyboard } from "./handlers/keyboard";
import { attachPointers } from "./handlers/pointer";
import { colorPicker, legend, legendLetters } from "./legend";
import { attachLabels } from "./overlays/labels";
import { attachMarkers, attachSelectionMarkers } from "./overlays/markers";
import { attachNeighborLinks, followNeighborLinks } from "./overlays/neighbors";
import { attachSprings } from "./overlays/springs";
import { attachThumbnails } from "./overlays/thumbnails";
import { sidePanel } from "./side-panel";
import { tooltip } from "./tooltip";

const NEED_KERNEL = `.tm-playback, .tm-timeline, .tm-dials, .tm-selection-bar, .tm-close, select, [aria-haspopup],
  .tm-tools > :not([data-icon="pan"], [data-icon^="zoom"], [data-icon="fit"])`;

/** Show `source` in `parent` until `lifetime` ends. */
export function mountView(parent: HTMLElement, source: Source, lifetime: AbortSignal): void {
  const context = createContext(source, lifetime);
  const { comparison } = source.setup;
  const grid = html("div", { class: "tm-grid" });
  const group = new PanelGroup(context, grid);
  const actions = createActions(context, group);

  const { live } = source;
  if (live) attachOverlays(context, live, group);
  for (const panel of group.panels) {
    grid.append(panelCard(context, panel));
    attachHover(context, panel);
  }
  attachPointers(context, group);
  attachGridLayout(context, grid);

  const chart = comparison ? tradeoffChart(context) : recallCurve(context);
  const sidebar = html("div", { class: "tm-sidebar" }, legend(context), chart);
  const body = html("div", { class: "tm-body" }, grid, sidebar);
  const root = html(
    "div",
    { class: `tugmap ${comparison ? "tm-comparison" : "tm-single"}`, tabindex: 0, role: "group", "aria-label": "Map" },
    body,
    controlBar(context, actions, group.following),
    footer(context, actions),
  );
  effect([source.encoding], () => {
    const shown = source.encoding.value.legend;
    root.style.setProperty("--tm-letters", String(legendLetters(shown)));
    root.style.setProperty("--tm-entries", String(shown.entries.length));
  });
  root.append(tooltip(context, root));
  attachKeyboard(root, actions);
  guardButtons(root);
  effect([context.theme, context.tool, group.following], () => {
    root.classList.toggle("tm-fitted", group.following.value);
    root.dataset.theme = context.theme.value;
    root.dataset.tool = context.tool.value;
  });
  parent.append(root);
  if (!live) return;
  if (!source.lacks?.colors) sidebar.prepend(colorPicker(context, live));
  body.append(sidePanel(context, live, actions));
  if (source.connection) showConnection(context, root, source.connection);
  parent.append(childViews(live, lifetime, mountView));
}

/** Without a kernel, only what the browser does by itself stays in reach. */
function showConnection({ tool }: Context, root: HTMLElement, connection: Readable<Connection>): void {
  effect([connection], () => {
    root.dataset.connection = connection.value;
    if (connection.value === "disconnected") tool.value = "pan";
    for (const control of root.querySelectorAll<HTMLElement>(NEED_KERNEL)) {
      control.inert = connection.value === "disconnected";
    }
  });
}

/** Add to the panels, lowest first, all that a kernel has them show besides their points. */
function attachOverlays(context: Context, live: Live, group: PanelGroup): void {
  const linked = followNeighborLinks(context, live);
  for (const panel of group.panels) {
    attachSprings(context, live, panel);
    attachSelectionMarkers(context, panel);
    attachThumbnails(context, live, panel);
    attachMarkers(context, live, panel);
    attachNeighborLinks(context, linked, panel);
    attachLabels(context, live, panel);
  }
  effect([live.zoomTarget], () => {
    if (live.zoomTarget.value) group.fly(live.zoomTarget.value.boxes);
  });
}
