/** The anywidget entry point. */

import type { InitializeProps, RenderProps } from "@anywidget/types";
import { html } from "../core/dom";
import { CONNECTION_TEXTS } from "./footer";
import { kernelSource } from "./kernel";
import { mountView } from "./mount";
import { keepSavedPicture } from "./saved-picture";

/** A view shows itself when it is made. If the same cell then puts it in a box of widgets, only that one is seen. */
function hideDuplicateRule(name: string): string {
  const view = `[data-view="${name}"]`;
  const own = `.jp-OutputArea-child:has(> .jp-OutputArea-output > ${view})`;
  return `.jp-OutputArea:has(.widget-box ${view}) > ${own} { display: none }`;
}

function render({ model, el, host }: RenderProps): () => void {
  const lifetime = new AbortController();
  // ipywidgets marks a widget that it made from a notebook's saved state, with no kernel behind it.
  const source = kernelSource(model, host, lifetime.signal, el.classList.contains("jupyter-widgets-disconnected"));
  if (source.connection?.value === "disconnected" && !source.frames.some((frame) => frame.value)) {
    el.append(CONNECTION_TEXTS.disconnected); // with nothing to draw, it leaves the saved picture in sight
  } else {
    el.classList.add("tugmap-widget");
    el.dataset.view = model.get("_name");
    el.append(html("style", {}, hideDuplicateRule(model.get("_name"))));
    mountView(el, source, lifetime.signal);
  }
  return () => {
    lifetime.abort();
    el.replaceChildren(); // JupyterLab keeps the element of a closed widget
  };
}

/** JupyterLab keeps the model of a closed widget too, so empty its bulky traits once the views have gone. */
function initialize({ model }: InitializeProps): () => void {
  keepSavedPicture(model);
  const frames = model.get("_setup").panels.map((_: unknown, panel: number) => `_frame_${panel}`);
  return () => {
    const bulky = ["_encoding", "_selected", "_thumbnails", "_markers", "_picture", ...frames].map((name) =>
      model.get(name),
    );
    setTimeout(() => {
      for (const trait of bulky) for (const key of Object.keys(trait)) delete trait[key];
    });
  };
}

export default { initialize, render };
