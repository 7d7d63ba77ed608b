import type { Box, Frame, XY } from "../protocol";
import type { Projection } from "./camera";

/** What draws a panel's points: the browser from their positions, or the kernel as an image. */
export interface Layer {
  /** Take the next frame. One that is meant for another kind of layer is ignored. */
  accept(frame: Frame): void;
  /** Move on to time `now`, and say whether there is more motion to come. */
  advance(now: number): boolean;
  /** The extent of the map; null before the first frame. */
  readonly box: Box | null;
  draw(target: CanvasRenderingContext2D, projection: Projection): void;
  /** The positions, if this side has them. Otherwise the source has to be asked. */
  readonly places: Places | null;
  dispose(): void;
}

export interface Places {
  locate(row: number): XY | null;
  nearest(at: XY, reach: number): number | null;
  /** Take rows out of the frames' hands, by one of them, until `letGo`. */
  hold(rows: number[], by: number): void;
  carry(to: XY): void;
  letGo(): void;
}

/** Something drawn over the points, on a canvas of its own, in CSS pixels. */
export type Overlay = (target: CanvasRenderingContext2D, projection: Projection) => void;
