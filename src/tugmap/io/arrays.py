"""A dense, sparse, Dask or Zarr array as a data set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tugmap.data.constructors import check_values, from_features
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import Metadata
from tugmap.data.scaling import counts_note, log_normalised, usual_depth
from tugmap.runtime.messages import counted
from tugmap.runtime.ownership import owned
from tugmap.space.matrices import Matrix, as_matrix, check_finite
from tugmap.space.remote import as_features


@dataclass(frozen=True)
class ArrayEncoder:
    """Checks new rows of an array."""

    width: int
    metric: str
    depth: float | None = None  # the total to which raw counts are scaled

    def __call__(self, new: Any) -> Matrix:
        """Return the rows as a checked matrix."""
        matrix = self.shaped(new)
        check_values(matrix, self.metric, "The new data")
        return log_normalised(matrix, self.depth) if self.depth else matrix

    def shaped(self, new: Any) -> Matrix:
        """Return the rows as a matrix of the right width, with its values unchecked."""
        matrix = as_matrix(new, "The new data")
        if matrix.shape[1] != self.width:
            raise ValueError(
                f"The new data has {counted(matrix.shape[1], 'column')}, but the map was made from {self.width:,}."
            )
        return matrix


def open_array(X: Any, given: Mapping[str, Any]) -> Dataset:
    """Open an array. Its columns are never rescaled one by one, nor filled."""
    matrix, metric, reduce = owned(as_features(X)), given.get("metric", "euclidean"), given.get("reduce", "auto")
    metadata = Metadata(matrix.shape[0], matrix=matrix)
    if not given.get("counts"):
        return from_features(matrix, metric, reduce, metadata, ArrayEncoder(matrix.shape[1], metric))
    check_finite(matrix)
    depth = usual_depth(matrix)
    encoder, notes = ArrayEncoder(matrix.shape[1], metric, depth), [counts_note(depth)]
    return from_features(log_normalised(matrix, depth), metric, reduce, metadata, encoder, notes=notes, noun="gene")
