"""The scikit-learn estimator."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from tugmap.methods.registry import all_settings
from tugmap.run.embed import finish
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats
from tugmap.runtime.messages import warn_of_changes
from tugmap.settings import RUN_SETTINGS, Setting, reject_unknown, with_keywords
from tugmap.space.matrices import Matrix, as_matrix
from tugmap.space.remote import is_remote


def _parameters() -> dict[str, Setting]:
    """None leaves a setting to the method. Choosing, filling and scaling columns are other steps' work."""
    settings = all_settings()
    return {
        "method": settings["method"],
        **{name: replace(each, default=None) for name, each in settings.items() if name not in RUN_SETTINGS},
        **{name: settings[name] for name in ("metric", "reduce", "threads")},
        "random_state": settings["seed"],
        "progress": Setting("Show a progress bar.", False, type=bool),
    }


_BUILT_IN = _parameters()


@with_keywords(_BUILT_IN)
class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A 2-D map as a scikit-learn transformer. Columns are never rescaled or filled.

    A setting left at None takes the method's default.

    Parameters
    ----------
    {keywords}

    Attributes
    ----------
    embedding_ : numpy.ndarray
        The map, (n, 2) float32.
    run_ : Run
        The finished run.

    Examples
    --------
    >>> X, labels = tm.datasets.digits()
    >>> tm.Embedding(perplexity=30).fit(X[:1500]).transform(X[1500:]).shape
    (297, 2)
    """

    metric: str | None

    def __init__(self, **settings: Any) -> None:
        reject_unknown(settings, _parameters(), "Embedding")
        for name, value in ({name: setting.default for name, setting in _BUILT_IN.items()} | settings).items():
            setattr(self, name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, with those given for a method that was added from outside."""
        return {name: vars(self)[name] for name in _parameters() if name in vars(self)}

    _n_features_out = property(lambda self: self.embedding_.shape[1])

    def fit(self, X: Any, y: Any = None) -> Self:
        """Map X. `y` is ignored."""
        settings = self.get_params(deep=False)
        progress, seed = settings.pop("progress"), settings.pop("random_state")
        given = {name: value for name, value in settings.items() if value is not None or name == "reduce"}
        given["seed"] = seed if isinstance(seed, Integral) else int(check_random_state(seed).randint(2**31 - 1))
        run = Run(self._checked(X, reset=True), **given)
        warn_of_changes(run.dataset.notes)
        self.run_ = finish(run, progress)
        self.embedding_ = self.run_.positions
        self.n_iter_ = self.run_.iteration
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """The map of X: (n, 2) float32."""
        return self.fit(X).embedding_.copy()

    def transform(self, X: Any) -> Floats:
        """Where rows fall in the fitted map, each on its own. A row of the training data gets its own place."""
        check_is_fitted(self)
        matrix, run = as_matrix(self._checked(X, reset=False)), self.run_
        known: dict[bytes, int] = {}
        if (fitted := run.dataset.matrix) is not None and not is_remote(fitted):
            known = run.cache.cached("row digests", lambda: {key: row for row, key in enumerate(_digests(fitted))})
        rows = np.array([known.get(key, -1) for key in _digests(matrix)])
        placed = self.embedding_[rows]
        if len(new := np.flatnonzero(rows < 0)):
            placed[new] = run.place(matrix if len(new) == len(rows) else matrix[new])
        return placed

    def _checked(self, X: Any, reset: bool) -> Matrix:
        # Copied at any size, since a pipeline may reuse its arrays; a memory-mapped file is left where it is.
        copy = reset and not isinstance(X, np.memmap)
        return validate_data(self, X, reset=reset, accept_sparse="csr", copy=copy, skip_check_array=is_remote(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.metric in ("precomputed", "graph")
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _digests(matrix: Matrix) -> Iterator[bytes]:
    """A fingerprint of each row, the same for any dtype, dense or sparse."""
    for row in range(matrix.shape[0]):
        if sparse.issparse(matrix):
            stored = slice(matrix.indptr[row], matrix.indptr[row + 1])
            values = matrix.data[stored]
            columns, values = matrix.indices[stored][values != 0], values[values != 0]
        else:
            columns = np.flatnonzero(matrix[row])
            values = matrix[row, columns]
        yield hashlib.sha256(np.concatenate([columns, values], dtype=np.float64).tobytes()).digest()[:16]
