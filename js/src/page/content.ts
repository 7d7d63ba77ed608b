/** What a page holds. src/tugmap/view/export/page.py writes it. */

import type { NameTag, Timeline } from "../live";
import type { Paint, PointFrame, Report, Selected, Setup, Theme } from "../protocol";

export type StoredFrame = Omit<PointFrame, "serial" | "panel">;

/** One moment of the animation. A frame's data is the change since the last; a panel that never moves has none. */
export interface Scene {
  frames: (StoredFrame | null)[];
  steps: number[];
  phases: string[];
}

export interface Reel {
  scenes: Scene[];
  /** Each panel's map at rest. */
  ends: StoredFrame[];
  droppedBits: number;
}

export interface Column {
  name: string;
  texts: string[];
  searched: boolean;
}

export interface Coloring {
  label: string;
  paint: Paint;
  /** By panel. */
  names: NameTag[][];
}

export interface Content {
  setup: Setup;
  theme: Theme | "auto";
  /** As at the end of the animation. */
  report: Omit<Report, "serial">;
  timeline: Timeline;
  selected: Selected;
  reel: Reel;
  columns: Column[];
  /** The page opens with the first. */
  colorings: Coloring[];
}

/** Base64 of gzip of: a length, that much JSON, and the bytes that its `{"$bytes": [start, length]}` point into. */
export async function readContent(encoded: string): Promise<Content> {
  const letters = atob(encoded);
  const packed = new Uint8Array(letters.length).map((_, index) => letters.charCodeAt(index));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)), (_, value) =>
    value?.$bytes ? new DataView(buffer, 4 + length + value.$bytes[0], value.$bytes[1]) : value,
  );
}
