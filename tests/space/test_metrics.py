import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from tugmap.space.metrics import METRICS

ON_VALUES = "euclidean sqeuclidean cityblock chebyshev cosine correlation canberra braycurtis hamming".split()  # noqa: SIM905
ON_PRESENCE = ["jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def reference(X, metric):
    shares, present = X / X.sum(axis=1, keepdims=True), X != 0
    if metric in ("jensenshannon", "jensen_shannon"):
        return cdist(X, X, "jensenshannon") ** (1 if metric == "jensenshannon" else 2)
    if metric == "hellinger":
        return cdist(np.sqrt(shares), np.sqrt(shares)) / np.sqrt(2)
    if metric == "wasserstein_1d":
        bins = np.arange(X.shape[1])
        return cdist(X, X, lambda a, b: wasserstein_distance(bins, bins, a, b))
    if metric in ON_VALUES:
        return cdist(X, X, metric)
    return cdist(present, present, {"matching": "hamming", "sokalmichener": "rogerstanimoto"}.get(metric, metric))


OTHERS = ["jensenshannon", "jensen_shannon", "hellinger", "wasserstein_1d", "matching", "sokalmichener"]


@pytest.mark.parametrize("form", [np.asarray, pytest.param(sparse.csr_array, marks=pytest.mark.slow)])
@pytest.mark.parametrize("metric", [*ON_VALUES, *ON_PRESENCE, *OTHERS])
def test_every_metric_that_scipy_has_equals_it(metric, form, rng, space_of):
    X = rng.integers(1, 4, (16, 400)) * (rng.random((16, 400)) < 0.08) * 1000.0
    X[1] = X[0]
    if metric in ON_VALUES:
        X[:, ::3] *= -1
    if form is not np.asarray and metric in METRICS and not METRICS[metric].sparse:
        with pytest.raises(ValueError, match="needs dense data"):
            space_of(form(X), metric=metric)
        return
    space, expected = space_of(form(X), metric=metric), reference(X, metric)
    expected[0, 1] = expected[1, 0] = 0  # SciPy's russellrao sets a row apart even from itself
    assert sparse.issparse(space.points) == (form is not np.asarray)
    i, j = np.nonzero(~np.eye(16, dtype=bool))
    close = {"rtol": 1e-4, "atol": 1e-3 if metric == "hellinger" else 1e-5 * expected.max()}
    assert_allclose(space.distances(range(16))[i, j] * space.unit, expected[i, j], **close)
    assert_allclose(space.paired(i, j) * space.unit, expected[i, j], **close)
