/** The bar under the maps: transport, dials and tools. */

import { html } from "../../core/dom";
import { derived, effect, type Readable } from "../../core/signal";
import type { Context, Tool } from "../../model/context";
import type { Live, Source } from "../../model/protocol";
import { attachStiffness } from "../charts";
import { type Actions, offersTool } from "../handlers/actions";
import { iconButton, repeatable, setIcon } from "./button";
import { dial } from "./dial";
import { exportButton } from "./export";
import { attachMenu } from "./menu";
import { timeline } from "./timeline";

const TOOLS: [Tool, label: string, key: string][] = [
  ["pan", "Pan", "P"],
  ["drag", "Tug points", "T; Shift on release pins them"],
  ["lasso", "Select with a lasso", "L"],
  ["box", "Select with a box", "B"],
];

export function controlBar(context: Context, actions: Actions, following: Readable<boolean>): HTMLElement {
  const { source } = context;
  const { live, lacks, setup } = source;
  const bar = html("div", { class: "tm-controls" });
  const dials = html("div", { class: "tm-dials" }, ...setup.dials.map((spec) => dial(source, spec)));
  if (!lacks?.playback && setup.panels.some((panel) => panel.iterative)) {
    const playback = html("div", { class: "tm-playback" }, transport(context, actions));
    bar.append(playback, ...(live ? [timeline(context, live)] : []));
    (live && !lacks?.kernel ? dials : playback).append(dial(source, setup.speed));
  }
  if (dials.childElementCount > 0) bar.append(dials);
  if (live) attachStiffness(live, dials);
  bar.append(tools(context, actions, following));
  return bar;
}

function transport({ source }: Context, actions: Actions): HTMLElement {
  const play = repeatable(iconButton("play", "Play", "Space", actions.playOrPause));
  const step = repeatable(iconButton("step", "Step", "→", () => actions.step(1)));
  const running = derived([source.report], () => source.report.value.panels.some((panel) => panel.running));
  play.classList.add("tm-primary");
  effect([running], () => setIcon(play, running.value ? "pause" : "play", running.value ? "Pause" : "Play", "Space"));
  const buttons = html(
    "div",
    { class: "tm-buttons" },
    play,
    step,
    iconButton("restart", "Restart", "R", actions.restart),
  );
  const { live, lacks } = source;
  if (live && !lacks?.kernel)
    buttons.append(iconButton("fork", "Fork from this step", "", () => live.send({ type: "fork" })));
  return buttons;
}

function tools({ source, tool }: Context, actions: Actions, following: Readable<boolean>): HTMLElement {
  const buttons = TOOLS.filter(([name]) => offersTool(source, name)).map(([name, label, key]) => {
    const button = iconButton(name, label, key, () => actions.setTool(name));
    effect([tool], () => button.setAttribute("aria-pressed", String(tool.value === name)));
    return button;
  });
  const fit = iconButton("fit", "Fit and follow the map", "0", actions.fit);
  effect([following], () => fit.classList.toggle("tm-accented", !following.value));
  return html(
    "div",
    { class: "tm-buttons tm-tools" },
    ...buttons,
    repeatable(iconButton("zoomIn", "Zoom in", "+", actions.zoomIn)),
    repeatable(iconButton("zoomOut", "Zoom out", "−", actions.zoomOut)),
    fit,
    ...(source.live ? menuButtons(source, source.live, actions) : []),
  );
}

function menuButtons({ lacks }: Source, live: Live, actions: Actions): HTMLElement[] {
  const buttons = [
    ...(lacks?.kernel ? [] : [historyButton(live, "undo"), historyButton(live, "redo")]),
    ...(lacks?.search ? [] : [iconButton("search", "Search", "/", actions.search)]),
    ...(lacks?.kernel ? [] : [namesButton(live), exportButton(live)]),
  ];
  return buttons.length > 0 ? [html("span", { class: "tm-separator" }), ...buttons] : [];
}

function historyButton(live: Live, type: "undo" | "redo"): HTMLElement {
  const [label, key] = type === "undo" ? ["Undo", "Ctrl+Z"] : ["Redo", "Ctrl+Shift+Z"];
  const button = repeatable(iconButton(type, label, key, () => live.send({ type })));
  effect([live.history], () => {
    const change = live.history.value?.[type];
    // A button that is truly disabled would drop the focus, and the next Ctrl+Z would reach the notebook.
    button.ariaDisabled = String(!change);
    button.title = change ? `${label} ${change} (${key})` : `Nothing to ${type}`;
  });
  return button;
}

function namesButton(live: Live): HTMLElement {
  const button = iconButton("names", "Names on the map");
  attachMenu(live, button, "names");
  return button;
}
