/** What a page holds. src/tugmap/export/html.py writes it. */

import type { Label } from "../model/overlays";
import type { Source } from "../model/protocol";
import type { Report, Setup, Timeline } from "../model/runs";
import type { Box, Encoding, PointFrame, Selected, Theme } from "../model/scene";

export type StoredFrame = Omit<PointFrame, "serial" | "panel">;

/** Its `box` holds every point; the `camera` does not chase the few that are flung far out. */
export type MovingFrame = StoredFrame & { camera: Box };

/** One moment of the animation. A frame's data is the change since the last; a panel that never moves has none. */
export interface Keyframe {
  frames: (MovingFrame | null)[];
  steps: number[];
  phases: string[];
}

export interface Column {
  name: string;
  texts: string[];
  searched: boolean;
}

export interface Coloring {
  label: string;
  encoding: Encoding;
  /** By panel. */
  labels: Label[][];
}

export interface Content {
  setup: Setup;
  theme: Theme | "auto";
  /** As at the end of the animation. */
  report: Omit<Report, "serial">;
  timeline: Timeline;
  selected: Selected;
  /** Each panel's map at rest. */
  finalFrames: StoredFrame[];
  keyframes: Keyframe[];
  opening: NonNullable<Source["opening"]>;
  droppedBits: number;
  columns: Column[];
  /** The page opens with the first. */
  colorings: Coloring[];
}

export async function readContent(): Promise<Content> {
  const [content, columns, keyframes] = await Promise.all(["content", "columns", "keyframes"].map(readPart));
  return { ...content, columns, keyframes };
}

/** Base64 of gzip of: a length, that much JSON, and the bytes that its `{"$bytes": [start, length]}` point into. */
async function readPart(id: string) {
  const letters = atob(document.getElementById(id)?.textContent ?? "");
  const packed = new Uint8Array(letters.length);
  for (let i = 0; i < packed.length; i++) packed[i] = letters.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  return JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)), (_, value) =>
    value?.$bytes ? new DataView(buffer, 4 + length + value.$bytes[0], value.$bytes[1]) : value,
  );
}
