import assert from "node:assert/strict";
import { test } from "node:test";
import type { XY } from "../../src/model/scene";
import { Camera } from "../../src/render/camera";
import { boxOf, inRectangle, Projection, pinch, withMargin } from "../../src/render/geometry";
import { assertClose } from "../close";

const HOME = Projection.fitting([0, 0, 10, 5], 400, 400);

test("a fitted map has equal scales, lies in the middle, and has y upwards", () => {
  assertClose(HOME.toScreen([0, 0]), [0, 300]);
  assertClose(HOME.toScreen([10, 5]), [400, 100]);
  assertClose(HOME.toMap([100, 200]), [2.5, 2.5]);
  assertClose(HOME.window, [0, -2.5, 10, 7.5]);
  assertClose(HOME.rectangle([0, 0, 10, 5]), [0, 100, 400, 200]);
});

test("a zoom keeps the place under the pointer, and a pan carries it along", () => {
  const camera = new Camera();
  const place = HOME.toMap([50, 120]);
  camera.move(HOME, [50, 120], [50, 120], 3);
  assertClose(camera.destination(HOME).toScreen(place), [50, 120]);
  camera.move(HOME, [50, 120], [300, 20], 1);
  assertClose(camera.destination(HOME).toScreen(place), [300, 20]);
  assert.deepEqual([camera.destination(HOME).scale, camera.following], [120, false]);
});

test("zooming stops at its limits, which never push the camera", () => {
  const camera = new Camera();
  camera.move(HOME, [0, 0], [0, 0], 1e-9);
  assert.equal(camera.destination(HOME).scale, HOME.scale / 20);
  camera.move(HOME, [0, 0], [0, 0], 1e9);
  assert.equal(camera.destination(HOME).scale, HOME.scale * 5000);
  const grown = Projection.fitting([0, 0, 1000, 500], 400, 400);
  camera.move(grown, [0, 0], [10, 0], 1);
  assert.equal(camera.destination(grown).scale, HOME.scale * 5000);
});

test("the camera eases to a box, and follows the map again when sent home", (t) => {
  t.mock.method(performance, "now", () => 1000);
  const camera = new Camera();
  camera.fly([2, 2, 3, 3], HOME);
  assertClose(camera.project(HOME, 1000).window, HOME.window);
  const { scale } = camera.project(HOME, 1100);
  assert.ok(scale > HOME.scale && scale < 400 && camera.easing);
  assertClose(camera.project(HOME, 2000).window, [2, 2, 3, 3]);
  assert.equal(camera.easing, false);
  camera.fly(null, null);
  assert.equal(camera.following, true);
  assertClose(camera.project(HOME, 2000).window, HOME.window);
});

test("one point is shown with a fifth of the map around it, and a large part with a margin", () => {
  assertClose(withMargin(boxOf([[5, 5]]), [0, 0, 100, 50]), [-5, -5, 15, 15]);
  assertClose(withMargin([0, 0, 50, 50], [0, 0, 100, 50]), [-5, -5, 55, 55]);
});

test("a pinch keeps the map under both fingers", () => {
  const before: XY[] = [
    [100, 100],
    [130, 140],
  ];
  const after: XY[] = [
    [50, 60],
    [125, 160],
  ];
  const [camera, { from, to, factor }] = [new Camera(), pinch(before, after)];
  camera.move(HOME, from, to, factor);
  assertClose(
    before.flatMap((finger) => camera.destination(HOME).toScreen(HOME.toMap(finger))),
    after.flat(),
  );
});

test("fingers that start on one pixel zoom by a finite factor", () => {
  assert.equal(
    pinch(
      [
        [5, 5],
        [5, 5],
      ],
      [
        [5, 5],
        [5, 9],
      ],
    ).factor,
    4,
  );
});

test("a pixel belongs to only one of two rectangles that touch", () => {
  assert.deepEqual(
    [0, 32].map((left) => inRectangle([32, 5], [left, 0], [32, 32])),
    [false, true],
  );
});
