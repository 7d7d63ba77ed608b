/** What is known about the runs behind the maps, apart from their positions. */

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
  /** What the side panel can say of a selection, a button each. */
  analyses: { name: string; label: string; help: string }[];
}

export interface Score {
  label: string;
  help: string;
  value: number | null;
}

export interface PanelReport {
  title: string;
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
  /** For a grid of two settings: what of each title its whole row has, what its whole column has, and the rest. */
  gridTitles: [row: string, column: string, own: string][] | null;
  dials: Record<string, DialValue>;
  notes: string[];
  /** Grows whenever rows are named. */
  annotations: number;
  error: string | null;
}

/** Heights from 0 to 1, both over the same range of distances. */
export interface Stiffness {
  dial: string;
  histogram: number[];
  curve: number[];
}

export interface Timeline {
  earliest: number;
  furthest: number;
  phases: [first: number, name: string][];
  marks: { step: number; until: number; kind: "drag" | "dial"; text: string }[];
}
