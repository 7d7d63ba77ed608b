"""A matrix of features as a data set. Arrays, tables, texts and AnnData all end here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset, Encoder
from tugmap.data.fields import Fields
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.messages import counted, listed, takes
from tugmap.space.matrices import Matrix, as_matrix, check_finite, column_ranges, dense
from tugmap.space.metrics import METRICS
from tugmap.space.projection import plan_projection
from tugmap.space.remote import as_features


@dataclass(frozen=True)
class ArrayEncoder:
    """Checks new rows of an array."""

    width: int
    metric: str

    def __call__(self, new: Any) -> Matrix:
        """Return the rows as a checked matrix."""
        matrix = self.shaped(new)
        check_values(matrix, self.metric, "The new data")
        return matrix

    def shaped(self, new: Any) -> Matrix:
        """Return the rows as a matrix of the right width, with its values unchecked."""
        matrix = as_matrix(new, "The new data")
        if matrix.shape[1] != self.width:
            raise ValueError(
                f"The new data has {counted(matrix.shape[1], 'column')}, but the map was made from {self.width:,}."
            )
        return matrix


def open_array(X: Any, given: Mapping[str, Any]) -> Dataset:
    """Open a dense, sparse, Dask or Zarr array. Its columns are never rescaled one by one, nor filled."""
    takes(given, "an array", "metric", "reduce")
    matrix, metric = as_features(X), given.get("metric", "euclidean")
    fields = Fields(matrix.shape[0], matrix=matrix)
    return feature_dataset(matrix, metric, given.get("reduce", "auto"), fields, ArrayEncoder(matrix.shape[1], metric))


def feature_dataset(
    matrix: Matrix,
    metric: str,
    reduce: Any,
    fields: Fields,
    encoder: Encoder,
    *,
    names: list[str] | None = None,
    notes: tuple[str, ...] | list[str] = (),
    noun: str = "column",
    blank: Array | None = None,
) -> Dataset:
    """Check a matrix against its metric and plan its projection.

    `noun` is what the notes call a column. `blank` marks the rows that had no value before they were filled.
    """
    check_values(matrix, metric, "X", names)
    projection = plan_projection(matrix, metric, reduce, expression=noun == "gene")
    usable = projection.defined(matrix)
    cause = (
        "no known word" if noun == "word" else "one value only" if METRICS[metric].reads == "profiles" else "all zeros"
    )
    if blank is not None and blank[usable].any():
        cause = "no values" if len(usable) == fields.n else f"no values or {cause}"
        usable = usable[~blank[usable]]
    if not len(usable):
        raise ValueError(f"No row has a {metric} distance to another: each has {cause}.")
    notes, space_name = list(notes), counted(matrix.shape[1], noun)
    if projection.components is not None:
        reduced = counted(projection.components, "PC" if metric == "euclidean" else "SVD component")
        usual = ", as is usual for expression (reduce=None keeps every gene)" if reduce == "auto" else ""
        notes.append(f"{space_name} reduced to {reduced}{usual}")
        space_name = reduced
    notes += parked_note(fields.n, usable, cause)
    return Dataset(
        "features", metric, matrix, usable, fields, space_name, notes, names, fields.index, encoder, projection
    )


def parked_note(n: int, usable: Ints, cause: str) -> list[str]:
    """Return the note about rows that have no distances, if there are any."""
    if len(usable) == n:
        return []
    parked = np.setdiff1d(np.arange(n), usable, assume_unique=True)
    return [f"{counted(len(parked), 'row')} with {cause} parked at the map's edge: {listed(parked, 5)}"]


def check_values(matrix: Matrix, metric: str, what: str, names: list[str] | None = None) -> None:
    """Raise a ValueError at the first value that the metric cannot take."""
    check_finite(matrix, what, names)
    reads = METRICS[metric].reads
    if reads == "places":
        _check_degrees(matrix, what)
    elif reads == "shares" and ((low := column_ranges(matrix)[0]) < 0).any():
        column = int(low.argmin())
        raise ValueError(
            f"metric={metric!r} compares distributions, but {what} holds {low[column]:g} at row "
            f"{dense(matrix[:, [column]]).argmin()}, column {repr(names[column]) if names else column}."
        )


def _check_degrees(matrix: Matrix, what: str) -> None:
    if matrix.shape[1] != 2:
        raise ValueError(
            f'metric="haversine" takes two columns, latitude then longitude in degrees; {what} has {matrix.shape[1]}.'
        )
    latitude, longitude = dense(matrix[:]).astype(np.float64).T
    for name, values, low, high in (("latitude", latitude, -90, 90), ("longitude", longitude, -180, 360)):
        if len(outside := np.flatnonzero((values < low) | (values > high))):
            raise ValueError(
                f"{what} has a {name} of {values[outside[0]]:g} at row {outside[0]}, outside {low} to {high}. "
                'metric="haversine" takes latitude then longitude, in degrees.'
            )
