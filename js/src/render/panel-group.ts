import { onResize } from "../core/dom";
import { derived, effect, onEnd, Signal, type Timer } from "../core/signal";
import type { Context } from "../model/context";
import type { Box, XY } from "../model/scene";
import { followPointColors } from "./colors";
import { withMargin } from "./geometry";
import { currentGpu } from "./gpu";
import { Panel } from "./panel";
import { PointLayer } from "./points";
import { RasterLayer } from "./raster";

const MIDDLE: XY = [0.5, 0.5];
const VIEWPORT_EVERY_MS = 60;
const AT_REST_AFTER_MS = 250;

/** The panels of a view. It feeds them frames, moves their cameras together, and draws them in one loop. */
export class PanelGroup {
  readonly panels: Panel[];
  readonly following = new Signal(true);
  #scheduled = 0;
  #viewportTimer: Timer = 0;
  #interactionTimer: Timer = 0; // set while the user pans or zooms, when quick rasters matter more than sharp ones
  #visible = false;

  constructor(
    private context: Context,
    container: HTMLElement,
  ) {
    const { source, lifetime } = context;
    const pointColors = followPointColors(context);
    const renderer = derived([source.encoding], () => source.encoding.value.renderer);
    this.panels = source.report.value.panels.map(({ title }, index) => new Panel(index, title, () => this.#schedule()));

    effect([renderer], () => {
      if (renderer.value === "webgl" && !currentGpu()) source.send({ type: "no_webgl" });
      for (const panel of this.panels) {
        panel.layer?.dispose();
        panel.layer =
          renderer.value === "webgl" ? new PointLayer(context, pointColors) : new RasterLayer(() => panel.invalidate());
        this.#showFrame(panel);
      }
    });
    for (const panel of this.panels) {
      source.frames[panel.index].listen(() => this.#showFrame(panel));
      pointColors.listen(() => panel.invalidate());
      onResize(panel.element, lifetime, () => {
        panel.measure();
        this.#sendViewports();
      });
    }
    for (const [index, window] of source.opening?.windows.entries() ?? []) this.panels[index].camera.fly(window, null);
    this.following.value = this.panels.every((panel) => panel.camera.following);
    source.report.listen(() => this.#schedule());
    effect([renderer, context.theme, context.highlight], () => this.#sendViewports());

    const visibility = new IntersectionObserver((entries) => {
      this.#visible = entries[entries.length - 1].isIntersecting;
      this.#schedule();
    });
    visibility.observe(container);
    onEnd(lifetime, () => {
      visibility.disconnect();
      cancelAnimationFrame(this.#scheduled);
      clearTimeout(this.#viewportTimer);
      clearTimeout(this.#interactionTimer);
      for (const panel of this.panels) panel.layer?.dispose();
    });
  }

  /** Pan and zoom every panel alike. Points are shares of a panel's width and height. */
  move(from: XY, to: XY, factor: number): void {
    for (const panel of this.panels) panel.move(from, to, factor);
    this.following.value = this.panels.every((panel) => panel.camera.following);
    this.context.hover.value = null;
    clearTimeout(this.#interactionTimer);
    this.#interactionTimer = setTimeout(() => {
      this.#interactionTimer = 0;
      this.#sendViewports();
    }, AT_REST_AFTER_MS);
    this.#sendViewports();
  }

  zoom(factor: number): void {
    this.move(MIDDLE, MIDDLE, factor);
  }

  /** Keep the cameras where they are, however the maps move. */
  stopFollowing(): void {
    this.zoom(1);
  }

  fit(): void {
    this.fly(this.panels.map(() => null));
  }

  /** Send each camera to a part of its map and its surroundings, or to all of it. */
  fly(boxes: (Box | null)[]): void {
    for (const panel of this.panels) {
      const [part, whole] = [boxes[panel.index], this.context.source.frames[panel.index].value?.box];
      panel.camera.fly(
        part && whole ? withMargin(part, whole) : null,
        this.context.reducedMotion ? null : panel.projection,
      );
      panel.invalidate();
    }
    this.following.value = boxes.every((box) => box === null);
    this.#sendViewports();
  }

  get #animates(): boolean {
    return !this.context.reducedMotion || this.context.played.value;
  }

  #showFrame(panel: Panel): void {
    const frame = this.context.source.frames[panel.index].value;
    if (frame && (frame.resting || this.#animates)) panel.layer?.accept(frame);
    panel.invalidate();
  }

  /** A view out of sight draws nothing and confirms nothing, so the source stops sending and the run goes flat out. */
  #schedule(): void {
    if (this.#scheduled || !this.#visible || this.context.lifetime.aborted) return;
    this.#scheduled = requestAnimationFrame(() => {
      this.#scheduled = 0;
      const now = performance.now();
      const blank = this.panels.filter((panel) => !panel.projection);
      const moving = this.panels.map((panel) => panel.draw(now));
      if (blank.some((panel) => panel.projection && !panel.camera.following)) this.#sendViewports();
      if (this.#animates) this.context.source.drawn();
      if (moving.includes(true)) this.#schedule();
    });
  }

  /** A kernel needs to know what is being looked at: for its rasters, and to choose names and thumbnails. */
  #sendViewports(): void {
    const { source, theme, highlight } = this.context;
    if (this.#viewportTimer || (!source.live && source.encoding.value.renderer === "webgl")) return;
    this.#viewportTimer = setTimeout(() => {
      this.#viewportTimer = 0;
      const viewports = this.panels.map((panel) => panel.viewport);
      if (viewports.some(({ width, height }) => width === 0 || height === 0)) return;
      const colors = { theme: theme.value, highlight: highlight.value };
      source.send({
        type: "viewport",
        panels: viewports,
        ratio: devicePixelRatio,
        ...colors,
        navigating: this.#interactionTimer !== 0,
      });
    }, VIEWPORT_EVERY_MS);
  }
}
