import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import tugmap as tm
from tugmap.analysis.islands import islands


def test_islands_are_found_named_and_renamed(run, table):
    found = islands(run)
    assert adjusted_rand_score(table.kind, found.codes) == 1
    assert found.names == ["a", "b", "c"]
    found.rename("b", "T cells")
    assert islands(run).names == ["a", "T cells", "c"]
    found.keep()
    assert run.dataset.metadata.row(0, "annotation") == {"annotation": "a"}


def test_one_cloud_is_one_island_and_a_large_map_is_sampled():
    X = np.random.default_rng(0).standard_normal((30_000, 2))
    assert len(islands(tm.Run(X[:2000], layout=X[:2000]))) == 1
    X[:9000] += 10
    assert islands(tm.Run(X, layout=X)).sizes.tolist() == [21_000, 9000]


def test_means_are_in_the_datas_own_units(table):
    table["w"] = table.w * 1000 + 1e9
    found = islands(tm.Run(table).start().wait())
    expected = table.iloc[:, :5].groupby(found.codes).mean().to_numpy()
    assert found.means().to_numpy() == pytest.approx(expected)
    assert found.mean_images((1, 5)).shape == (len(found), 1, 5)


def test_a_small_stranded_clump_is_an_island():
    X = np.random.default_rng(0).random((400, 2))
    X[:8] = X[:8] / 20 + 3
    assert islands(tm.Run(X, layout=X)).sizes.tolist() == [392, 8]
