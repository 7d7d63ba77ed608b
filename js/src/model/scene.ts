/** What the maps are drawn from: places, colours and the selection. */

export type XY = [x: number, y: number];
export type Box = [left: number, bottom: number, right: number, top: number];
export type Theme = "light" | "dark";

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
export interface Encoding {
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
  minRadius: number;
  /** In CSS pixels. */
  maxRadius: number;
}

export interface Selected {
  count: number;
  /** Equal for the same rows. Only a kernel gives one. */
  digest?: number;
  /** One bit a point, lowest first; absent when the kernel draws. */
  bits: DataView | null;
  /** False while the rest keep their colours. */
  dimsRest?: boolean;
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

export interface Viewport {
  width: number;
  height: number;
  /** Null while the camera follows the map. */
  window: Box | null;
}
