import assert from "node:assert/strict";
import { test } from "node:test";
import type { Content, MovingFrame } from "../../src/export/content";
import { decodeKeyframes, inCameraBox, Player } from "../../src/export/player";
import { assertClose } from "../close";

function frame(data: Uint8Array | Uint16Array): MovingFrame {
  const box: MovingFrame["box"] = [0, 0, 10, 10];
  return { format: "uint16", resting: false, radius: 1, box, camera: box, data: new DataView(data.buffer) };
}

/** One point, whose changes are (300, 1), (-1, 2) and (0, -3). Zigzag makes them (600, 2), (1, 4) and (0, 5). */
function animation(): Content {
  const changes = [Uint8Array.of(88, 2, 2, 0), Uint8Array.of(1, 4, 0, 0), Uint8Array.of(0, 5, 0, 0)];
  return {
    droppedBits: 6,
    keyframes: changes.map((bytes, index) => ({ frames: [frame(bytes)], steps: [10 * index], phases: ["early"] })),
    finalFrames: [frame(Uint16Array.of(1, 1))],
    timeline: { furthest: 30 },
    report: { panels: [{ step: 30, steps: 30, running: false, curve: [] }] },
  } as unknown as Content;
}

test("keyframes are the sums of their changes", () => {
  const decoded = decodeKeyframes(animation(), 0).map((each) => [...new Uint16Array(each?.data.buffer as ArrayBuffer)]);
  assert.deepEqual(decoded, [
    [300 * 64, 64],
    [299 * 64, 3 * 64],
    [299 * 64, 0],
  ]);
});

test("a frame keeps its places in its camera's box, and its hidden points hidden", () => {
  const seen = inCameraBox({ ...frame(Uint16Array.of(0xffff, 0x3333, 0, 0)), camera: [1, 0, 4, 4] });
  assertClose(new Float32Array(seen?.data.buffer as ArrayBuffer), [3, 0.5, 0, 0]);
});

test("the player runs to the end and stops, and rewinds to the nearest keyframe", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const player = new Player(animation());
  const seen: [number, boolean][] = [];
  const note = () => seen.push([player.report.value.panels[0].step, player.report.value.panels[0].running]);
  player.play();
  for (let tick = 0; tick < 5; tick++) {
    note();
    t.mock.timers.tick(300);
  }
  player.rewind(13);
  note();
  assert.deepEqual(seen, [
    [0, true],
    [10, true],
    [20, true],
    [30, false],
    [30, false],
    [10, false],
  ]);
});
