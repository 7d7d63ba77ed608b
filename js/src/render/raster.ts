import { unpack } from "../core/numbers";
import type { Box, Frame, RasterFrame } from "../model/scene";
import type { Projection } from "./geometry";
import type { Layer } from "./panel";

/** Shows the kernel's picture of the map. The last one moves with the camera until a sharper one arrives. */
export class RasterLayer implements Layer {
  readonly positions = null;
  #shown: { frame: RasterFrame; image: ImageBitmap } | null = null;

  constructor(private onDecoded: () => void) {}

  get box(): Box | null {
    return this.#shown?.frame.box ?? null;
  }

  async accept(frame: Frame): Promise<void> {
    if (frame.format !== "png") return;
    const image = await createImageBitmap(new Blob([unpack(frame.data, Uint8Array)], { type: "image/png" }));
    const overtaken = this.#shown !== null && this.#shown.frame.serial > frame.serial;
    if (overtaken) return image.close();
    this.#shown?.image.close();
    this.#shown = { frame, image };
    this.onDecoded();
  }

  advance(): boolean {
    return false;
  }

  draw(target: CanvasRenderingContext2D, projection: Projection): void {
    if (this.#shown) target.drawImage(this.#shown.image, ...projection.rectangle(this.#shown.frame.window));
  }

  dispose(): void {
    this.#shown?.image.close();
    this.#shown = null;
  }
}
