import assert from "node:assert/strict";
import { test } from "node:test";
import type { Box, PointFrame } from "../../src/model/scene";
import { Tween } from "../../src/render/tween";
import { assertClose } from "../close";

function frame(values: Uint16Array | Float32Array, box: Box = [0, 0, 10, 10]): PointFrame {
  const format = values instanceof Uint16Array ? "uint16" : "float32";
  return { serial: 0, panel: 0, resting: true, radius: 1, box, format, data: new DataView(values.buffer) };
}

test("both formats decode to map units, and an x of 0 hides a point", () => {
  for (const values of [Uint16Array.of(0xffff, 0x3333, 0, 0), Float32Array.of(1, 0.2, 0, 0)]) {
    const tween = new Tween(frame(values, [-5, 10, 5, 20]));
    assertClose(tween.locate(0), [5, 12]);
    assert.equal(tween.locate(1), null);
    assert.equal(tween.nearest([-5, 10], 1), null);
  }
});

test("nearest takes the closest point within reach", () => {
  const tween = new Tween(frame(Float32Array.of(0.1, 0.1, 0.2, 0.1, 0.9, 0.9)));
  assert.deepEqual([tween.nearest([1.6, 1], 2), tween.nearest([1.4, 1], 2), tween.nearest([5, 5], 2)], [1, 0, null]);
});

test("points glide to the next frame, and one that was hidden appears in place", (t) => {
  const clock = t.mock.method(performance, "now", () => 0);
  const tween = new Tween(frame(Float32Array.of(0.2, 0.2, 0, 0)));
  clock.mock.mockImplementation(() => 1000);
  tween.retarget(frame(Float32Array.of(0.6, 0.2, 0.5, 0.5)), true);
  assert.equal(tween.advance(1175), true);
  assertClose(tween.locate(0), [4, 2]);
  assertClose(tween.locate(1), [5, 5]);
  assert.equal(tween.advance(2000), false);
  assertClose(tween.locate(0), [6, 2]);
});

test("grabbed points keep their offsets and ignore frames until they are released", () => {
  const first = frame(Float32Array.of(0.1, 0.1, 0.2, 0.1, 0.9, 0.9));
  const tween = new Tween(first);
  tween.grab([0, 1], 0);
  tween.dragTo([5, 5]);
  tween.retarget(first, false);
  tween.advance(0);
  assertClose(
    [0, 1, 2].flatMap((row) => tween.locate(row) ?? []),
    [5, 5, 6, 5, 9, 9],
  );
  tween.release();
  tween.retarget(first, false);
  tween.advance(0);
  assertClose(tween.locate(0), [1, 1]);
});
