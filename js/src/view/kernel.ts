/** The Source that a Python kernel feeds, through an anywidget model. */

import type { AnyModel, Host } from "@anywidget/types";
import { derived, onEnd, type Readable, Signal } from "../core/signal";
import type { FlowCommand, Source } from "../model/protocol";
import type { Report } from "../model/runs";
import type { Frame } from "../model/scene";
import { followConnection } from "./connection";

type Message =
  | { type: "update"; report: Report; frames: Frame[]; confirm: boolean }
  | { type: "answer"; id: string; info: object | null };

type Ask = (question: object) => Promise<object | null>;
type Listen = (event: string, handler: (message: Message, buffers: DataView[]) => void) => void;

/**
 * Moving frames arrive as messages, which are lost if no view is there yet. Resting ones lie in traits, so that a
 * view that opens late, or while the kernel is busy, still finds them. Serial numbers say which is newer.
 */
export function kernelSource(model: AnyModel, host: Host | undefined, lifetime: AbortSignal, cut: boolean): Source {
  const listen: Listen = (event, handler) => {
    model.on(event, handler);
    onEnd(lifetime, () => model.off(event, handler));
  };

  function trait<T>(name: string): Signal<T> {
    const signal = new Signal<T>(model.get(name));
    listen(`change:${name}`, () => {
      signal.value = model.get(name);
    });
    return signal;
  }

  function latest<T>(name: string): Readable<T | null> {
    const stored = trait<{ value?: T }>(name);
    return derived([stored], () => stored.value.value ?? null);
  }

  function newest<T extends { serial: number } | null>(name: string): Signal<T> {
    const signal = new Signal<T>(model.get(name).serial === undefined ? null : model.get(name));
    listen(`change:${name}`, () => keepNewest(signal, model.get(name)));
    return signal;
  }

  const setup: Source["setup"] = model.get("_setup");
  const report = newest<Report>("_report");
  const frames = setup.panels.map((_, panel) => newest<Frame | null>(`_frame_${panel}`));
  let unconfirmed: number | null = null;

  listen("msg:custom", (message, buffers) => {
    if (message.type !== "update") return;
    if (message.confirm) unconfirmed = message.report.serial;
    keepNewest(report, message.report);
    for (const [index, frame] of message.frames.entries()) {
      keepNewest(frames[frame.panel], { ...frame, data: buffers[index] });
    }
  });

  const queues = new Map<string, Ask>();
  /** Each type of question has a queue of its own, so that a slow answer holds up no other. */
  function ask<T>(question: { type: string }): Promise<T | null> {
    const queue = queues.get(question.type) ?? requestQueue(post, listen);
    queues.set(question.type, queue);
    return queue(question) as Promise<T | null>;
  }

  const ping = () => ask({ type: "ping" });
  const { connection, post, check } = followConnection(model, latest("_waiting"), ping, lifetime, cut);
  function send(command: { type: string }) {
    post(command);
    if (command.type !== "viewport") check();
  }

  const viewer = uniqueId();
  const flow = (command: FlowCommand) => post(command);
  flow({ type: "hello", viewer });
  let dropped = false;
  connection.listen((now) => {
    if (dropped) {
      queues.clear(); // what was asked before the line dropped may never be answered
      flow({ type: "hello", viewer });
    }
    dropped = now === "disconnected";
  });
  onEnd(lifetime, () => flow({ type: "goodbye", viewer }));

  return {
    setup,
    report,
    frames,
    encoding: trait("_encoding"),
    selected: trait("_selected"),
    theme: trait("theme"),
    showRepulsion: trait("show_repulsion"),
    connection,
    send,
    ask,
    live: {
      labels: latest("_labels"),
      thumbnails: latest("_thumbnails"),
      markers: latest("_markers"),
      springs: latest("_springs"),
      stiffness: latest("_stiffness"),
      timeline: latest("_timeline"),
      history: latest("_history"),
      sidePanel: latest("_side_panel"),
      zoomTarget: latest("_zoom_target"),
      childViews: latest("_child_views"),
      open: async (ref, childLifetime) => kernelSource(await childModel(model, host, ref), host, childLifetime, cut),
      send,
      request: (type, fields) => ask({ type, ...fields }),
    },
    drawn() {
      if (unconfirmed !== null) flow({ type: "drawn", serial: unconfirmed });
      unconfirmed = null;
    },
  };
}

/** Before 0.11, and so in Colab, anywidget passes no host. */
function childModel(parent: AnyModel, host: Host | undefined, ref: string): Promise<AnyModel> {
  return host ? host.getModel(ref) : parent.widget_manager.get_model(ref.replace("anywidget:", ""));
}

function keepNewest<T extends { serial: number } | null>(signal: Signal<T>, candidate: T): void {
  if (candidate && candidate.serial > (signal.value?.serial ?? -1)) signal.value = candidate;
}

function uniqueId(): string {
  return Math.random().toString(36).slice(2);
}

/** Keep one question in flight and only the latest waiting, so that a busy kernel finds no queue of stale ones. */
function requestQueue(post: (message: object) => void, listen: Listen): Ask {
  type Asked = { id: string; question: object; resolve: (info: object | null) => void };
  let inFlight: Asked | null = null;
  let waiting: Asked | null = null;

  function askNext() {
    [inFlight, waiting] = [waiting, null];
    if (inFlight) post({ ...inFlight.question, id: inFlight.id });
  }

  listen("msg:custom", (message, [data]) => {
    if (message.type !== "answer" || message.id !== inFlight?.id) return;
    inFlight.resolve(data ? { ...message.info, data } : message.info);
    askNext();
  });

  return (question) =>
    new Promise((resolve) => {
      waiting?.resolve(null);
      waiting = { id: uniqueId(), question, resolve };
      if (!inFlight) askNext();
    });
}
