import { clamp, unpack } from "../core/numbers";
import { derived, type Readable, Signal, type Timer } from "../core/signal";
import type { DialValue, Report } from "../model/runs";
import type { PointFrame } from "../model/scene";
import type { Content, MovingFrame, StoredFrame } from "./content";

const WHOLE_MS = 6000;
/** Points glide between keyframes only if these come often enough. */
const LONGEST_GAP_MS = 300;

/** Plays a page's animation in place of a run. */
export class Player {
  readonly frames: Readable<PointFrame>[];
  readonly report: Readable<Report>;
  /** A keyframe's index; one past the last for the maps at rest. */
  #at: Signal<number>;
  #running = new Signal(false);
  #speed = new Signal<DialValue>(1);
  #timer: Timer = 0;

  constructor(private content: Content) {
    this.#at = new Signal(this.#end);
    let serial = 0;
    this.frames = content.finalFrames.map((end, panel) => {
      const moving = decodeKeyframes(content, panel);
      const stored = derived([this.#at], () => inCameraBox(moving[this.#at.value]) ?? end);
      // With reduced motion only resting frames are shown, and a keyframe that the reader stops at is one.
      return derived([stored], () => ({ ...stored.value, resting: !this.#running.value, panel, serial: serial++ }));
    });
    this.report = derived([this.#at, this.#running, this.#speed], () => ({ ...this.#report(), serial: serial++ }));
  }

  /** Run on; or, from the end, begin again. */
  play(): void {
    if (this.#end === 0) return;
    if (this.#at.value === this.#end) this.#at.value = 0;
    this.#running.value = true;
    this.#wait();
  }

  pause(): void {
    clearTimeout(this.#timer);
    this.#running.value = false;
  }

  restart(): void {
    if (this.#at.value === this.#end) this.play();
    else this.#at.value = 0;
  }

  step(keyframes: number): void {
    this.pause();
    this.#at.value = clamp(this.#at.value + keyframes, 0, this.#end);
  }

  /** Pause at the keyframe nearest to a step. */
  rewind(step: number): void {
    const steps = [
      ...this.content.keyframes.map((keyframe) => Math.max(...keyframe.steps)),
      this.content.timeline.furthest,
    ];
    const gaps = steps.map((each) => Math.abs(each - step));
    this.step(gaps.indexOf(Math.min(...gaps)) - this.#at.value);
  }

  /** Stop with the maps at rest. */
  finish(): void {
    this.step(this.#end);
  }

  setSpeed(speed: DialValue): void {
    this.#speed.value = speed;
  }

  get #end(): number {
    return this.content.keyframes.length;
  }

  #wait(): void {
    clearTimeout(this.#timer);
    const gap = Math.min(LONGEST_GAP_MS, WHOLE_MS / this.#end) / (this.#speed.value ?? Infinity);
    this.#timer = setTimeout(() => {
      if (this.#at.value + 1 >= this.#end) this.pause();
      else this.#wait();
      this.#at.value += 1;
    }, gap);
  }

  #report(): Content["report"] {
    const keyframe = this.content.keyframes[this.#at.value];
    const panels = this.content.report.panels.map((last, panel) => {
      if (!keyframe?.frames[panel]) return last;
      const [step, phase] = [keyframe.steps[panel], keyframe.phases[panel]];
      const curve = last.curve.filter(([at]) => at <= step);
      const state = { running: this.#running.value, finished: false, scores: null, repulsion: null };
      return { ...last, ...state, step, phase, curve, progress: step / last.steps };
    });
    return { ...this.content.report, panels, dials: { speed: this.#speed.value } };
  }
}

/** Add up one panel's changes. Each is folded to be positive, and all low bytes come before all high ones. */
export function decodeKeyframes({ keyframes, droppedBits }: Content, panel: number): (MovingFrame | null)[] {
  let before: Uint16Array | null = null;
  return keyframes.map(({ frames: { [panel]: frame } }) => {
    if (!frame) return null;
    const bytes = unpack(frame.data, Uint8Array);
    const coordinates = before?.slice() ?? new Uint16Array(bytes.length / 2);
    for (let i = 0; i < coordinates.length; i++) {
      const folded = bytes[i] | (bytes[coordinates.length + i] << 8);
      coordinates[i] += ((folded >> 1) ^ -(folded & 1)) << droppedBits;
    }
    before = coordinates;
    return { ...frame, data: new DataView(coordinates.buffer) };
  });
}

/** A frame in shares of its camera's box, which the view fits. Shares of exactly 0 still hide a point. */
export function inCameraBox(frame: MovingFrame | null | undefined): StoredFrame | null {
  if (!frame) return null;
  const { box, camera } = frame;
  const stored = unpack(frame.data, Uint16Array);
  const coordinates = new Float32Array(stored.length);
  for (const axis of [0, 1]) {
    const across = camera[axis + 2] - camera[axis];
    const [start, scale] = [(box[axis] - camera[axis]) / across, (box[axis + 2] - box[axis]) / across / 0xffff];
    for (let i = axis; i < coordinates.length; i += 2) coordinates[i] = stored[i] && start + scale * stored[i];
  }
  return { ...frame, box: camera, format: "float32", data: new DataView(coordinates.buffer) };
}
