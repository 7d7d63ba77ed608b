import assert from "node:assert/strict";
import { test } from "node:test";
import { isSelected, rowsWithBit, selectionOf } from "../src/model/selection";

test("a selection has the bytes of numpy.packbits(mask, bitorder='little')", () => {
  const rows = [0, 3, 8, 10];
  const selected = selectionOf(11, (row) => rows.includes(row));
  assert.ok(selected.bits);
  assert.deepEqual([...new Uint8Array(selected.bits.buffer)], [9, 5]);
  assert.deepEqual([selected.count, rowsWithBit(selected.bits)], [4, rows]);
  assert.deepEqual([isSelected(selected, 10), isSelected(selected, 9)], [true, false]);
});

test("an empty selection has no bits, so that nothing is dimmed", () => {
  const selected = selectionOf(11, () => false);
  assert.deepEqual(selected, { count: 0, bits: null });
  assert.equal(isSelected(selected, 0), false);
});
