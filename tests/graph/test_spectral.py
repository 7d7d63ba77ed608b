from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh, subspace_angles
from sklearn.manifold import spectral_embedding

import tugmap as tm
from tugmap.graph.affinities import Affinity
from tugmap.graph.cache import DatasetCache
from tugmap.graph.spectral import eigensolver
from tugmap.graph.spectral.layout import spectral_layout
from tugmap.graph.spectral.multigrid import DENSE_UP_TO
from tugmap.runtime.job import Cancelled, Job, serial_blas

JOB = Job(2)
pytestmark = pytest.mark.filterwarnings("error:The eigenvectors did not settle")


def cloud(n, seed=0):
    return np.random.default_rng(seed).random((n, 3)) * [3.3, 2, 1.2]


def knn(X, **options):
    return DatasetCache.of(X).graph(JOB, Affinity.of({"affinity": "uniform", **options}))


def path(n):
    return sparse.diags_array([np.ones(n - 1, np.float32)] * 2, offsets=[-1, 1], format="csr")


def network(graph):
    return nx.to_scipy_sparse_array(graph, dtype=np.float32, format="csr")


def rayleigh(graph, vectors):
    edges, f = sparse.triu(graph, 1).tocoo(), vectors.astype(float)
    return edges.data @ (f[edges.row] - f[edges.col]) ** 2 / (graph.sum(axis=1) @ f**2)


def dense_solution(graph):
    weights = graph.toarray().astype(float)
    degrees = np.diag(weights.sum(axis=1))
    with serial_blas():
        values, vectors = eigh(degrees - weights, degrees)
    return values[1:], vectors[:, 1:]


def likeness(a, b):
    return np.abs(np.diag(np.corrcoef(a.T, b.T), a.shape[1]))


def assert_apart(layout, piece):
    low = np.array([layout[piece == p].min(axis=0) for p in np.unique(piece)])
    high = np.array([layout[piece == p].max(axis=0) for p in np.unique(piece)])
    touching = ((low[:, None] <= high) & (low <= high[:, None])).all(axis=2)
    assert touching.sum() == len(low)


@pytest.mark.parametrize("perplexity", [None, 10])
@pytest.mark.parametrize(
    ("n", "dims"), [(DENSE_UP_TO, 3), (DENSE_UP_TO + 1, 3), (900, 1), (900, 12), (500, 45), (300, 200)]
)
def test_eigenvectors_are_those_of_a_dense_solver(n, dims, perplexity):
    graph = knn(cloud(n), perplexity=perplexity)
    layout, (values, vectors) = spectral_layout(graph, dims, JOB), dense_solution(graph)
    assert layout.dtype == np.float32
    np.testing.assert_allclose(rayleigh(graph, layout), values[:dims], rtol=1e-5)
    assert likeness(layout, vectors[:, :dims])[:45].min() > 0.9999  # later eigenvalues repeat
    assert (layout.max(axis=0) >= -layout.min(axis=0)).all()


AWKWARD = {
    "star": lambda: nx.star_graph(400),
    "complete": lambda: nx.complete_graph(200),
    "bipartite": lambda: nx.complete_bipartite_graph(100, 150),
    "barbell": lambda: nx.barbell_graph(100, 200),
    "tree": lambda: nx.balanced_tree(3, 5),
    "lattice": lambda: nx.grid_2d_graph(25, 25),
    "hubs": lambda: nx.barabasi_albert_graph(800, 2, seed=0),
    "expander": lambda: nx.random_regular_graph(6, 800, seed=0),
}


@pytest.mark.parametrize("make", AWKWARD.values(), ids=AWKWARD)
def test_awkward_graphs_and_repeated_eigenvalues(make):
    graph = network(make())
    layout = spectral_layout(graph, 4, JOB).astype(float)
    np.testing.assert_allclose(rayleigh(graph, layout), dense_solution(graph)[0][:4], rtol=1e-4)
    shares = graph.sum(axis=1) / graph.sum()
    np.testing.assert_allclose(layout.T * shares @ layout, np.eye(4), atol=1e-4)
    np.testing.assert_allclose(shares @ layout, 0, atol=1e-4)


def bridged(count, n, weight):
    graph = sparse.block_diag([knn(cloud(n, seed)) for seed in range(count)], format="lil")
    for first in range(n, count * n, n):
        graph[first - 1, first] = graph[first, first - 1] = weight
    return sparse.csr_array(graph)


@pytest.mark.parametrize("weight", [1e-3, 1e-6])
@pytest.mark.parametrize(("count", "n"), [(2, 50), (2, 500), (3, 300), (4, 200), (40, 20)])
def test_clouds_joined_by_weak_bridges(count, n, weight):
    graph = bridged(count, n, weight)
    values = rayleigh(graph, spectral_layout(graph, 3, JOB))
    np.testing.assert_allclose(values, dense_solution(graph)[0][:3], rtol=1e-4, atol=1e-13)


def test_a_bridge_below_round_off_is_no_bridge():
    np.testing.assert_array_equal(*(spectral_layout(bridged(2, 200, weight), 2, JOB) for weight in (1e-20, 0)))


def test_public_eigenmaps_are_scikit_learns():
    X = cloud(3000)
    theirs = spectral_embedding(
        sparse.csr_matrix(knn(X, affinity="ranked"), dtype=float), n_components=4, random_state=0
    )
    assert likeness(tm.eigenmaps(X, 4), theirs).min() > 0.9999


def test_a_long_chain_takes_few_iterations(monkeypatch):
    monkeypatch.setattr(eigensolver, "_MOST_ITERATIONS", 20)
    n = 60_000
    cosines = np.cos(np.pi * np.outer(np.linspace(0, 1, n), [1, 2, 3]))
    assert likeness(spectral_layout(path(n), 3, JOB), cosines).min() > 0.99999


def test_a_circle_is_round():
    angles = np.random.default_rng(0).permutation(np.linspace(0, 2 * np.pi, 5000, endpoint=False))
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    layout = tm.eigenmaps(circle)
    assert subspace_angles(layout, circle).max() < 1e-3
    np.testing.assert_allclose(np.linalg.norm(layout, axis=1), np.sqrt(2), rtol=2e-3)


def test_threads_change_nothing_and_rough_is_near(monkeypatch):
    graph = knn(cloud(20_000))
    exact = spectral_layout(graph, 2, Job(1))
    np.testing.assert_array_equal(exact, spectral_layout(graph, 2, Job(3)))
    monkeypatch.setattr(eigensolver, "_MOST_ITERATIONS", 2)
    assert likeness(spectral_layout(graph, 2, JOB, rough=True), exact).min() > 0.95
    with pytest.warns(UserWarning, match="did not settle"):
        spectral_layout(graph, 2, JOB)


def test_it_can_be_cancelled_midway():
    job = Job(1, on_progress=lambda: setattr(job, "cancelled", True))
    with pytest.raises(Cancelled):
        spectral_layout(path(5000), 2, job)


def test_pieces_keep_their_shapes_and_the_order_of_their_means():
    parts = [cloud(400), cloud(60, 1), cloud(900, 2)]
    X = np.vstack([part + np.array([shift, 0, 0]) for part, shift in zip(parts, [0, 1e3, 2e3], strict=True)])
    layout, piece = tm.eigenmaps(X, 4), np.repeat(range(3), [400, 60, 900])
    for columns in combinations(range(4), 2):
        if sum(columns) % 2:
            assert_apart(layout[:, columns], piece)
    assert np.argsort([layout[piece == p, 0].mean() for p in range(3)])[1] == 1
    for p, part in enumerate(parts):
        assert likeness(layout[piece == p], tm.eigenmaps(part, 4)).min() > 0.999
        assert np.ptp(layout[piece == p], axis=0).min() > 0.05 * np.ptp(layout)


@pytest.mark.parametrize("guide", [None, "random", "alike", "line"])
def test_thousands_of_tiny_pieces_and_isolated_nodes(guide):
    random = np.random.default_rng(0)
    sizes = np.array([3000, *random.integers(1, 6, 2000)])
    piece = np.repeat(np.arange(len(sizes)), sizes)
    n = len(piece)
    same = (piece[1:] == piece[:-1]).astype(np.float32)
    graph = sparse.diags_array([same, same], offsets=[-1, 1], format="csr") + sparse.eye_array(n, format="csr")
    guides = {"random": random.normal(size=(n, 2)), "alike": np.ones((n, 2)), "line": np.outer(piece, [1.0, 0])}
    layout = spectral_layout(graph, 2, JOB, guide=guides.get(guide))
    assert_apart(layout, piece)
    extents = np.ptp(layout, axis=0)
    assert extents.max() < 6 * extents.min()
    assert np.ptp(layout[piece == 0], axis=0).min() > 0.1 * extents.max()


@pytest.mark.parametrize("dims", [1, 2, 5])
@pytest.mark.parametrize("n", [1, 2, 3, 40])
def test_tiny_graphs_with_and_without_edges(n, dims):
    joined = tm.eigenmaps(cloud(n), dims)
    assert joined.shape == (n, dims)
    assert np.isfinite(joined).all()
    assert not joined[:, n - 1 :].any()
    assert len(np.unique(spectral_layout(sparse.csr_array((n, n), dtype=np.float32), dims, JOB), axis=0)) == n


def test_rows_without_distances_are_parked():
    X = cloud(100)
    X[5] = 0
    with pytest.warns(UserWarning, match="1 row with all zeros parked"):
        layout = tm.eigenmaps(X, metric="cosine")
    others = np.delete(layout, 5, axis=0)
    np.testing.assert_allclose(others, tm.eigenmaps(np.delete(X, 5, axis=0), metric="cosine"), atol=1e-6)
    assert layout[5, 1] < others[:, 1].min()
