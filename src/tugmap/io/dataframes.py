"""A table as a data set: chosen columns, filled and, where their units differ, standardised."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from tugmap.data import column_selection, scaling
from tugmap.data.column_selection import ReservedColumns, not_numbers
from tugmap.data.columns import Column, as_text
from tugmap.data.constructors import check_values, from_features
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import table_metadata
from tugmap.data.table import Table, as_table, is_table
from tugmap.io.arrays import ArrayEncoder
from tugmap.runtime.arrays import Array, Floats
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import Description, counted, listed, told_apart
from tugmap.space.matrices import Matrix, check_finite, dense
from tugmap.space.metrics import METRICS

MARKERS = (-99, -999, -9999, -99999, -99.9, -999.9, -999.25)  # for missing, in surveys and instruments' logs
MOST_LEVELS = 1000
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?([T ]\d.*)?|\d{1,4}[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d{1,4}( \d.*)?")


@dataclass(frozen=True, eq=False)
class TableEncoder:
    """The fitted columns, fill values and scaling: (value - centre) / spread.

    The matrix has a column for each of `names`, and then one for each level of each of the `categories`.
    """

    names: list[str]
    metric: str
    fill: Floats | None  # None refuses empty cells
    centre: Floats | None = None
    spread: Floats | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    dates: tuple[str, ...] = ()  # those of `names` that count as days
    depth: float | None = None  # the total to which raw counts are scaled

    def __call__(self, new: Any) -> Matrix:
        """Return the matrix of a table with these columns, or of an array of them in order and in their own units."""
        if is_table(new):
            table = as_table(new, "The new table")
            if absent := [name for name in (*self.names, *self.categories) if name not in table.columns]:
                raise ValueError(f"The new table lacks columns that the map was made from: {listed(absent)}.")
            columns, marks = self.columns(table)
        elif self.categories or self.dates:
            raise ValueError("The map was made from categories or dates, so new rows come as a table.")
        else:
            columns, marks = list(dense(ArrayEncoder(len(self.names), self.metric).shaped(new)).T), []
        by_column = self.fill is not None and len(self.fill) and np.ptp(self.fill) > 0
        if by_column and len(blank := np.flatnonzero(_blank_rows(columns, marks))):
            raise ValueError(f"New row {blank[0]} has no values, so it has no place on the map.")
        matrix = self.filled(columns + marks)
        check_finite(matrix, "The new table", self.feature_names)
        matrix = self.scaled(matrix)
        check_values(matrix, self.metric, "The new table", self.feature_names)
        return matrix

    @property
    def feature_names(self) -> list[str]:
        """The names of the matrix's columns."""
        return [*self.names, *(f"{name}={level}" for name, levels in self.categories.items() for level in levels)]

    def columns(self, table: Table) -> tuple[list[Array], list[Array]]:
        """Return the numbers, and a column of marks for each level. An unknown level is as far from each known one."""
        columns, marks = [], []
        for name in self.names:
            if (numbers := _days(table, name) if name in self.dates else table.numbers(name)) is None:
                raise not_numbers(table, name)
            columns.append(numbers)
        for name, levels in self.categories.items():
            cells = np.array([*map(as_text, table.cells(name))], object)
            marks += [cells == level for level in levels]
        return columns, marks

    def filled(self, columns: list[Array]) -> Matrix:
        """Return the columns side by side, with their empty cells filled."""
        matrix = np.empty((len(columns[0]), len(columns)), np.result_type(*{each.dtype for each in columns}), order="F")
        for place, column in enumerate(columns):
            matrix[:, place] = column
            if self.fill is not None and column.dtype.kind == "f":
                matrix[np.isnan(column), place] = self.fill[place]
        return matrix

    def scaled(self, matrix: Matrix) -> Matrix:
        """Return a filled matrix normalised and scaled. It may be changed in place."""
        if self.depth:
            matrix = scaling.log_normalised(matrix, self.depth)
        if self.centre is not None and self.spread is not None:
            matrix = matrix.astype(np.float64, copy=False)
            matrix -= self.centre
            matrix /= self.spread
        return matrix


def open_table(table: Table, reserved: ReservedColumns, given: Mapping[str, Any]) -> Dataset:
    """Open a table of measurements. The notes say what was used, ignored, filled and scaled."""
    metric, counts, exclude = given.get("metric", "euclidean"), given.get("counts", False), given.get("exclude")
    features = given.get("features", column_selection.degree_columns(table) if metric == "haversine" else None)
    if features is None:
        taxa = counts or "transpose" in given
        names, ignored = column_selection.select_features(table, reserved, exclude, taxa=taxa)
        weights = dict.fromkeys(names, 1.0)
    else:
        weights, ignored = column_selection.named_features(table, features, exclude), []
    encoder = _encoder(table, list(weights), metric)
    if counts and (others := [*encoder.categories, *encoder.dates]):
        raise ValueError(f"counts=True takes columns of counts only, not {listed(others)}.")
    columns, marks = encoder.columns(table)
    missing = given.get("missing", 0 if counts else "auto")  # nobody writes down what was not found
    fill, filled = _filling(columns, encoder.names, missing)
    encoder = replace(encoder, fill=fill)
    matrix, names = encoder.filled(columns + marks), encoder.feature_names
    check_values(matrix, metric, "The table", names)
    notes = [Description(f"used {counted(len(weights), 'column')}: {listed(weights)}"), *ignored, *filled]
    if counts:
        encoder = replace(encoder, depth=(depth := scaling.usual_depth(matrix)))
        matrix = encoder.scaled(matrix)
        columns = list(matrix.T)
        notes.append(scaling.counts_note(depth))
    scale = given.get("scale", False if counts else "auto")
    centre, spread, scaled = _scaling(matrix, columns, encoder, weights, scale)
    # Filled with medians, rows that say nothing would form a cluster of their own. A given number is a value.
    blank = _blank_rows(columns, marks) if filled and isinstance(missing, str) else None
    matrix = replace(encoder, centre=centre, spread=spread, depth=None).scaled(matrix)
    encoder = replace(encoder, centre=centre, spread=spread)
    noun = "gene" if counts else "column" if spread is None else "standardised column"
    metadata, reduce = table_metadata(table, last=list(weights)), given.get("reduce", "auto")
    return from_features(
        matrix, metric, reduce, metadata, encoder, names=names, notes=notes + scaled, noun=noun, blank=blank
    )


def transposed_table(table: Table, exclude: list[str]) -> tuple[Table, list[str]]:
    """Return the columns of measurements as rows. The rows' names, or the first other column, name the new columns."""
    import pandas as pd

    samples, _ = column_selection.select_features(table, ReservedColumns(), exclude, taxa=True)
    taken = {*samples, *exclude}
    others = [name for name in table.columns if name not in taken]
    labels = np.arange(table.n) if table.index is None else table.index
    if others and np.array_equal(labels, np.arange(table.n)):
        labels = table.cells(others.pop(0))
    matrix = np.stack([table.numbers(name) for name in samples])  # type: ignore[misc]
    columns: Any = dict(zip(told_apart(map(as_text, labels)), matrix.T, strict=True))
    notes = [f"ignored before transposing: {listed(others)}"] if others else []
    return Table(len(samples), columns, pd.Index(samples)), notes


def _encoder(table: Table, chosen: list[str], metric: str) -> TableEncoder:
    """Sort the chosen columns into numbers, dates and categories."""
    categories, dates = {}, []
    for name in (name for name in chosen if table.numbers(name) is None):
        column = table.columns[name]
        if not isinstance(column, Column):
            first = next(filter(None, map(as_text, column)), "")
            if column.dtype.kind in "mM" or _DATE.fullmatch(first):
                dates.append(name)
                continue
            column_selection.refuse_stray_cells(table, name)
            column = Column(name, "text", column).as_category()
        levels = [column.levels[code] for code in np.unique(column.values) if code >= 0]
        if len(levels) > MOST_LEVELS or len(levels) > max(10, 0.9 * table.n):
            raise ValueError(
                f"Column {name!r} holds {len(levels):,} different texts ({levels[0][:60]!r}...), too many for "
                "categories. Map its words with text=, or leave it out."
            )
        categories[name] = levels
    ensure_fits(8 * table.n * sum(map(len, categories.values())), "a column for each category")
    return TableEncoder(
        [name for name in chosen if name not in categories], metric, None, None, None, categories, (*dates,)
    )


def _days(table: Table, name: str) -> Floats:
    import pandas as pd

    cells = table.cells(name)
    if cells.dtype.kind == "m":
        return np.asarray(cells / np.timedelta64(1, "D"))
    if cells.dtype.kind != "M":
        texts = pd.Series([None if (text := as_text(cell)) in ("", "NA") else text for cell in cells], dtype=object)
        dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        if len(bad := np.flatnonzero(dates.isna() & texts.notna())):
            raise ValueError(
                f"Column {name!r} holds {texts[bad[0]]!r} at row {bad[0]}. Write dates as 2024-01-31, so that days "
                "and months cannot be confused, or convert them with pandas.to_datetime."
            )
        cells = dates.dt.tz_localize(None).to_numpy()
    return np.asarray((cells - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"))


def _blank_rows(columns: list[Array], marks: list[Array]) -> Array:
    blank = np.ones(len((columns or marks)[0]), bool)
    for column in columns:
        blank &= np.isnan(column)
    return blank & ~np.any(marks, axis=0)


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
    if round(float(least), 2) not in MARKERS or not len(others := values[values > least]):
        return
    if others.min() >= least / 5 or others.min() - least > np.ptp(others):
        raise ValueError(
            f"Column {name!r} holds {least:g}, far from its other values. If that marks missing data, empty those "
            'cells; if it is a true value, pass missing="median".'
        )


def _scaling(
    matrix: Matrix, columns: list[Array], encoder: TableEncoder, weights: Mapping[str, float], scale: Any
) -> tuple[Floats | None, Floats | None, list[str]]:
    """Return the centre and spread of each of the matrix's columns if they are to be scaled, and notes."""
    if scale is not None and not isinstance(scale, bool | np.bool_) and scale != "auto":
        raise ValueError(f'scale must be "auto", True or False, not {scale!r}.')
    automatic, reads, d = isinstance(scale, str), METRICS[encoder.metric].reads, len(columns)
    weighted, has_units = len(set(weights.values())) > 1, reads in ("differences", "directions")
    if reads in ("places", "shares", "presence") and (weighted or (scale and not automatic)):
        raise ValueError(
            f"Scaling columns would take the meaning from metric={encoder.metric!r}. Leave one of them out."
        )
    mixed, standardise = (
        weighted or (bool(encoder.categories) and has_units),
        bool(scale) and (has_units or not automatic),
    )
    if not (mixed or standardise):
        return None, None, []
    centre, spread, notes = np.zeros(d), np.ones(d), []
    if standardise and d:
        centre, spread = np.array([scaling.moments(_present(column)) for column in columns]).T
        notes = ["standardised every column"]
        if automatic:
            spread, reason = scaling.standard_spreads(matrix, encoder.names, spread)
            if not (reason or mixed):
                return None, None, []
            notes = [f"standardised, since {reason}" if reason else "standardised before weighting"]
    spread = np.where(spread > 0, spread, 1.0) / [weights[name] for name in encoder.names]
    if encoder.categories:
        # Two rows of different levels differ in two marks.
        unit = scaling.neighbor_distance((matrix[:, :d] - centre) / spread) if d else 1.0
        marks = [np.sqrt(2) / (unit * weights[name]) for name, levels in encoder.categories.items() for _ in levels]
        centre, spread = np.append(centre, np.zeros(len(marks))), np.append(spread, marks)
        notes.append(Description(f"as categories: {listed(encoder.categories)}"))
    return centre, spread, notes
