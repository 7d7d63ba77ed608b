"""Embeddings: a table's column with a whole vector in each cell, and the text files of word vectors."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from typing import IO, Any

import numpy as np

from tugmap.data.column_selection import feature_weights
from tugmap.data.columns import as_text, as_values, is_series
from tugmap.data.constructors import from_features
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import table_metadata
from tugmap.data.table import Table, as_table, is_table
from tugmap.io.arrays import ArrayEncoder
from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import Description, listed
from tugmap.space.matrices import Matrix, as_matrix

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PRINTED = re.compile(rf"\s*[\[{{]\s*(np\.\w+\()?{_NUMBER}\)?[\s,]")  # a list or an array, as to_csv writes it
_PUNCTUATION = str.maketrans("[]{}(),", " " * 7)
_SHORTEST_UNANNOUNCED = 25  # GloVe's shortest vectors; a narrower file is an ordinary table


@dataclass(frozen=True)
class VectorEncoder:
    """Takes the same column from a new table."""

    column: str
    array: ArrayEncoder

    def __call__(self, new: Any) -> Matrix:
        """Return the vectors of a table, or an array of them, as a checked matrix."""
        if is_table(new):
            table = as_table(new, "The new table")
            new, blank = _stacked(table.cells(*table.pick(self.column)), self.column)
            if blank.any():
                raise ValueError(f"New row {blank.argmax()} has no vector, so it has no place on the map.")
        return self.array(new)


def vector_column(table: Table, given: Mapping[str, Any]) -> str | None:
    """Return the column of vectors that `features` names; by default, one that has more numbers than all the rest."""
    features, excluded = given.get("features"), table.pick(given.get("exclude", ()))
    names = list(table.columns) if features is None else table.pick(feature_weights(features) or features)
    lengths = {name: vector_length(table.columns[name]) for name in names if name not in excluded}
    vectors = [name for name, length in lengths.items() if length > 1]
    if features is None:  # lists of any length, such as of references, are no vectors
        for name in [name for name in vectors if _is_ragged(table.cells(name), lengths[name])]:
            vectors.remove(name)
            lengths[name] = 0
    if not vectors:
        return None
    if features is not None and len(lengths) > 1:
        raise ValueError(f"{vectors[0]!r} holds vectors, which are mapped alone. Pass features={vectors[0]!r}.")
    longest = max(vectors, key=lengths.__getitem__)
    if features is not None or 2 * lengths[longest] > sum(lengths.values()):
        return longest
    if 2 * sum(lengths[name] for name in vectors) > sum(lengths.values()):
        raise ValueError(f"Several columns hold vectors: {listed(vectors)}. Choose one with features=.")
    return None


def vector_series(X: Any) -> Table | None:
    """Return a Series of vectors as a table with the one column "vector"; None for any other input."""
    if not is_series(X) or vector_length(values := as_values("vector", X)) < 2:
        return None
    return Table(len(X), {"vector": values}, X.index if is_a(X, "pandas", "Series") else None)


def vector_length(column: Any) -> int:
    """Return how many numbers a column's first value holds."""
    if not isinstance(column, np.ndarray) or column.dtype.kind not in "biufOU":
        return 0
    if column.dtype.kind in "biuf":
        return int(np.prod(column.shape[1:]))
    cell = next((cell for cell in column if not _is_missing(cell)), None)
    if isinstance(cell, str):
        return (1000 if "..." in cell else len(_tokens(cell))) if _PRINTED.match(cell) else 0
    values = cell if isinstance(cell, list | tuple | np.ndarray) else [cell]
    return len(values) if isinstance(values[0], Real | np.bool_) else 0


def open_vectors(table: Table, column: str, given: Mapping[str, Any]) -> Dataset:
    """Open the vectors as an array, with the other columns as metadata. A row without a vector is parked."""
    matrix, blank = _stacked(table.cells(column), column)
    metric, reduce = given.get("metric", "euclidean"), given.get("reduce", "auto")
    others = Table(table.n, {name: cells for name, cells in table.columns.items() if name != column}, table.index)
    notes: list[str] = [Description(f"used {column}, as vectors of {matrix.shape[1]:,} numbers")]
    excluded = table.pick(given.get("exclude", ()))
    unused = [name for name in others.columns if name not in excluded and others.numbers(name) is not None]
    if unused and "features" not in given:
        notes.append(f"ignored beside the vectors: {listed(unused)}")
    encoder = VectorEncoder(column, ArrayEncoder(matrix.shape[1], metric))
    return from_features(matrix, metric, reduce, table_metadata(others), encoder, notes=notes, blank=blank)


def _is_ragged(cells: Array, length: int) -> bool:
    found = [vector_length(cells[row : row + 1]) for row in range(min(len(cells), 20))]
    return 2 * found.count(length) < len(found) - found.count(0)


def _is_missing(cell: Any) -> bool:
    return not len(cell) if isinstance(cell, list | tuple | np.ndarray) else as_text(cell) in ("", "[]")


def _tokens(printed: str) -> list[str]:
    return re.sub(r"np\.\w+", "", printed).translate(_PUNCTUATION).split()


def _stacked(cells: Array, name: str) -> tuple[Matrix, Array]:
    """Return the vectors as a matrix, and which rows have none. Those repeat the first, to stay within its range."""
    if cells.ndim == 2:
        return cells, np.zeros(len(cells), bool)
    vectors: list[Any] = [None if _is_missing(cell) else cell for cell in cells]
    blank = np.array([vector is None for vector in vectors])
    if blank.all():
        raise ValueError(f"Column {name!r} holds no vector.")
    for row in np.flatnonzero(~blank):
        if isinstance(vectors[row], str):
            if "..." in vectors[row]:
                raise ValueError(
                    f"The vectors in {name!r} were saved with '...' in place of most of their numbers, as NumPy "
                    "prints long arrays. Save them again as lists, or in Parquet."
                )
            vectors[row] = _tokens(vectors[row])
        first = vectors[blank.argmin()]
        if np.ndim(vectors[row]) == 0 or len(vectors[row]) != len(first):
            raise ValueError(f"Row {row} of {name!r} is not a vector of {len(first):,} numbers, as the first is.")
    dtype = first.dtype if isinstance(first, np.ndarray) and first.dtype.kind == "f" else np.float64
    try:
        return as_matrix(np.array([first if vector is None else vector for vector in vectors], dtype)), blank
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {name!r} must hold vectors of numbers ({error}).") from error


def starts_as_word_vectors(lines: list[str]) -> bool:
    """Whether a file's first lines are a word and its numbers, after word2vec's line of sizes or as in GloVe."""
    announced = re.fullmatch(r"\d+ (\d+)\s*", lines[0])
    rows = [line.rstrip().split(" ") for line in lines[bool(announced) : -1 if len(lines) > 2 else None][:20] if line]
    if not rows or (announced and int(announced[1]) != len(rows[0]) - 1):
        return False
    width = len(rows[0]) - 1
    if width < 2 or not all(
        len(row) > width and all(re.fullmatch(_NUMBER, each) for each in row[-width:]) for row in rows
    ):
        return False
    has_words = not all(re.fullmatch(_NUMBER, row[0]) for row in rows)
    fractional = all("." in "".join(row[1:]) for row in rows[:2]) and any(each[0] == "-" for each in rows[0][1:])
    long = width >= _SHORTEST_UNANNOUNCED and fractional
    return bool(announced) or (has_words and (long or any(row[0] == '"' for row in rows)))


def read_word_vectors(lines: IO[str]) -> Table:
    """Read the text form of word2vec, fastText or GloVe. Nothing is quoted there, and a word may hold spaces."""
    import pandas as pd

    first, words = lines.readline(), list[str]()
    sizes = re.fullmatch(r"(\d+) (\d+)\s*", first)
    width = int(sizes[2]) if sizes else first.rstrip().count(" ")

    def numbers() -> Iterator[str]:
        for line in filter(str.strip, lines if sizes else chain([first], lines)):
            word, *values = line.rstrip("\r\n ").rsplit(" ", width)
            if len(values) < width:
                raise ValueError(f"The word {word!r} has {len(values)} numbers, where the others have {width}.")
            words.append(word)
            yield " ".join(values)

    matrix = np.loadtxt(numbers(), np.float32, ndmin=2)
    if sizes and int(sizes[1]) != len(words):
        raise ValueError(f"Its first line announces {int(sizes[1]):,} words, but it holds {len(words):,}.")
    return Table(len(words), {"vector": matrix}, pd.Index(words, name="word"))
