import assert from "node:assert/strict";
import { test } from "node:test";
import type { Label } from "../../src/model/overlays";
import type { XY } from "../../src/model/scene";
import { Projection } from "../../src/render/geometry";
import { LabelPlacer, labelCorners, leaderPath } from "../../src/render/labels";

const SEEN = new Projection(0, 0, 1, 200, 100);

function bestCorner(radius: number, at: XY): XY {
  return labelCorners({ radius, image: null } as Label, at, [40, 10], SEEN)[0];
}

test("rectangles may touch, but not overlap or leave the panel", () => {
  const placer = new LabelPlacer(SEEN);
  const corners: XY[] = [
    [10, 10],
    [49, 19],
    [50, 10],
    [-1, 50],
    [161, 50],
    [160, 90],
  ];
  assert.deepEqual(
    corners.map((corner) => placer.claim(corner, [40, 10])),
    [true, false, true, false, false, true],
  );
});

test("a label lies on a large cluster, over a small one, and beside a point", () => {
  assert.deepEqual(bestCorner(30, [100, 50]), [80, 45]);
  assert.deepEqual(bestCorner(5, [100, 50]), [80, 32]);
  assert.deepEqual(bestCorner(0, [100, 50]), [103, 45]);
});

test("the label of a cluster at the edge is moved inside", () => {
  assert.deepEqual(bestCorner(30, [199, 1]), [160, 0]);
});

test("the name of a tiny group has a line to it, and one that lies on its group has none", () => {
  const label = { radius: 0.1, image: null, name: "tiny" } as Label;
  assert.match(leaderPath([100, 50], labelCorners(label, [100, 50], [40, 10], SEEN)[0], [40, 10]), /^M100 50L100 40/);
  assert.equal(leaderPath([100, 50], bestCorner(30, [100, 50]), [40, 10]), "");
});
