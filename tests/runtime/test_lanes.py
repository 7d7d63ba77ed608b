import numpy as np

from tugmap.runtime import lanes
from tugmap.runtime.compiled import inline


@inline
def exp_and_log(x, exps, logs):
    for at in range(0, len(x), lanes.WIDTH):
        lanes.store(exps, at, lanes.exp(0.0 - lanes.load(x, at)))
        lanes.store(logs, at, lanes.log(lanes.load(x, at)))


@inline
def gathered(points, rows, out):
    x, y = lanes.gather_xy(points, rows, 1)
    lanes.store(out, 0, x)
    lanes.store(out, 8, y)
    return lanes.total(x * 2 + y), lanes.less_bits(x, 10.0)


def test_exp_and_log_match_numpy():
    x = np.geomspace(1e-20, 59, 4000).astype(np.float32)
    exps, logs = np.empty_like(x), np.empty_like(x)
    exp_and_log(x, exps, logs)
    np.testing.assert_allclose(exps, np.exp(-x.astype(float)), rtol=1e-5)
    np.testing.assert_allclose(logs, np.log(x.astype(float)), rtol=1e-6, atol=1e-6)


def test_gather_keeps_the_order_of_rows():
    points = np.arange(40, dtype=np.float32).reshape(20, 2)
    rows = np.array([0, 19, 3, 7, 1, 1, 12, 4, 9], np.uint32)
    out = np.empty((2, 8), np.float32)
    total, bits = gathered(points, rows, out)
    expected = points[rows[1:]]
    np.testing.assert_array_equal(out.T, expected)
    assert total == (expected @ [2, 1]).sum()
    assert bits == sum(1 << i for i in range(8) if expected[i, 0] < 10)
