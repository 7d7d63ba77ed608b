"""Searching ids, labels and texts.

A field is indexed once: its distinct words end to end, and the cells that hold each. A query then reads only the
vocabulary, however long the texts are.
"""

import itertools
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array

from tugmap.analysis.results import Result, shortened
from tugmap.data.dataset import Dataset
from tugmap.data.field import Field, names_classes, shown
from tugmap.data.wording import counted
from tugmap.run.run import Run
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job

_LISTED = 20
_CELLS_AT_ONCE = 4096
_SPACE = ord(" ")
_indexes: WeakKeyDictionary[Field, "WordIndex"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Result):
    """The rows that hold every word of a query. The first `exact` have a cell that is the query and nothing more."""

    query: str
    rows: Ints = field(repr=False)
    count: int
    exact: int
    first: Any  # a frame of the first few: row, and what it says

    def summary(self) -> list[str]:
        exact = f", {self.exact:,} exactly" * bool(self.exact)
        return [f"{counted(self.count, 'row')} found for {shortened(self.query)!r}{exact}."]

    def tables(self) -> dict[str, Any]:
        return {"First matches": self.first}


def find(run: Run, query: str, *, within: Any = None, also: Sequence[Field] = (), job: Job | None = None) -> Matches:
    """The rows whose ids, labels, annotations and texts hold every word of `query`, in any case and within words.

    `within` names one field to search in their place; `also` adds fields that are not the data's own.
    The first search builds the index. An empty query matches nothing, and so builds it ahead of time.
    """
    import pandas as pd

    if not isinstance(query, str):
        raise ValueError(f"A query is text, not {query!r}.")
    job, dataset = job or Job(run.settings.threads), run.dataset
    if within is None:
        own = run.study.cached("searchable fields", lambda: _searchable(dataset), job)
        fields = [*own, *filter(None, [dataset.fields.annotated()]), *also]
    else:
        fields = [run.study.cached(("field", within), lambda: dataset.fields.resolve(within), job)]
    if not fields:
        raise ValueError("This data has no ids, labels or texts to search. Pass id=, or a table with such columns.")
    for each in fields:
        if each not in _indexes:
            _indexes[each] = WordIndex.of(each, job)
    indexes, words = [_indexes[each] for each in fields], query.casefold().split()
    found = np.full(dataset.n, bool(words))
    for word in dict.fromkeys(words):
        found &= np.logical_or.reduce([index.holding(word) for index in indexes])
    exact = found & np.logical_or.reduce([index.equal_to(words) for index in indexes])
    rows = np.concatenate([np.flatnonzero(exact), np.flatnonzero(found & ~exact)])
    first = pd.DataFrame({"row": rows[:_LISTED], "text": [describe_row(dataset, row) for row in rows[:_LISTED]]})
    return Matches(query, rows, len(rows), int(exact.sum()), first)


def describe_row(dataset: Dataset, row: int) -> str:
    """A row's most telling fields on one line."""
    return shortened(" · ".join(shortened(text) for text in dataset.fields.row(row).values() if text), 200)


@dataclass(frozen=True, eq=False)
class WordIndex:
    """The words of a field's cells. Categories index each level once."""

    vocabulary: Array  # UTF-8 bytes, with a space after each word
    cells: csr_array  # (words, cells)
    digests: Ints  # of each cell's words
    codes: Ints | None  # each row's cell, for categories

    @classmethod
    def of(cls, source: Field, job: Job) -> "WordIndex":
        job.stage("indexing")
        is_category = source.kind == "category"
        texts = [*source.levels, ""] if is_category else source.values.tolist()
        number: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        parts, lengths = [], [0]
        digests: list[int] = []
        for first in range(0, len(texts), _CELLS_AT_ONCE):
            job.advance(first / len(texts))
            cells = [shown(text).casefold().split() for text in texts[first : first + _CELLS_AT_ONCE]]
            parts.append(np.fromiter(map(number.__getitem__, itertools.chain.from_iterable(cells)), np.int32))
            lengths += map(len, cells)
            digests += map(_digest, cells)
        words = np.concatenate(parts)
        table = csr_array((np.ones(len(words), bool), words, np.cumsum(lengths)), (len(texts), len(number)))
        vocabulary = _bytes(" ".join([*number, ""]))
        return cls(vocabulary, table.T.tocsr(), np.array(digests, np.uint32), source.values if is_category else None)

    def holding(self, word: str) -> Array:
        """Whether each row has a word that contains this one."""
        marks = np.zeros(self.cells.shape[1], bool)
        _mark(self.vocabulary, _bytes(word), self.cells.indptr, self.cells.indices, marks)
        return self._by_row(marks)

    def equal_to(self, words: list[str]) -> Array:
        """Whether each row's cell is just these words."""
        return self._by_row(self.digests == _digest(words))

    def _by_row(self, marks: Array) -> Array:
        return marks if self.codes is None else marks[self.codes]


def _searchable(dataset: Dataset) -> list[Field]:
    """Ids are among the columns, unless they only count the rows or are a sub-map's row numbers."""
    fields, found = dataset.fields, []
    ids = {str(index.name or "id") for index in (fields.index, fields.ids) if index is not None}
    for name, column in fields.columns.items():
        if name in ids and not isinstance(column, Field):
            found.append(Field(name, "text", column))
        elif isinstance(column, Field) or column.dtype.kind in "OUST" or names_classes(name):
            found.append(fields.resolve(name))
    return [each for each in found if each.kind in ("category", "text")]


def _bytes(text: str) -> Array:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def _digest(words: list[str]) -> int:
    return zlib.crc32(" ".join(words).encode(errors="replace"))


@kernel
def _mark(vocabulary: Array, wanted: Array, starts: Ints, cells: Ints, marks: Array) -> None:
    word, marked = 0, -1
    for at in range(len(vocabulary) - len(wanted)):
        word += vocabulary[at] == _SPACE
        if vocabulary[at] == wanted[0] and word != marked:
            same = 1
            while same < len(wanted) and vocabulary[at + same] == wanted[same]:
                same += 1
            if same == len(wanted):
                marked = word
                for entry in range(starts[word], starts[word + 1]):
                    marks[cells[entry]] = True
