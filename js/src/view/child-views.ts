import { html } from "../core/dom";
import { effect, onEnd } from "../core/signal";
import type { Live, Source } from "../model/protocol";
import { iconButton } from "./controls/button";

type Mount = (parent: HTMLElement, source: Source, lifetime: AbortSignal) => void;

/** The forks and sub-maps that a view's buttons opened, each as a whole view under it. */
export function childViews(live: Live, lifetime: AbortSignal, mount: Mount): HTMLElement {
  const element = html("div", { class: "tm-child-views" });
  const shown = new Map<string, AbortController>();
  const atStart = new Set(live.childViews.value);

  async function show(ref: string, childLifetime: AbortSignal) {
    const container = html("div", { class: "tm-child-view" });
    element.append(container);
    onEnd(childLifetime, () => container.remove());
    const source = await live.open(ref, childLifetime);
    if (childLifetime.aborted) return;
    mount(container, source, childLifetime);
    const close = iconButton("close", "Close this map", "", () => live.send({ type: "close_child_view", ref }));
    close.classList.add("tm-close");
    container.querySelector(".tugmap")?.append(close);
    // By then the maps have their height.
    if (!atStart.has(ref)) setTimeout(() => container.scrollIntoView({ block: "nearest", behavior: "smooth" }), 100);
  }

  effect([live.childViews], () => {
    const refs = live.childViews.value ?? [];
    for (const [ref, childLifetime] of shown) if (!refs.includes(ref)) childLifetime.abort();
    for (const ref of refs.filter((each) => !shown.has(each))) {
      const childLifetime = new AbortController();
      shown.set(ref, childLifetime);
      show(ref, AbortSignal.any([lifetime, childLifetime.signal]));
    }
  });
  return element;
}
