import assert from "node:assert/strict";
import { test } from "node:test";
import type { DialSpec } from "../../src/model/runs";
import { axis } from "../../src/view/charts";
import { positionOf, valueAt, widthFor } from "../../src/view/controls/dial";
import { assertClose } from "../close";

const LINEAR: DialSpec = {
  name: "x",
  label: "x",
  help: "",
  low: 0,
  high: 10,
  log: false,
  whole: false,
  endless: null,
  marks: [],
};
const LOG = { ...LINEAR, low: 1, high: 100, log: true };
const ENDLESS = { ...LOG, endless: "SNE" };

test("the middle of a dial is the mean of its ends, geometric on a log scale", () => {
  assert.deepEqual([valueAt(LINEAR, 0.5), valueAt(LOG, 0.5)], [5, 10]);
});

test("a value of two digits comes back from its position", () => {
  for (const spec of [LOG, ENDLESS]) {
    for (const value of [1, 1.5, 4, 12, 99, 100]) assert.equal(valueAt(spec, positionOf(spec, value)), value);
  }
});

test("only an endless dial ends at infinity, and values past the ends stay on the dial", () => {
  assert.deepEqual([valueAt(ENDLESS, 1), valueAt(ENDLESS, 0.95), valueAt(LOG, 1)], [null, 100, 100]);
  assert.deepEqual([positionOf(ENDLESS, null), positionOf(LOG, 1e6), positionOf(LOG, 0)], [1, 1, 0]);
});

test("a dial of whole numbers rounds to them", () => {
  assert.equal(valueAt({ ...LINEAR, high: 1000, whole: true }, 0.1234), 123);
});

test("a dial is wider when its marks are closer", () => {
  const marked = (second: number) =>
    widthFor({
      ...LINEAR,
      marks: [
        [4, "first"],
        [second, "second"],
      ],
    });
  assert.ok(marked(5) > marked(7) && marked(7) > widthFor(LINEAR));
});

test("a chart's axis runs between round numbers that hold all scores", () => {
  const { place, ticks } = axis([0.34, 0.55], 0, 90);
  assert.deepEqual(
    ticks.map(([, text]) => text),
    ["0.3", "0.4", "0.5", "0.6"],
  );
  assertClose([place(0.3), place(0.45), place(0.6)], [0, 45, 90]);
  assert.deepEqual(
    axis([0, 1], 0, 90).ticks.map(([, text]) => text),
    ["0.0", "0.5", "1.0"],
  );
});
