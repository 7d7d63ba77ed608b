"""A table as a data set: chosen columns, filled and, where their units differ, standardised."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from tugmap.data.column_selection import ReservedColumns, degree_columns, families, not_numbers, select_features
from tugmap.data.constructors import check_values, from_features
from tugmap.data.dataset import Dataset
from tugmap.data.table import Table, as_table, is_table, table_metadata
from tugmap.io.arrays import ArrayEncoder
from tugmap.runtime.arrays import Array, Floats
from tugmap.runtime.messages import counted, listed
from tugmap.space.matrices import Matrix, as_matrix, dense, power_of_two
from tugmap.space.metrics import METRICS

DROWNING = 20  # a spread this many times the median one leaves the other columns no say
MARKERS = (-999, -9999, -99999, -999.9, -999.25)  # for missing, in surveys and instruments' logs


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """The fitted columns, fill values and scaling: (value - centre) / spread."""

    names: list[str]
    metric: str
    fill: Floats | None  # None refuses empty cells
    centre: Floats | None = None
    spread: Floats | None = None

    def __call__(self, new: Any) -> Matrix:
        """Return the matrix of a table with these columns, or of an array of them in order and in their own units."""
        if is_table(new):
            table = as_table(new, "The new table")
            if absent := [name for name in self.names if name not in table.columns]:
                raise ValueError(f"The new table lacks columns that the map was made from: {listed(absent)}.")
            columns = _numeric_columns(table, self.names)
        else:
            columns = list(dense(ArrayEncoder(len(self.names), self.metric).shaped(new)).T)
        by_column = self.fill is not None and np.ptp(self.fill) > 0
        if by_column and len(blank := np.flatnonzero(_blank_rows(columns))):
            raise ValueError(f"New row {blank[0]} has no values, so it has no place on the map.")
        matrix = self.matrix(columns)
        check_values(matrix, self.metric, "The new table", self.names)
        return matrix

    def matrix(self, columns: list[Array]) -> Matrix:
        """Return the columns side by side, filled and scaled."""
        dtype = np.float64 if self.spread is not None else np.result_type(*{column.dtype for column in columns})
        matrix = np.empty((len(columns[0]), len(columns)), dtype, order="F")
        for place, column in enumerate(columns):
            matrix[:, place] = column
            if self.fill is not None and column.dtype.kind == "f":
                matrix[np.isnan(column), place] = self.fill[place]
        if self.centre is not None and self.spread is not None:
            matrix -= self.centre
            matrix /= self.spread
        return matrix


def open_table(
    table: Table,
    metric: str,
    reserved: ReservedColumns,
    *,
    reduce: Any = "auto",
    features: Any = None,
    scale: Any = "auto",
    missing: Any = "auto",
) -> Dataset:
    """Open a table of measurements. The notes say what was used, ignored, filled and scaled."""
    if features is None and metric == "haversine":
        features = degree_columns(table)
    names, ignored = select_features(table, reserved) if features is None else (table.pick(features), [])
    if not names:
        raise ValueError("features names no column.")
    columns = _numeric_columns(table, names)
    notes = [f"used {counted(len(names), 'column')}: {listed(names)}", *ignored]
    fill, filled = _filling(columns, names, missing)
    encoder = TableEncoder(names, metric, fill)
    matrix = encoder.matrix(columns)
    check_values(matrix, metric, "The table", names)
    centre, spread, scaled = _scaling(columns, names, metric, scale)
    if spread is not None:
        encoder = replace(encoder, centre=centre, spread=spread)
        matrix = encoder.matrix(columns)
    metadata = table_metadata(table, last=names)
    noun = "column" if spread is None else "standardised column"
    # Filled with medians, rows that say nothing would form a cluster of their own. A given number is a value.
    blank = _blank_rows(columns) if filled and isinstance(missing, str) else None
    notes += filled + scaled
    return from_features(matrix, metric, reduce, metadata, encoder, names=names, notes=notes, noun=noun, blank=blank)


def _numeric_columns(table: Table, names: list[str]) -> list[Array]:
    columns = []
    for name in names:
        if (numbers := table.numbers(name)) is None:
            raise not_numbers(table, name)
        columns.append(numbers)
    return columns


def _blank_rows(columns: list[Array]) -> Array:
    blank = np.isnan(columns[0])
    for column in columns[1:]:
        blank &= np.isnan(column)
    return blank


def _present(column: Array) -> Floats:
    return (column[np.isfinite(column)] if column.dtype.kind == "f" else column).astype(np.float64, copy=False)


def _filling(columns: list[Array], names: list[str], missing: Any) -> tuple[Floats | None, list[str]]:
    """Return a fill value for every column, since new rows may lack any of them, and a note."""
    if missing is None or missing == "error":
        return None, []
    if isinstance(missing, Real) and not isinstance(missing, bool) and np.isfinite(float(missing)):
        fill, source = np.full(len(columns), float(missing)), f"{float(missing):g}"
    elif missing in ("auto", "median", "mean"):
        source = "the column's mean" if missing == "mean" else "the column's median"
        fill = np.empty(len(columns))
        for place, column in enumerate(columns):
            if not len(present := _present(column)):
                raise ValueError(f"Column {names[place]!r} has no finite value.")
            if missing == "auto":
                _refuse_marker(present, names[place])
            fill[place] = np.mean(present) if missing == "mean" else np.median(present)
    else:
        raise ValueError(f'missing must be "auto", "median", "mean", "error" or a finite number, not {missing!r}.')
    empty = {name: int(np.isnan(column).sum()) for name, column in zip(names, columns, strict=True)}
    if not any(empty.values()):
        return fill, []
    where = listed(f"{name} ({count:,})" for name, count in empty.items() if count)
    return fill, [f"filled {counted(sum(empty.values()), 'empty cell')} with {source}: {where}"]


def _refuse_marker(values: Floats, name: str) -> None:
    """One -9999 would set its column's spread, and leave the true values no say."""
    least = values.min()
    if least in MARKERS and 0 < np.abs(values[values > least]).max(initial=0) < -least / 5:
        raise ValueError(
            f"Column {name!r} holds {least:g}, far from its other values. If that marks missing data, empty those "
            'cells; if it is a true value, pass missing="median".'
        )


def _scaling(
    columns: list[Array], names: list[str], metric: str, scale: Any
) -> tuple[Floats | None, Floats | None, list[str]]:
    """Return each column's centre and spread if the table is to be standardised, and a note."""
    if scale is not None and not isinstance(scale, bool | np.bool_) and scale != "auto":
        raise ValueError(f'scale must be "auto", True or False, not {scale!r}.')
    automatic, reads = isinstance(scale, str), METRICS[metric].reads
    if not scale or (automatic and reads not in ("differences", "directions")):
        return None, None, []
    if reads in ("places", "shares", "presence"):
        raise ValueError(f"scale=True would take the meaning from metric={metric!r}. Leave one of them out.")
    groups = families(names) if automatic else []
    if groups and len(groups[0]) == len(names):
        return None, None, []
    centre, spread = np.array([_moments(_present(column)) for column in columns]).T
    varies = spread > 0
    note = "standardised every column"
    if automatic:
        position = {name: place for place, name in enumerate(names)}
        for group in groups:
            # One factor for a whole family keeps its inner proportions.
            members = [position[name] for name in group if varies[position[name]]]
            spread[members] = np.hypot.reduce(spread[members], initial=0) / np.sqrt(max(len(members), 1))
        ratio = spread.max() / np.quantile(spread[varies], 0.5, method="lower") if varies.any() else 1
        if ratio < DROWNING:
            return None, None, []
        note = f"standardised, since {names[spread.argmax()]} spreads {ratio:,.0f} times as wide as the median column"
    return centre, np.where(varies, spread, 1.0), [note]


def _moments(values: Floats) -> tuple[float, float]:
    """Return the mean and standard deviation: exactly 0 for a constant, and with no overflow."""
    if not len(values) or values.min() == values.max():
        return float(values.max(initial=0) + values.min(initial=0)), 0.0
    unit = power_of_two(np.abs(values).max())
    values = values / unit
    return values.mean() * unit, values.std() * unit


@dataclass(frozen=True)
class VectorEncoder:
    """Takes the same column from a new table."""

    column: str
    array: ArrayEncoder

    def __call__(self, new: Any) -> Matrix:
        """Return the vectors of a table, or an array of them, as a checked matrix."""
        if is_table(new):
            table = as_table(new, "The new table")
            new = table.cells(*table.pick(self.column))
        return self.array(new)


def vector_column(table: Table, features: Any) -> str | None:
    """Return the column of vectors that `features` names; by default, one that has more numbers than all the rest."""
    if features is not None:
        names = table.pick(features)
        return names[0] if len(names) == 1 and np.ndim(table.cells(names[0])[0]) == 1 else None
    lengths = {name: _length(column[0]) for name, column in table.columns.items() if isinstance(column, np.ndarray)}
    longest = max(lengths, key=lengths.__getitem__, default=None)
    return longest if longest is not None and lengths[longest] > max(1, sum(lengths.values()) / 2) else None


def _length(cell: Any) -> int:
    """How many numbers a cell holds."""
    values = cell if isinstance(cell, list | tuple | np.ndarray) else [cell]
    return len(values) if len(values) and isinstance(values[0], Real) else 0


def open_vectors(table: Table, column: str, metric: str, reduce: Any) -> Dataset:
    """Open the vectors as an array, with the other columns as metadata."""
    matrix = as_matrix(table.cells(column), f"Column {column!r}")
    others = Table(table.n, {name: cells for name, cells in table.columns.items() if name != column}, table.index)
    encoder = VectorEncoder(column, ArrayEncoder(matrix.shape[1], metric))
    notes = [f"used {column}, as vectors of {matrix.shape[1]:,} numbers"]
    return from_features(matrix, metric, reduce, table_metadata(others), encoder, notes=notes)
