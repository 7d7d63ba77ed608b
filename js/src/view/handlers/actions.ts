/** What a user can ask of a view. The buttons and the keys share these. */

import type { Context, Tool } from "../../model/context";
import type { Source } from "../../model/protocol";
import type { PanelGroup } from "../../render/panel-group";

const ZOOM_STEP = 1.4;

export type Actions = ReturnType<typeof createActions>;

export function createActions(context: Context, group: PanelGroup) {
  const { source } = context;
  function closeSidePanel() {
    context.searching.value = false;
    source.live?.send({ type: "close_side_panel" });
  }
  return {
    closeSidePanel,
    search() {
      context.searching.value = false;
      context.searching.value = source.live !== undefined && !source.lacks?.search;
    },
    playOrPause() {
      context.played.value = true;
      source.send({ type: source.report.value.panels.some((panel) => panel.running) ? "pause" : "play" });
    },
    step: (steps: number) => source.send({ type: "step", steps }),
    restart() {
      group.fit();
      source.send({ type: "restart" });
    },
    history(type: "undo" | "redo") {
      if (!source.lacks?.kernel) source.live?.send({ type });
    },
    zoomIn: () => group.zoom(ZOOM_STEP),
    zoomOut: () => group.zoom(1 / ZOOM_STEP),
    fit: () => group.fit(),
    setTool(tool: Tool) {
      if (offersTool(source, tool) && source.connection?.value !== "disconnected") context.tool.value = tool;
    },
    clear() {
      context.isolated.value = [];
      context.hover.value = null;
      source.send({ type: "deselect" });
      closeSidePanel();
    },
  };
}

export function offersTool({ live, lacks, setup }: Source, tool: Tool): boolean {
  return tool !== "drag" || (live !== undefined && !lacks?.kernel && setup.panels.some((panel) => panel.iterative));
}
