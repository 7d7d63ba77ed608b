"""The scikit-learn estimator."""

import dataclasses
import hashlib
from collections.abc import Iterator
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from tugmap.run.embed import finish
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats
from tugmap.runtime.messages import warn_of_changes
from tugmap.settings import DATA_SETTINGS, RULES
from tugmap.space.matrices import Matrix, as_matrix
from tugmap.space.remote import is_remote

# None leaves a setting to the method. Choosing, filling and scaling columns are other steps' work in a pipeline.
_DEFAULTS = {
    **{name: None for name in RULES if name not in DATA_SETTINGS and name != "seed"},
    **{name: RULES[name].default for name in ("method", "metric", "reduce")},
    "random_state": RULES["seed"].default,
    "progress": False,
}

if TYPE_CHECKING:
    _Parameters = Any
else:
    # scikit-learn reads an estimator's parameters from the signature of __init__, so that is made from the rules.
    _Parameters = dataclasses.make_dataclass(
        "_Parameters", [(name, Any, value) for name, value in _DEFAULTS.items()], kw_only=True, eq=False, repr=False
    )


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Parameters, BaseEstimator):
    """A 2-D map as a scikit-learn transformer, with the settings of `tugmap.settings.Settings`.

    A setting left at None takes the method's default, and the seed is spelled `random_state`. Columns are never
    rescaled or filled. After `fit`, `embedding_` is the map and `run_` the finished Run.
    """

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
