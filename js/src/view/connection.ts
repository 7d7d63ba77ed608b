/** Whether the kernel hears the view. */

import type { AnyModel } from "@anywidget/types";
import { derived, onEnd, type Readable, Signal } from "../core/signal";
import type { Connection } from "../model/protocol";

const POLL_MS = 300;
const SILENT_MS = 1500;

/** As much of JupyterLab's connection to a kernel as is read here. Other hosts may have none. */
interface Kernel {
  isDisposed: boolean;
  status: string;
  connectionStatus: string;
}

/**
 * A kernel that will not hear during a cell says so as the cell starts. One that is held up by anything else is known
 * by its silence, so `check` follows each command. A widget gets no event when the server is lost, hence the poll.
 */
export function followConnection(
  model: AnyModel,
  inCell: Readable<boolean | null>,
  ping: () => Promise<unknown>,
  lifetime: AbortSignal,
  cut: boolean, // for good
): { connection: Readable<Connection>; post: (message: object) => void; check: () => void } {
  const kernel = (model.widget_manager as { kernel?: Kernel | null } | undefined)?.kernel;
  const [lost, silent] = [new Signal(cut), new Signal(false)];
  let askedAt: number | null = null;

  function poll() {
    const gone = kernel && (kernel.isDisposed || kernel.status === "dead" || kernel.connectionStatus !== "connected");
    lost.value = cut || Boolean(gone);
    silent.value = askedAt !== null && performance.now() - askedAt > SILENT_MS;
  }

  function cutOff() {
    cut = true;
    poll();
  }

  function post(message: object) {
    try {
      if (!lost.value) model.send(message);
    } catch {
      // As when a notebook's tab is closed and reopened: JupyterLab hands out the old tab's model, whose line is cut.
      cutOff();
    }
  }

  async function check() {
    if (askedAt !== null) return;
    askedAt = performance.now();
    await ping();
    askedAt = null;
    poll();
  }

  const timer = setInterval(poll, POLL_MS);
  model.on("comm_live_update", cutOff); // ipywidgets' event for a kernel that restarts
  onEnd(lifetime, () => {
    clearInterval(timer);
    model.off("comm_live_update", cutOff);
  });
  // Whatever was asked before the line dropped may never be answered.
  lost.listen(() => {
    askedAt = null;
  });
  const connection = derived([lost, silent, inCell], (): Connection => {
    if (lost.value) return "disconnected";
    return inCell.value || silent.value ? "waiting" : "live";
  });
  return { connection, post, check };
}
