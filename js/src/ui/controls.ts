/** The bar under the maps: transport, dials and tools. */

import type { Actions } from "../actions";
import type { Context, Tool } from "../context";
import { html } from "../core/dom";
import { derived, effect, type Readable } from "../core/signal";
import { dress, iconButton } from "./button";
import { dial } from "./dial";

const TOOLS: [Tool, label: string, key: string][] = [
  ["pan", "Pan", "P"],
  ["lasso", "Select with a lasso", "L"],
  ["box", "Select with a box", "B"],
];

export function controls(context: Context, actions: Actions, following: Readable<boolean>): HTMLElement {
  const { source } = context;
  const bar = html("div", { class: "tm-controls" });
  if (source.setup.panels.some((panel) => panel.iterative)) {
    bar.append(html("div", { class: "tm-playback" }, transport(context, actions), dial(source, source.setup.speed)));
  }
  if (source.setup.dials.length > 0) {
    bar.append(html("div", { class: "tm-dials" }, ...source.setup.dials.map((spec) => dial(source, spec))));
  }
  bar.append(tools(context, actions, following));
  return bar;
}

function transport({ source }: Context, actions: Actions): HTMLElement {
  const play = iconButton("play", "Play", "Space", actions.playOrPause);
  const step = iconButton("step", "Step", "→", () => actions.step(1));
  const running = derived([source.report], () => source.report.value.panels.some((panel) => panel.running));
  play.classList.add("tm-primary");
  effect([running], () => dress(play, running.value ? "pause" : "play", running.value ? "Pause" : "Play", "Space"));
  return html("div", { class: "tm-buttons" }, play, step, iconButton("restart", "Restart", "R", actions.restart));
}

function tools({ tool }: Context, actions: Actions, following: Readable<boolean>): HTMLElement {
  const buttons = TOOLS.map(([name, label, key]) => {
    const button = iconButton(name, label, key, () => actions.choose(name));
    effect([tool], () => button.setAttribute("aria-pressed", String(tool.value === name)));
    return button;
  });
  const fit = iconButton("fit", "Fit and follow the map", "0", actions.fit);
  effect([following], () => fit.classList.toggle("tm-inviting", !following.value));
  return html("div", { class: "tm-buttons tm-tools" }, ...buttons, fit);
}
