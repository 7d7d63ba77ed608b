/** The bar under the maps: transport, dials and tools. */

import { type Actions, offersTool } from "../actions";
import type { Context, Tool } from "../context";
import { html } from "../core/dom";
import { derived, effect, type Readable } from "../core/signal";
import { dress, iconButton } from "./button";
import { dial } from "./dial";
import { extraButtons } from "./extras";
import { attachStiffness } from "./stiffness";
import { timeline } from "./timeline";

const TOOLS: [Tool, label: string, key: string][] = [
  ["pan", "Pan", "P"],
  ["tug", "Tug points", "T; Shift on release pins them"],
  ["lasso", "Select with a lasso", "L"],
  ["box", "Select with a box", "B"],
];

export function controls(context: Context, actions: Actions, following: Readable<boolean>): HTMLElement {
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
  const play = iconButton("play", "Play", "Space", actions.playOrPause);
  const step = iconButton("step", "Step", "→", () => actions.step(1));
  const running = derived([source.report], () => source.report.value.panels.some((panel) => panel.running));
  play.classList.add("tm-primary");
  effect([running], () => dress(play, running.value ? "pause" : "play", running.value ? "Pause" : "Play", "Space"));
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
    const button = iconButton(name, label, key, () => actions.choose(name));
    effect([tool], () => button.setAttribute("aria-pressed", String(tool.value === name)));
    return button;
  });
  const fit = iconButton("fit", "Fit and follow the map", "0", actions.fit);
  effect([following], () => fit.classList.toggle("tm-inviting", !following.value));
  return html(
    "div",
    { class: "tm-buttons tm-tools" },
    ...buttons,
    fit,
    ...(source.live ? extraButtons(source, source.live, actions) : []),
  );
}
