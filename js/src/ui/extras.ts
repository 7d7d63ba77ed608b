/** The buttons that need a kernel: search, names, export and the choice of colours. */

import type { Actions } from "../actions";
import type { Context } from "../context";
import { html, setText } from "../core/dom";
import { unpack } from "../core/numbers";
import { effect } from "../core/signal";
import type { Live } from "../live";
import type { Source } from "../protocol";
import { iconButton } from "./button";
import { attachMenu } from "./menu";

export function extraButtons({ lacks }: Source, live: Live, actions: Actions): HTMLElement[] {
  const buttons = [
    ...(lacks?.search ? [] : [iconButton("search", "Search", "/", actions.search)]),
    ...(lacks?.kernel ? [] : [namesButton(live), exportButton(live)]),
  ];
  return buttons.length > 0 ? [html("span", { class: "tm-rule-between" }), ...buttons] : [];
}

function namesButton(live: Live): HTMLElement {
  const button = iconButton("names", "Names on the map");
  attachMenu(live, button, "names");
  return button;
}

function exportButton(live: Live): HTMLElement {
  const button = iconButton("export", "Export");
  attachMenu(live, button, "export", async ({ value }) => {
    button.ariaBusy = "true";
    const file = await live.request("export", { suffix: value });
    button.ariaBusy = null;
    if (!file) return;
    const url = URL.createObjectURL(new Blob([unpack(file.data, Uint8Array)]));
    html("a", { href: url, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  });
  return button;
}

/** The legend's heading, which opens the list of all that the map can be coloured by. */
export function colorPicker({ source }: Context, live: Live): HTMLElement {
  const title = html("span");
  const button = html("button", { type: "button", class: "tm-picker", "aria-label": "Colour by" }, title);
  effect([source.paint], () => {
    setText(title, source.paint.value.legend.title || "colour");
    button.title = `Colour by: ${source.paint.value.legend.title}`;
  });
  attachMenu(live, button, "color");
  return button;
}
