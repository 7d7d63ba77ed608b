import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tugmap.forces.field import potential
from tugmap.forces.field.kernels import Kernel
from tugmap.forces.field.potential import EXACT_UP_TO, Potential
from tugmap.runtime.job import Job

DOFS = [0.2, 0.5, 1, 3, 100, np.inf]


def exact(targets, sources, masses, dof, same):
    r2 = cdist(targets, sources, "sqeuclidean")
    if dof == 0:
        w, push = 0 * r2, 1 / (r2 + 0.01)
    else:
        w = np.exp(-r2) if dof == np.inf else (1 + r2 / dof) ** -dof
        push = w / (1 + r2 / dof)
    if same:
        np.fill_diagonal(w, 0)
        np.fill_diagonal(push, 0)
    push *= masses
    return w @ masses, push.sum(axis=1)[:, None] * targets - push @ sources.astype(float)


def clusters(n, seed=0):
    random = np.random.default_rng(seed)
    y = random.normal(size=(12, 2))[random.integers(12, size=n)] + 0.2 * random.normal(size=(n, 2))
    return y / y.std(axis=0)


def crowded(n):
    y = 30 * clusters(n)
    y[: n // 2] = y[0] + 0.05 * np.random.default_rng(1).normal(size=(n // 2, 2))
    return y


def with_outlier(n):
    y = 10 * clusters(n)
    y[0] = -1e6, 3e5
    return y


MAPS = {
    **{f"sd {sd:g}": lambda n, sd=sd: sd * clusters(n) for sd in (1e-6, 1e-4, 0.3, 2, 4, 6, 12, 50)},
    "lopsided": lambda n: clusters(n) * [100, 0.5],
    "tiny and lopsided": lambda n: clusters(n) * [1e-4, 1e-6],
    "crowded": crowded,
    "outlier": with_outlier,
}


def errors(y, dof, masses=None):
    y = y.astype(np.float32)
    masses = np.ones(len(y), np.float32) if masses is None else masses
    found = Potential(Kernel(dof), y, masses).read(Job())
    phi, force = exact(y, y, masses, dof, same=True)
    return np.linalg.norm(found[:, 1:] - force) / np.linalg.norm(force), abs(
        found[:, 0].sum(dtype=float) / (phi.sum() or 1) - 1
    )


@pytest.mark.parametrize("dof", DOFS)
@pytest.mark.parametrize("name", MAPS)
def test_mesh_matches_exact_sums(name, dof):
    force_error, z_error = errors(MAPS[name](2500), dof)
    assert force_error < 0.01
    assert z_error < 0.005


@pytest.mark.parametrize("dof", DOFS)
@pytest.mark.parametrize("n", [2, 9, EXACT_UP_TO])
def test_small_maps_are_summed_exactly(n, dof):
    assert max(errors(clusters(n + 5)[:n], dof)) < 1e-4


@pytest.mark.parametrize("spread", [1, 1e4])
def test_logarithmic_kernel_with_masses(spread):
    masses = np.random.default_rng(0).integers(1, 30, 2500).astype(np.float32)
    assert errors(spread * clusters(2500), 0, masses)[0] < 0.01


@pytest.mark.parametrize("name", ["sd 2", "sd 50", "crowded"])
def test_targets_apart_from_sources(name):
    y = MAPS[name](3000).astype(np.float32)
    sources, targets, masses = y[np.arange(3000) % 10 > 0], y[::10].copy(), np.ones(2700, np.float32)
    found = Potential(Kernel(1), sources, masses, box=potential.bounds(y)).read(Job(), targets)
    phi, force = exact(targets, sources, masses, 1, same=False)
    assert np.linalg.norm(found[:, 1:] - force) < 0.02 * np.linalg.norm(force)
    np.testing.assert_allclose(found[:, 0], phi, rtol=0.02)


@pytest.mark.parametrize("name", ["crowded", "outlier"])
def test_crowds_are_not_summed_pair_by_pair(name, monkeypatch):
    pairs = []

    def count(kernel, radius, sources, targets, skipped, places, out):
        if places.start == 0:
            counts = sources.counts.ravel().astype(float)
            pairs.append((counts**2)[~skipped[:-1]].sum())

    monkeypatch.setattr(potential, "sum_near", count)
    n = 40_000
    Potential(Kernel(1), MAPS[name](n).astype(np.float32), np.ones(n, np.float32)).read(Job())
    assert 0 < sum(pairs) < 200 * n


def test_threads_change_no_bit_of_a_large_mesh():
    y, masses = (200 * clusters(500_000)).astype(np.float32), np.ones(500_000, np.float32)
    one, three = (Potential(Kernel(1), y, masses).read(Job(threads)) for threads in (1, 3))
    np.testing.assert_array_equal(one, three)
