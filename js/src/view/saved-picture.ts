/** JupyterLab forgets at a reload which output the kernel may update, so the picture is put there from this side. */

import type { AnyModel } from "@anywidget/types";

interface Output {
  data?: Record<string, unknown>;
  metadata?: Record<string, unknown>;
}

/** As much of JupyterLab's notebook as is used here. */
interface Manager {
  context?: {
    model?: { cells?: Iterable<{ outputs?: { toJSON(): Output[]; set(index: number, output: Output): void } }> };
  } | null;
}

export function keepSavedPicture(model: AnyModel): void {
  function save() {
    const data: Output["data"] = model.get("_picture").value;
    if (!data) return;
    for (const { outputs } of (model.widget_manager as Manager | undefined)?.context?.model?.cells ?? []) {
      for (const [index, output] of outputs?.toJSON().entries() ?? []) {
        const stale =
          output.metadata?.tugmap === model.get("_name") && output.data?.["image/png"] !== data["image/png"];
        if (stale) outputs?.set(index, { ...output, data });
      }
    }
  }
  model.on("change:_picture", save);
  save();
}
