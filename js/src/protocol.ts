/** Everything that passes between a view and its source. Python decides what is shown; this side draws it. */

import type { Readable } from "./core/signal";
import type { Live } from "./live";

export type XY = [x: number, y: number];
export type Box = [left: number, bottom: number, right: number, top: number];
export type Theme = "light" | "dark";

/** JSON has no infinity, so `null` stands for it. */
export type DialValue = number | null;

export interface DialSpec {
  name: string;
  label: string;
  help: string;
  low: number;
  high: number;
  log: boolean;
  whole: boolean;
  /** What the stop past `high`, which is infinity, is called; null if the dial has no such stop. */
  endless: string | null;
  marks: [value: DialValue, name: string][];
}

export interface PanelSpec {
  title: string;
  iterative: boolean;
  /** What one of the columns is called, for methods that can show any two of theirs. */
  axis: string;
}

/** What is fixed for the life of a view. */
export interface Setup {
  n: number;
  comparison: boolean;
  panels: PanelSpec[];
  columns: number | null;
  height: number | null;
  speed: DialSpec;
  dials: DialSpec[];
}

export interface Legend {
  kind: "none" | "category" | "number";
  title: string;
  /** For numbers, only the missing ones. */
  entries: LegendEntry[];
  omitted: number;
  ticks: [share: number, text: string][];
}

export interface LegendEntry {
  code: number;
  label: string;
  count: number;
}

/** The colours and sizes of the points. */
export interface Paint {
  renderer: "webgl" | "datashader";
  legend: Legend;
  /** RGB bytes, by code. */
  tables: Record<Theme, DataView>;
  /** A uint16 code for each point; absent when the kernel draws. */
  codes: DataView | null;
  missingCode: number;
  dimmedCode: number;
  opacity: number;
  /** As a share of a panel's shorter side. */
  leastRadius: number;
  /** In CSS pixels. */
  greatestRadius: number;
}

export interface Selected {
  count: number;
  /** One bit a point, lowest first; absent when the kernel draws. */
  bits: DataView | null;
  /** False while the rest keep their colours. */
  dims?: boolean;
  /** Of a graph: two uint32 rows for each edge to draw. */
  edges?: { pairs: DataView; opacity: number } | null;
}

interface FrameBase {
  serial: number;
  panel: number;
  resting: boolean;
  /** The whole map with its margin. */
  box: Box;
  data: DataView;
}

/** Pairs of coordinates as shares of `box`. An x of 0 hides the point. */
export interface PointFrame extends FrameBase {
  format: "uint16" | "float32";
  /** In map units. */
  radius: number;
}

/** A transparent PNG of the part of the map in `window`. */
export interface RasterFrame extends FrameBase {
  format: "png";
  window: Box;
}

export type Frame = PointFrame | RasterFrame;

export interface Score {
  label: string;
  help: string;
  value: number | null;
}

export interface PanelReport {
  phase: string;
  progress: number;
  step: number;
  steps: number;
  ready: boolean;
  running: boolean;
  finished: boolean;
  /** Points were dragged or pinned. */
  edited?: boolean;
  error: string | null;
  curve: [step: number, recall: number][];
  scores: { local: Score; global: Score } | null;
  repulsion: number | null;
  axes: { shown: [number, number]; count: number } | null;
}

/** What changes as the runs go on, apart from the positions. */
export interface Report {
  serial: number;
  panels: PanelReport[];
  dials: Record<string, DialValue>;
  notes: string[];
  /** A cell is running, so commands wait unread. */
  busy: boolean;
  error: string | null;
}

export interface Viewport {
  width: number;
  height: number;
  /** Null while the camera follows the map. */
  window: Box | null;
}

export type SelectMode = "replace" | "add" | "subtract";

export type Command =
  | { type: "play" | "pause" | "restart" | "deselect" | "no_webgl" }
  | { type: "step"; steps: number }
  | { type: "dial"; name: string; value: DialValue }
  | { type: "axes"; panel: number; axes: [number, number] }
  | { type: "select"; panel: number; outline: XY[]; mode: SelectMode }
  | { type: "look"; viewports: Viewport[]; ratio: number; theme: Theme; highlight: number[]; roaming: boolean };

export type Question = { type: "describe"; row: number } | { type: "pick"; panel: number; at: XY; reach: number };

export interface RowInfo {
  row: number;
  code: number;
  title: string;
  fields: [name: string, value: string][];
  /** Where the row lies in each panel. */
  places: (XY | null)[];
  /** A data URL. */
  picture?: string | null;
  selected?: boolean;
}

/** Where a view's content comes from: a kernel, or anything else that can answer these calls. */
export interface Source {
  setup: Setup;
  paint: Readable<Paint>;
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
  /** Absent where there is no kernel. */
  live?: Live;
}
