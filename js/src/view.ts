/** Put the parts of a view together. */

import { createActions } from "./actions";
import { type Context, createContext } from "./context";
import { html, onResize } from "./core/dom";
import { clamp } from "./core/numbers";
import { effect } from "./core/signal";
import { adorn } from "./map/adorn";
import { attachGestures } from "./map/gestures";
import { attachHover } from "./map/hover";
import { Stage } from "./map/stage";
import type { Source } from "./protocol";
import { panelCard } from "./ui/card";
import { controls } from "./ui/controls";
import { recallCurve } from "./ui/curve";
import { colorPicker } from "./ui/extras";
import { footer } from "./ui/footer";
import { attachKeyboard } from "./ui/keyboard";
import { legend, legendLetters } from "./ui/legend";
import { offshoots } from "./ui/offshoots";
import { sidePanel } from "./ui/sheet";
import { tooltip } from "./ui/tooltip";
import { tradeoffChart } from "./ui/tradeoff";

const NARROWEST_PANEL = 235;
/** The height of the controls and of the notebook's own bars: all should be in sight together. */
const AROUND_THE_MAP = 390;

/** Show `source` in `parent` until `lifetime` ends. */
export function mountView(parent: HTMLElement, source: Source, lifetime: AbortSignal): void {
  const context = createContext(source, lifetime);
  const { comparison } = source.setup;
  const grid = html("div", { class: "tm-grid" });
  const stage = new Stage(context, grid);
  const actions = createActions(context, stage);

  const { live } = source;
  if (live) adorn(context, live, stage);
  for (const panel of stage.panels) {
    grid.append(panelCard(context, panel));
    attachGestures(context, stage, panel);
    attachHover(context, panel);
  }
  onResize(grid, lifetime, () => arrange(context, grid));

  const chart = comparison ? tradeoffChart(context) : recallCurve(context);
  const side = html("div", { class: "tm-side" }, legend(context), chart);
  const body = html("div", { class: "tm-body" }, grid, side);
  const root = html(
    "div",
    { class: `tugmap ${comparison ? "tm-comparison" : "tm-single"}`, tabindex: 0, role: "group", "aria-label": "Map" },
    body,
    controls(context, actions, stage.following),
    footer(context, actions),
  );
  effect([source.paint], () =>
    root.style.setProperty("--tm-letters", String(legendLetters(source.paint.value.legend))),
  );
  root.append(tooltip(context, root));
  attachKeyboard(root, actions);
  effect([context.theme, context.tool], () => {
    root.dataset.theme = context.theme.value;
    root.dataset.tool = context.tool.value;
  });
  parent.append(root);
  if (!live) return;
  if (!source.lacks?.colors) side.prepend(colorPicker(context, live));
  body.append(sidePanel(context, live, actions));
  parent.append(offshoots(live, lifetime, mountView));
}

/** Fill the rows evenly, and give the maps a height that suits their width. */
function arrange({ source: { setup } }: Context, grid: HTMLElement): void {
  const width = grid.clientWidth;
  if (width === 0) return;
  const rows = Math.ceil(setup.panels.length / Math.max(2, Math.floor(width / NARROWEST_PANEL)));
  const columns = setup.columns ?? Math.ceil(setup.panels.length / rows);
  const room = (innerHeight - AROUND_THE_MAP) / Math.ceil(setup.panels.length / columns);
  // A single map keeps its height when the side panel opens.
  const suited = setup.comparison ? (0.92 * width) / columns : 0.7 * (grid.parentElement ?? grid).clientWidth;
  const height = Math.min(suited, clamp(room, setup.comparison ? 200 : 340, 700));
  grid.style.setProperty("--tm-columns", String(columns));
  grid.style.setProperty("--tm-height", `${Math.round(setup.height ?? height)}px`);
}
