import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import tugmap as tm


@parametrize_with_checks([tm.Embedding(steps=30), tm.Embedding(method="pca")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_gives_embeds_map_and_never_rescales_or_fills(table):
    X = table.iloc[:, :5] * [1, 1, 1, 1, 1000]
    mapped = tm.Embedding(method="umap", steps=20, random_state=3).fit_transform(X)
    assert np.array_equal(mapped, tm.embed(X.to_numpy(), method="umap", steps=20, seed=3))
    with pytest.raises(ValueError, match="NaN"):
        tm.Embedding().fit(X.mask(X > 2000))
    with pytest.raises(ValueError, match="no setting 'min_dist'"):
        tm.Embedding(min_dist=0.2).fit(X)


def test_in_a_pipeline(table):
    X, y = table.iloc[:, :5], table.kind
    pipeline = make_pipeline(StandardScaler(), tm.Embedding(), KNeighborsClassifier()).set_output(transform="pandas")
    pipeline = clone(pipeline).set_params(embedding__dof=0.8).fit(X[::2], y[::2])
    assert pipeline.score(X[1::2], y[1::2]) > 0.9
    placed = pipeline[:-1].transform(X)
    assert list(placed) == ["embedding0", "embedding1"]
    assert placed.index.equals(X.index)
    assert np.array_equal(placed[::2], pipeline[1].embedding_)
    assert pickle.loads(pickle.dumps(pipeline))[:-1].transform(X).equals(placed)
