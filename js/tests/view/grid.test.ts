import assert from "node:assert/strict";
import { test } from "node:test";
import { gridHeadings, gridShape } from "../../src/view/grid";

test("panels fill their rows evenly", () => {
  assert.deepEqual(
    [1, 2, 3, 5, 6, 7].map((count) => gridShape(count, null, 1000).columns),
    [1, 2, 3, 3, 3, 4],
  );
  assert.equal(gridShape(6, null, 370).columns, 2);
});

test("a sweep keeps its columns where they fit, is transposed where that fits, and is otherwise wrapped", () => {
  assert.deepEqual(gridShape(6, 3, 600), { columns: 3, order: [0, 1, 2, 3, 4, 5] });
  assert.deepEqual(gridShape(6, 3, 370), { columns: 2, order: [0, 2, 4, 1, 3, 5] });
  assert.deepEqual(gridShape(4, 4, 370), { columns: 2, order: [0, 1, 2, 3] });
  assert.equal(gridShape(12, 4, 370).columns, 2);
});

test("headings turn with the grid, and a wrapped grid has none", () => {
  const titles = ["a", "b"].flatMap((row) =>
    ["1", "2", "3"].map((column): [string, string, string] => [row, column, ""]),
  );
  assert.deepEqual(gridHeadings(titles, 3, gridShape(6, 3, 600)), { columns: ["1", "2", "3"], rows: ["a", "b"] });
  assert.deepEqual(gridHeadings(titles, 3, gridShape(6, 3, 370)), { columns: ["a", "b"], rows: ["1", "2", "3"] });
  assert.equal(gridHeadings([...titles, ...titles], 4, gridShape(12, 4, 370)), null);
});
