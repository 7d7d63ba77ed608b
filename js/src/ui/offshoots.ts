import { html } from "../core/dom";
import { effect, onEnd } from "../core/signal";
import type { Live } from "../live";
import type { Source } from "../protocol";
import { iconButton } from "./button";

type Mount = (parent: HTMLElement, source: Source, lifetime: AbortSignal) => void;

/** The forks and sub-maps that a view's buttons opened, each as a whole view under it. */
export function offshoots(live: Live, lifetime: AbortSignal, mount: Mount): HTMLElement {
  const element = html("div", { class: "tm-offshoots" });
  const shown = new Map<string, AbortController>();
  const atStart = new Set(live.offshoots.value);

  async function show(ref: string, own: AbortSignal) {
    const holder = html("div", { class: "tm-offshoot" });
    element.append(holder);
    onEnd(own, () => holder.remove());
    const source = await live.open(ref, own);
    if (own.aborted) return;
    mount(holder, source, own);
    const close = iconButton("close", "Close this map", "", () => live.send({ type: "close_offshoot", ref }));
    close.classList.add("tm-close");
    holder.querySelector(".tugmap")?.append(close);
    // By then the maps have their height.
    if (!atStart.has(ref)) setTimeout(() => holder.scrollIntoView({ block: "nearest", behavior: "smooth" }), 100);
  }

  effect([live.offshoots], () => {
    const refs = live.offshoots.value ?? [];
    for (const [ref, own] of shown) if (!refs.includes(ref)) own.abort();
    for (const ref of refs.filter((each) => !shown.has(each))) {
      const own = new AbortController();
      shown.set(ref, own);
      show(ref, AbortSignal.any([lifetime, own.signal]));
    }
  });
  return element;
}
