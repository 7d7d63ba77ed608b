import assert from "node:assert/strict";
import { test } from "node:test";
import { formatCount, formatScore, lerp, lerpLog, unpack } from "../src/core/numbers";
import { derived, effect, onEnd, Signal } from "../src/core/signal";

test("counts are grouped by thousands, and scores have two decimals or a dash", () => {
  assert.deepEqual([0, 999, 1000, 1234567].map(formatCount), ["0", "999", "1,000", "1,234,567"]);
  assert.deepEqual([0, 0.456, 1, -0.2, null].map(formatScore), ["0.00", "0.46", "1.00", "-0.20", "–"]);
});

test("half way is the arithmetic mean for lerp, and the geometric mean for lerpLog", () => {
  assert.deepEqual([lerp(1, 100, 0.5), lerpLog(1, 100, 0.5)], [50.5, 10]);
});

test("unpack reads a buffer that is not aligned, and copies it", () => {
  const view = new DataView(new ArrayBuffer(12), 1, 8);
  view.setFloat32(0, 1.5, true);
  view.setFloat32(4, -2, true);
  const values = unpack(view, Float32Array);
  view.setFloat32(0, 0, true);
  assert.deepEqual([...values], [1.5, -2]);
});

test("a derived value notifies only when its result changes", () => {
  const count = new Signal(1);
  const odd = derived([count], () => count.value % 2 === 1);
  const seen: boolean[] = [];
  effect([odd], () => seen.push(odd.value));
  for (const value of [3, 4, 4, 6, 7]) count.value = value;
  assert.deepEqual(seen, [true, false, true]);
});

test("onEnd cleans up when the lifetime ends, and not before", () => {
  const [lifetime, calls] = [new AbortController(), [] as string[]];
  onEnd(lifetime.signal, () => calls.push("cleaned"));
  calls.push("alive");
  lifetime.abort();
  assert.deepEqual(calls, ["alive", "cleaned"]);
});
