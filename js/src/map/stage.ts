import type { Context } from "../context";
import { onResize } from "../core/dom";
import { derived, effect, onEnd, Signal } from "../core/signal";
import type { Box, XY } from "../protocol";
import { surroundings } from "./camera";
import { currentGpu } from "./gpu";
import { followInk } from "./ink";
import { Panel } from "./panel";
import { PointLayer } from "./points";
import { RasterLayer } from "./raster";

const MIDDLE: XY = [0.5, 0.5];
const LOOK_EVERY_MS = 60;
const AT_REST_AFTER_MS = 250;

/** The panels of a view. It feeds them frames, moves their cameras together, and draws them in one loop. */
export class Stage {
  readonly panels: Panel[];
  readonly following = new Signal(true);
  #scheduled = 0;
  #lookTimer = 0;
  #roamTimer = 0; // set while the user pans or zooms, when quick rasters matter more than sharp ones
  #inSight = false;

  constructor(
    private context: Context,
    container: HTMLElement,
  ) {
    const { source, lifetime } = context;
    const ink = followInk(context);
    const renderer = derived([source.paint], () => source.paint.value.renderer);
    this.panels = source.setup.panels.map(({ title }, index) => new Panel(index, title, () => this.#schedule()));

    effect([renderer], () => {
      if (renderer.value === "webgl" && !currentGpu()) source.send({ type: "no_webgl" });
      for (const panel of this.panels) {
        panel.layer?.dispose();
        panel.layer =
          renderer.value === "webgl" ? new PointLayer(context, ink) : new RasterLayer(() => panel.invalidate());
        this.#feed(panel);
      }
    });
    for (const panel of this.panels) {
      source.frames[panel.index].listen(() => this.#feed(panel));
      ink.listen(() => panel.invalidate());
      onResize(panel.element, lifetime, () => {
        panel.measure();
        this.#tellLook();
      });
    }
    source.report.listen(() => this.#schedule());
    effect([renderer, context.theme, context.highlight], () => this.#tellLook());

    const sight = new IntersectionObserver((entries) => {
      this.#inSight = entries[entries.length - 1].isIntersecting;
      this.#schedule();
    });
    sight.observe(container);
    onEnd(lifetime, () => {
      sight.disconnect();
      cancelAnimationFrame(this.#scheduled);
      clearTimeout(this.#lookTimer);
      clearTimeout(this.#roamTimer);
      for (const panel of this.panels) panel.layer?.dispose();
    });
  }

  /** Pan and zoom every panel alike. Points are shares of a panel's width and height. */
  move(from: XY, to: XY, factor: number): void {
    for (const panel of this.panels) panel.move(from, to, factor);
    this.following.value = this.panels.every((panel) => panel.camera.following);
    this.context.hover.value = null;
    clearTimeout(this.#roamTimer);
    this.#roamTimer = setTimeout(() => {
      this.#roamTimer = 0;
      this.#tellLook();
    }, AT_REST_AFTER_MS);
    this.#tellLook();
  }

  zoom(factor: number): void {
    this.move(MIDDLE, MIDDLE, factor);
  }

  /** Keep the cameras where they are, however the maps move. */
  hold(): void {
    this.zoom(1);
  }

  fit(): void {
    this.fly(this.panels.map(() => null));
  }

  /** Send each camera to a part of its map and its surroundings, or to all of it. */
  fly(boxes: (Box | null)[]): void {
    for (const panel of this.panels) {
      const [part, whole] = [boxes[panel.index], this.context.source.frames[panel.index].value?.box];
      panel.camera.fly(part && whole ? surroundings(part, whole) : null, this.context.calm ? null : panel.projection);
      panel.invalidate();
    }
    this.following.value = boxes.every((box) => box === null);
    this.#tellLook();
  }

  get #showsMotion(): boolean {
    return !this.context.calm || this.context.played.value;
  }

  #feed(panel: Panel): void {
    const frame = this.context.source.frames[panel.index].value;
    if (frame && (frame.resting || this.#showsMotion)) panel.layer?.accept(frame);
    panel.invalidate();
  }

  /** A view out of sight draws nothing and confirms nothing, so the source stops sending and the run goes flat out. */
  #schedule(): void {
    if (this.#scheduled || !this.#inSight || this.context.lifetime.aborted) return;
    this.#scheduled = requestAnimationFrame(() => {
      this.#scheduled = 0;
      const now = performance.now();
      const blank = this.panels.filter((panel) => !panel.projection);
      const moving = this.panels.map((panel) => panel.draw(now));
      if (blank.some((panel) => panel.projection && !panel.camera.following)) this.#tellLook();
      if (this.#showsMotion) this.context.source.drawn();
      if (moving.includes(true)) this.#schedule();
    });
  }

  /** A kernel needs to know what is being looked at: for its rasters, and to choose names and thumbnails. */
  #tellLook(): void {
    const { source, theme, highlight } = this.context;
    if (this.#lookTimer || (!source.live && source.paint.value.renderer === "webgl")) return;
    this.#lookTimer = setTimeout(() => {
      this.#lookTimer = 0;
      const viewports = this.panels.map((panel) => panel.viewport);
      if (viewports.some(({ width, height }) => width === 0 || height === 0)) return;
      const colors = { theme: theme.value, highlight: highlight.value };
      source.send({ type: "look", viewports, ratio: devicePixelRatio, ...colors, roaming: this.#roamTimer !== 0 });
    }, LOOK_EVERY_MS);
  }
}
