import type { Context } from "../context";
import { effect } from "../core/signal";
import type { Live } from "../live";
import { attachChosen } from "./chosen";
import { attachMarks } from "./marks";
import { attachNames } from "./names";
import { attachSprings } from "./springs";
import type { Stage } from "./stage";
import { attachThumbnails } from "./thumbnails";
import { attachTies, followTies } from "./ties";

/** Add to the panels, lowest first, all that a kernel has them show besides their points. */
export function adorn(context: Context, live: Live, stage: Stage): void {
  const tied = followTies(context, live);
  for (const panel of stage.panels) {
    attachSprings(context, live, panel);
    attachChosen(context, panel);
    attachThumbnails(context, live, panel);
    attachMarks(context, live, panel);
    attachTies(context, tied, panel);
    attachNames(context, live, panel);
  }
  effect([live.flight], () => {
    if (live.flight.value) stage.fly(live.flight.value.boxes);
  });
}
