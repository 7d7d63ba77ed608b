/** What a source with a running kernel adds to protocol.ts: ways to touch the maps, and to ask about them. */

import type { Readable } from "./core/signal";
import type { Box, RowInfo, Source, XY } from "./protocol";

/** A row and where it was. A panel that has the points goes by the row, and so keeps up with them. */
export type Spot = [row: number, at: XY | null];

export interface NameTag {
  text: string;
  spot: Spot;
  /** Of what it names, in map units. A name that would hide that goes beside it. */
  radius: number;
  /** What to send for the rows that it stands for. */
  select: [group: string, level: number] | null;
  /** The colour code of those rows, if they have one. */
  code: number | null;
  picture: string | null;
}

export interface Thumbnails {
  spots: Spot[];
  /** A PNG of a tile for each spot, in rows of `columns`. */
  atlas: DataView;
  columns: number;
  tile: [width: number, height: number];
  /** The longer side on the screen. */
  size: number;
}

export interface Marks {
  /** Some of the `pinned`. */
  pins: Spot[];
  pinned: number;
  /** float32 places of some of the `placed`. */
  newcomers: DataView | null;
  placed: number;
}

export interface Springs {
  /** Two uint32 rows and two float32 places for each spring, and one float32 strain, positive if stretched. */
  rows: DataView;
  ends: DataView;
  strains: DataView;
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
  marks: { step: number; until: number; kind: "hand" | "dial"; text: string }[];
}

/** A row's true neighbours in each panel; and in `panel`, which are torn away and which near points are false. */
export interface Ties {
  panel: number;
  true: Spot[][];
  torn: boolean[];
  false: Spot[];
}

export interface SheetLine {
  text: string;
  /** Where a search found its words. */
  match?: [before: string, found: string, after: string] | null;
  figure: string;
  /** From -1 to 1. */
  bar: number | null;
  flag: string | null;
  picture: string | null;
  command: LiveCommand | null;
}

/** An answer in the side panel. */
export interface Sheet {
  title: string;
  working: boolean;
  failed: boolean;
  sentences: string[];
  row: (RowInfo & { ties: Ties }) | null;
  lists: { title: string; lines: SheetLine[] }[];
}

export type MenuName = "color" | "names" | "export";

export interface MenuItem {
  label: string;
  hint: string;
  value: unknown;
  chosen: boolean;
}

export type LiveCommand =
  | { type: "fork" | "dismiss" }
  | { type: "check" | "explain" | "remap" | "pin" | "unplace"; panel: number }
  | { type: "rewind"; step: number }
  | { type: "drop"; to: XY | null; pin: boolean }
  | { type: "unpin"; panel: number; row: number | null }
  | { type: "read"; panel: number; row: number }
  | { type: "select_name"; panel: number; name: NameTag["select"] }
  | { type: "choose"; menu: MenuName; value: unknown }
  | { type: "find"; query: string }
  | { type: "annotate" | "show_feature"; name: string }
  | { type: "close_offshoot"; ref: string };

/** Each request's fields, and its answer. */
export interface Requests {
  ties: [{ panel: number; row: number }, Ties];
  /** Answers with where some of the held rows lie from the one that was grabbed. */
  grab: [{ panel: number; row: number; selection: boolean }, XY[]];
  drag: [{ to: XY }, null];
  choices: [{ menu: MenuName; query: string }, { items: MenuItem[]; omitted: number }];
  export: [{ suffix: unknown }, { name: string; data: DataView }];
}

/** Null until the kernel has something to say. */
type Latest<T> = Readable<T | null>;

export interface Live {
  nameTags: Latest<NameTag[][]>;
  thumbnails: Latest<(Thumbnails | null)[]>;
  marks: Latest<Marks[]>;
  springs: Latest<(Springs | null)[]>;
  stiffness: Latest<Stiffness>;
  timeline: Latest<Timeline>;
  sheet: Latest<Sheet>;
  /** The bounds of the rows that the cameras should go to. */
  flight: Latest<{ serial: number; boxes: (Box | null)[] }>;
  /** References to the forks and sub-maps that show under this view. */
  offshoots: Latest<string[]>;
  open(ref: string, lifetime: AbortSignal): Promise<Source>;
  send(command: LiveCommand): void;
  /** Resolves to null if it failed, or if a later request of its type overtook it. */
  request<K extends keyof Requests>(type: K, fields: Requests[K][0]): Promise<Requests[K][1] | null>;
}
