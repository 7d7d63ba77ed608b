"""Each force against finite differences of its loss, or against the published update written out in NumPy."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from tugmap.forces.attraction import Attraction, PairForce
from tugmap.forces.context import StepContext
from tugmap.forces.edges import Edges
from tugmap.forces.repulsion import Repulsion
from tugmap.forces.sampled import FuzzyAttraction, SampledRepulsion, kernel_shape
from tugmap.forces.springs import Springs, Stiffness, padded
from tugmap.forces.tether import Tether
from tugmap.graph.ordering import local_order
from tugmap.runtime.job import Job


def setup(n, spread=2.0):
    random = np.random.default_rng(0)
    graph = sparse.random_array((n, n), density=6 / n, rng=random, dtype=np.float32)
    graph = sparse.csr_array(sparse.triu(graph, 1) + sparse.triu(graph, 1).T)
    order = local_order(graph)
    y = (spread * random.normal(size=(n, 2))).astype(np.float32)
    return Edges.of(graph, order, Job()), graph.toarray()[np.ix_(order, order)].astype(float), y


def total(forces, y, step=0, **dials):
    context = StepContext(y, step, {"refresh": 1, "seed": 0, **dials}, {}, np.empty(0, int), Job())
    out = np.zeros_like(y)
    for force in forces:
        term = force(context)
        for rows in (range(16), range(16, len(y))):
            term(rows, out)
    return out


def descent(loss, y, rows):
    out, y = np.zeros((len(rows), 2)), y.astype(float)
    for at, row in enumerate(rows):
        for axis in range(2):
            nudge = np.zeros_like(y)
            nudge[row, axis] = 1e-5
            out[at, axis] = (loss(y - nudge) - loss(y + nudge)) / 2e-5
    return out


def assert_near(found, expected, tolerance):
    assert np.linalg.norm(found - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(("n", "tolerance"), [(45, 1e-4), (1300, 0.01)])
@pytest.mark.parametrize(("dof", "rho"), [(0.2, 1), (1, 1), (1, 12), (5, 0.5), (np.inf, 4)])
def test_tsne_force_is_the_gradient_of_its_loss(n, tolerance, dof, rho):
    edges, weights, y = setup(n)

    def loss(y):
        d2 = cdist(y, y, "sqeuclidean")
        log_w = -d2 if dof == np.inf else -dof * np.log1p(d2 / dof)
        return -rho * (weights * log_w).sum() / weights.sum() + np.log(np.exp(log_w).sum() - n)

    rows = [0, 17, n - 1]
    found = total([Attraction(edges, n / weights.sum()), Repulsion()], y, dof=dof, exaggeration=rho)
    assert_near(found[rows] * 4 / n, descent(loss, y, rows), tolerance)


@pytest.mark.parametrize(("knee", "weight"), [(10, 2.0), (1, -1.0)])
def test_pacmap_pairs(knee, weight):
    edges, weights, y = setup(45)

    def loss(y):
        t = 1 + cdist(y, y, "sqeuclidean")
        return weight * (weights * t / (knee + t)).sum() / 2

    assert_near(total([PairForce(edges, knee, "w")], y, w=weight), descent(loss, y, range(45)), 1e-4)


def test_umap_kernel_has_the_published_shape():
    assert kernel_shape(0.1) == pytest.approx((1.577, 0.895), abs=1e-3)


def test_umap_attraction():
    edges, weights, y = setup(45)
    a, b = kernel_shape(0.3)
    expected = descent(lambda y: (weights * np.log1p(a * cdist(y, y, "sqeuclidean") ** b)).sum(), y, range(45))
    assert_near(total([FuzzyAttraction(edges)], y, min_dist=0.3), expected, 1e-4)


def test_negative_samples_average_to_umaps_expected_repulsion():
    edges, weights, y = setup(45)
    a, b = kernel_shape(0.1)
    gaps, d2 = y[:, None] - y, cdist(y, y, "sqeuclidean")[:, :, None]
    pushes = np.clip(2 * b * gaps / ((0.001 + d2) * (1 + a * d2**b)), -4, 4)
    expected = 1000 * weights.sum(axis=1)[:, None] * pushes.mean(axis=1)
    force = SampledRepulsion.of(edges.degrees, 0)
    found = np.mean([total([force], y, step, min_dist=0.1, negative_samples=1000) for step in range(200)], axis=0)
    assert_near(found, expected, 0.03)


def test_forceatlas2_repulsion():
    y, masses = setup(45, spread=100)[2], np.arange(1, 46, dtype=np.float32)
    gaps = y[:, None] - y
    expected = (
        2 * masses[:, None] * (masses[:, None] * gaps / ((gaps**2).sum(axis=2, keepdims=True) + 0.01)).sum(axis=1)
    )
    assert_near(total([Repulsion(masses)], y), expected, 1e-4)


@pytest.mark.parametrize("curve", [Stiffness(), Stiffness(3, 1.5), Stiffness(3, 1.5, of_smaller=True)])
def test_springs(curve):
    y, x = setup(45)[2], np.random.default_rng(1).normal(size=(45, 5))
    lengths, d = cdist(x, x), cdist(y, y)
    k = stats.norm.sf(np.minimum(lengths, d) if curve.of_smaller else lengths, 3, 1.5) if curve.width else 1 + 0 * d
    np.fill_diagonal(k, 0)
    expected = ((k * (d - lengths) / (d + np.eye(45)))[:, :, None] * (y - y[:, None])).sum(axis=1) / k.sum(axis=1)[
        :, None
    ]
    assert_near(total([Springs(padded(lengths.astype(np.float32)))], y, curve=curve, sprung=45), expected, 2e-3)


def test_the_tether_ignores_rotation_reflection_and_scale():
    y = setup(45)[2]
    y -= y.mean(axis=0)
    turned = (y @ np.array([[0.6, 0.8], [0.8, -0.6]]) / np.sqrt((y**2).sum(axis=1).mean())).astype(np.float32)
    assert np.abs(total([Tether(lambda job: (turned, 1.0))], y, pull=1.0, own=0.5)).max() < 1e-4


def test_the_tether_moves_a_cluster_without_squeezing_it():
    places = np.repeat(np.float32([[-0.8, 0.6], [0.8, -0.6]]), 20, axis=0)
    offsets = np.random.default_rng(0).normal(size=(20, 2)).astype(np.float32)
    y = 9 * places + np.tile(offsets - offsets.mean(axis=0), (2, 1))
    pulls = places * np.sqrt((y**2).sum(axis=1).mean()) - y
    means = np.repeat(pulls.reshape(2, 20, 2).mean(axis=1), 20, axis=0)
    for own in (0, 0.25, 1):
        found = total([Tether(lambda job: (places, 1.0))], y, pull=0.5, own=own)
        assert_near(found, 0.5 * (own * pulls + (1 - own) * means), 1e-4)
