/** The anywidget entry point. */

import type { RenderProps } from "@anywidget/types";
import { kernelSource } from "./kernel";
import { mountView } from "./view";

function render({ model, el }: RenderProps): () => void {
  const lifetime = new AbortController();
  el.classList.add("tugmap-widget");
  el.dataset.view = model.get("_name");
  mountView(el, kernelSource(model, lifetime.signal), lifetime.signal);
  return () => lifetime.abort();
}

export default { render };
