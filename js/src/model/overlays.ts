/** What is drawn over the points. */

import type { XY } from "./scene";

/** A row and where it was. A panel that has the points goes by the row, and so keeps up with them. */
export type Anchor = [row: number, at: XY | null];

export interface Label {
  text: string;
  /** Of a group: its whole name, which `text` may cut short. */
  name: string | null;
  anchor: Anchor;
  /** Of what it names, in map units. A name that would hide that goes beside it. */
  radius: number;
  /** What to send for the rows that it stands for. */
  select: [group: string, level: number] | null;
  /** The colour code of those rows, if they have one. */
  code: number | null;
  image: string | null;
}

export interface Thumbnails {
  anchors: Anchor[];
  /** A PNG of a tile for each anchor, in rows of `columns`. */
  atlas: DataView;
  columns: number;
  tile: [width: number, height: number];
  /** The longer side on the screen. */
  size: number;
}

export interface Markers {
  /** Some of the `pinned`. */
  pins: Anchor[];
  pinned: number;
  /** float32 places of some of the `placed`. */
  newPoints: DataView | null;
  placed: number;
}

export interface Springs {
  /** Two uint32 rows and two float32 places for each spring, and one float32 strain, positive if stretched. */
  rows: DataView;
  ends: DataView;
  strains: DataView;
}

/** A row's true neighbours in each panel; and in `panel`, which are torn away and which near points are false. */
export interface NeighborLinks {
  panel: number;
  true: Anchor[][];
  torn: boolean[];
  false: Anchor[];
}
