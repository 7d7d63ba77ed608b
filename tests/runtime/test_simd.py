import numpy as np
import pytest

from tugmap.runtime import numerics, simd
from tugmap.runtime.compiled import kernel


@kernel
def exp_and_power(x, exponent, exps, raised):
    for at in range(0, len(x), simd.WIDTH):
        simd.store(exps, at, numerics.exp(0.0 - simd.load(x, at)))
        simd.store(raised, at, numerics.power(simd.load(x, at), exponent))


@kernel
def gathered(points, rows, out):
    x, y = simd.gather_xy(points, rows, 1)
    simd.store(out, 0, x)
    simd.store(out, 8, y)
    return simd.total(x * 2 + y), simd.less_bits(x, 10.0)


@pytest.mark.parametrize("exponent", [-1.2, -0.5, 0.9])
def test_powers_match_numpy(exponent):
    x = np.geomspace(1e-20, 59, 4000).astype(np.float32)
    exps, raised = np.empty_like(x), np.empty_like(x)
    exp_and_power(x, exponent, exps, raised)
    np.testing.assert_allclose(exps, np.exp(-x.astype(float)), rtol=1e-5)
    np.testing.assert_allclose(raised, x.astype(float) ** exponent, rtol=2e-5)


def test_gather_keeps_the_order_of_rows():
    points = np.arange(40, dtype=np.float32).reshape(20, 2)
    rows = np.array([0, 19, 3, 7, 1, 1, 12, 4, 9], np.uint32)
    out = np.empty((2, 8), np.float32)
    total, bits = gathered(points, rows, out)
    expected = points[rows[1:]]
    np.testing.assert_array_equal(out.T, expected)
    assert total == (expected @ [2, 1]).sum()
    assert bits == sum(1 << i for i in range(8) if expected[i, 0] < 10)


@kernel
def dots(unsigned, signed, out):
    halves = simd.add_byte_products(simd.splat(0.0), simd.load(unsigned, 0), simd.load(signed, 0))
    simd.store(out, 0, simd.sum_halves(halves))


def test_byte_products_match_numpy():
    random = np.random.default_rng(0)
    unsigned, signed = random.integers(0, 181, (8, 4), np.uint8), random.integers(-45, 46, (8, 4), np.int8)
    out = np.empty(8, np.float32)
    dots(unsigned.view(np.float32), signed.view(np.float32), out)
    np.testing.assert_allclose(out / 65536, (unsigned.astype(int) * signed).sum(axis=1) + 0.5, atol=0.51)
