/**
 * Every message between a view and its source. Python decides what is shown; this side draws it.
 * tests/view/test_protocol.py holds Python to these types.
 */

import type { Readable } from "../core/signal";
import type { Label, Markers, NeighborLinks, Springs, Thumbnails } from "./overlays";
import type { DialValue, Report, Setup, Stiffness, Timeline } from "./runs";
import type { Box, Encoding, Frame, Selected, Theme, Viewport, XY } from "./scene";

export type SelectMode = "replace" | "add" | "subtract";

/** While "waiting", commands are kept until the kernel is free. */
export type Connection = "live" | "waiting" | "disconnected";

export type Command =
  | { type: "play" | "pause" | "restart" | "deselect" | "no_webgl" }
  | { type: "step"; steps: number }
  | { type: "dial"; name: string; value: DialValue }
  | { type: "axes"; panel: number; axes: [number, number] }
  | { type: "select"; panel: number; outline: XY[]; mode: SelectMode }
  | { type: "viewport"; panels: Viewport[]; ratio: number; theme: Theme; highlight: number[]; navigating: boolean };

/** Which the kernel's source sends by itself: that a view has opened or closed, or has drawn the frames so far. */
export type FlowCommand = { type: "hello" | "goodbye"; viewer: string } | { type: "drawn"; serial: number };

export type Question = { type: "describe"; row: number } | { type: "pick"; panel: number; at: XY; reach: number };

export interface RowInfo {
  row: number;
  code: number;
  title: string;
  fields: [name: string, value: string][];
  /** Where the row lies in each panel. */
  places: (XY | null)[];
  /** A data URL. */
  image?: string | null;
  selected?: boolean;
}

export interface SidePanelLine {
  text: string;
  /** Where a search found its words. */
  match?: [before: string, found: string, after: string] | null;
  value: string;
  /** From -1 to 1. */
  bar: number | null;
  flag: string | null;
  image: string | null;
  command: LiveCommand | null;
}

/** What an answer rests on; null for what it does not depend on. */
export interface Basis {
  panel: number;
  step: number | null;
  /** Of the rows that it is about. */
  digest: number | null;
  annotations: number | null;
  /** Asks the same of the selection, or the row, as it is now. */
  again: LiveCommand | null;
}

/** An answer in the side panel. */
export interface SidePanelContent {
  title: string;
  working: boolean;
  failed: boolean;
  /** Whether it lists what a search found. */
  matches: boolean;
  basis: Basis | null;
  sentences: string[];
  row: (RowInfo & { neighbors: NeighborLinks }) | null;
  lists: { title: string; lines: SidePanelLine[] }[];
}

export type MenuName = "color" | "names" | "export" | "fields";

export interface MenuItem {
  label: string;
  hint: string;
  value: unknown;
  chosen: boolean;
}

export type LiveCommand =
  | { type: "fork" | "undo" | "redo" | "close_side_panel" }
  | { type: "analyze"; name: string; panel: number }
  | { type: "remap" | "pin" | "clear_new_points"; panel: number }
  | { type: "rewind"; step: number }
  | { type: "drop"; to: XY | null; pin: boolean }
  | { type: "unpin"; panel: number; row: number | null }
  | { type: "read"; panel: number; row: number }
  | { type: "select_label"; panel: number; label: Label["select"] }
  | { type: "choose"; menu: MenuName; value: unknown }
  | { type: "find"; query: string }
  | { type: "annotate"; name: string | null }
  | { type: "show_feature"; name: string }
  | { type: "close_child_view"; ref: string };

/** Each request's fields, and its answer. */
export interface Requests {
  ping: [Record<never, never>, null];
  neighbors: [{ panel: number; row: number }, NeighborLinks];
  /** Answers with where some of the held rows lie from the one that was grabbed. */
  grab: [{ panel: number; row: number; selection: boolean }, XY[]];
  drag: [{ to: XY }, null];
  choices: [{ menu: MenuName; query: string }, { items: MenuItem[]; omitted: number }];
  export: [{ suffix: string; whole: boolean; fields: string[] }, { name: string; data: DataView }];
}

/** Where a view's content comes from: a kernel, or anything else that can answer these calls. */
export interface Source {
  setup: Setup;
  encoding: Readable<Encoding>;
  selected: Readable<Selected>;
  report: Readable<Report>;
  frames: Readable<Frame | null>[];
  theme: Readable<Theme | "auto">;
  showRepulsion: Readable<boolean>;
  send(command: Command): void;
  /** Resolves to null if there is no such row, or if a later question overtook this one. */
  ask(question: Question): Promise<RowInfo | null>;
  /** Tells the source that the frames so far are on screen. */
  drawn(): void;
  /** What an exported page cannot offer. Its controls are not built. */
  lacks?: Partial<Record<"kernel" | "search" | "colors" | "playback", boolean>>;
  /** Where the cameras begin, and the colour codes that are picked in the legend. */
  opening?: { windows: (Box | null)[]; picked: number[] };
  /** Absent in a page. */
  connection?: Readable<Connection>;
  /** Absent where there is no kernel. */
  live?: Live;
}

/** Null until the kernel has something to say. */
type Latest<T> = Readable<T | null>;

/** What a source may add: overlays, ways to edit the maps, and questions about them. */
export interface Live {
  labels: Latest<Label[][]>;
  thumbnails: Latest<(Thumbnails | null)[]>;
  markers: Latest<Markers[]>;
  springs: Latest<(Springs | null)[]>;
  stiffness: Latest<Stiffness>;
  timeline: Latest<Timeline>;
  /** What undo and redo would act on, in words. */
  history: Latest<Record<"undo" | "redo", string | null>>;
  sidePanel: Latest<SidePanelContent>;
  /** The bounds of the rows that the cameras should go to. */
  zoomTarget: Latest<{ serial: number; boxes: (Box | null)[] }>;
  /** References to the forks and sub-maps that show under this view. */
  childViews: Latest<string[]>;
  open(ref: string, lifetime: AbortSignal): Promise<Source>;
  send(command: LiveCommand): void;
  /** Resolves to null if it failed, or if a later request of its type overtook it. */
  request<K extends keyof Requests>(type: K, fields: Requests[K][0]): Promise<Requests[K][1] | null>;
}
