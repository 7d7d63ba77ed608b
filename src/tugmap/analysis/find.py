"""Searching ids, labels and texts.

A field's cells are folded and laid end to end once. A query scans those bytes, so there is no index to wait for.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tugmap.analysis.results import Result, shortened
from tugmap.data.columns import Column, as_text, is_class_name
from tugmap.data.dataset import Dataset
from tugmap.run.run import Run
from tugmap.runtime.arrays import Array, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted

_LISTED = 20
_CELLS_AT_ONCE = 16_384
_BEFORE, _AFTER = 30, 70  # characters around a match
_INSIDE, _WORD_START, _WHOLE_WORD, _WHOLE_CELL = 1, 2, 3, 4
_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])
_TERM = re.compile(r'["“„]([^"“”]*)["“”]?|(\S+)')  # a phrase in quotes, which may still be open, or a word
_ROW_NUMBER = re.compile(r"(row )?([0-9]{1,18})")
_folded: WeakKeyDictionary[Column, "Folded"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Result):
    """The rows that hold every word of a query, best first. The first `exact` have a cell that is just the query."""

    query: str
    rows: Ints = field(repr=False)
    count: int
    exact: int
    first: Any  # a frame of the first few: row, what it says, and the words around its match

    def summary(self) -> list[str]:
        exact = f", {self.exact:,} exactly" if self.exact else ""
        return [f"{counted(self.count, 'row')} found for {shortened(self.query)!r}{exact}."]

    def tables(self) -> dict[str, Any]:
        return {"Best matches": self.first}


def find(run: Run, query: str, *, within: Any = None, also: Sequence[Column] = (), job: Job | None = None) -> Matches:
    """The rows whose ids, labels, annotations and texts hold every word of `query`, in any case and within words.

    Words in quotes must stand together. "row 12" finds that row, and so does "12" unless a cell is just that.
    Whole cells rank above whole words, those above the starts of words, and shorter cells above longer ones.
    `within` names one field to search in their place; `also` adds fields that are not the data's own.
    """
    import pandas as pd

    if not isinstance(query, str):
        raise ValueError(f"A query is text, not {query!r}.")
    job, dataset = job or Job(run.settings.threads), run.dataset
    if within is None:
        own = run.cache.cached("searchable fields", lambda: _searchable(dataset), job)
        fields = [*own, *filter(None, [dataset.metadata.annotated()]), *also]
    else:
        fields = [dataset.metadata.resolve(within)]
    terms = _terms(query.casefold())
    number = _ROW_NUMBER.fullmatch(" ".join(terms)) if within is None else None
    if terms and not fields and not number:
        raise ValueError("This data has no ids, labels or texts to search. Pass id=, or a table with such columns.")
    for each in fields:
        if each not in _folded:
            _folded[each] = Folded.of(each, job)
    rows, exact = _ranked([_folded[each] for each in fields], terms, dataset.n)
    if number and not exact and len(first := _numbered(dataset, int(number[2]), by_position=bool(number[1]))):
        rows, exact = first if number[1] else np.concatenate([first, rows[~np.isin(rows, first)]]), len(first)
    listed = rows[:_LISTED]
    table = {
        "row": listed,
        "text": [describe_row(dataset, row) for row in listed],
        "match": [_snippet([each.text(row) for each in fields], query) for row in listed],
    }
    return Matches(query, rows, len(rows), exact, pd.DataFrame(table))


def describe_row(dataset: Dataset, row: int) -> str:
    """A row's most telling fields on one line."""
    return shortened(" · ".join(shortened(text) for text in dataset.metadata.row(row).values() if text), 200)


def around_match(text: str, query: str) -> tuple[str, str, str] | None:
    """A text cut into what comes before the query's best match, the match, and the rest."""
    terms = _terms(query)
    for wanted in map(re.escape, [" ".join(terms), *sorted(terms, key=len, reverse=True)]):
        for pattern in (rf"\b{wanted}\b", rf"\b{wanted}", wanted):
            if found := re.search(pattern, text, re.IGNORECASE):
                return text[: found.start()], found.group(), text[found.end() :]
    return None


@dataclass(frozen=True, eq=False)
class Folded:
    """A field's cells in lower case and with single spaces, as UTF-8. Categories have a cell for each level."""

    text: Array
    starts: Ints  # of each cell, and one past the last
    codes: Ints | None  # each row's cell, for categories

    @classmethod
    def of(cls, source: Column, job: Job) -> "Folded":
        is_category = source.kind == "category"
        cells = np.array([*source.levels, ""], object) if is_category else source.values
        parts = []
        for first in range(0, len(cells), _CELLS_AT_ONCE):
            job.check()
            some = cells[first : first + _CELLS_AT_ONCE].tolist()
            lines = [" ".join((str(cell) if type(cell) in (str, int) else as_text(cell)).split()) for cell in some]
            parts.append(_bytes("\n".join([*lines, ""]).casefold()))
        text = np.concatenate(parts)
        starts = np.concatenate([[0], 1 + np.flatnonzero(text == ord("\n"))])
        return cls(text, starts, source.values if is_category else None)

    def grades(self, wanted: str) -> Array:
        """How well each row's cell holds `wanted`, from 0 for not at all to _WHOLE_CELL."""
        grades = np.zeros(len(self.starts) - 1, np.int8)
        _grade(self.text, self.starts, _bytes(wanted), _IN_WORD, grades)
        return grades if self.codes is None else grades[self.codes]

    def lengths(self, rows: Ints) -> Ints:
        """The bytes in these rows' cells."""
        return np.asarray(np.diff(self.starts)[rows if self.codes is None else self.codes[rows]])


def _numbered(dataset: Dataset, number: int, by_position: bool) -> Ints:
    """The rows that a view shows under a number: a filtered frame's and a sub-map's keep their old ones."""
    if by_position or dataset.index is None or dataset.index.dtype.kind not in "iu":
        return np.arange(number, min(number + 1, dataset.n))
    return np.flatnonzero(dataset.index == number)


def _terms(query: str) -> list[str]:
    """A query's words and quoted phrases. Quotes that stand alone are searched for."""
    terms = [" ".join((phrase or word).split()) for phrase, word in _TERM.findall(query)]
    return [term for term in terms if term] or query.split()


def _ranked(fields: list[Folded], words: list[str], n: int) -> tuple[Ints, int]:
    """The matching rows, by the sum of their best grades for each word and for the phrase; and how many are exact."""
    if not words or not fields:
        return np.empty(0, np.intp), 0
    phrase, longest = " ".join(words), max(words, key=len)
    found, scores = np.ones(n, bool), np.zeros(n, np.int32)
    for wanted in dict.fromkeys([*words, phrase]):
        grades = np.array([each.grades(wanted) for each in fields])
        best = grades.max(axis=0)
        scores += best
        if wanted in words:
            found &= best > 0
        if wanted == longest:
            holders = grades > 0
        if wanted == phrase:
            exact = best == _WHOLE_CELL
    rows = np.flatnonzero(found)
    lengths = np.where(holders[:, rows], [each.lengths(rows) for each in fields], np.inf).min(axis=0)
    return rows[np.lexsort((lengths, -scores[rows], ~exact[rows]))], int(exact.sum())


def _snippet(cells: list[str], query: str) -> str:
    cuts = [cut for cell in cells if (cut := around_match(" ".join(cell.split()), query))]
    if not cuts:
        return ""
    before, match, after = max(cuts, key=lambda cut: (len(cut[1]), -len(cut[0]) - len(cut[2])))
    before = before if len(before) <= _BEFORE else "…" + before[-_BEFORE:].split(" ", 1)[-1]
    return before + match + (after if len(after) <= _AFTER else after[:_AFTER] + "…")


def _searchable(dataset: Dataset) -> list[Column]:
    """Ids are among the columns, unless they only count the rows or are a sub-map's row numbers."""
    fields, found = dataset.metadata, []
    ids = {str(index.name or "id") for index in (fields.index, fields.ids) if index is not None}
    for name, column in fields.columns.items():
        if not isinstance(column, Column) and (name in ids or column.dtype.kind in "OUST"):
            found.append(Column(name, "text", column))  # as it is: finding its levels would take longer than the search
        elif isinstance(column, Column) or is_class_name(name):
            found.append(fields.resolve(name))
    return [each for each in found if each.kind in ("category", "text")]


def _bytes(text: str) -> Array:
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


@kernel
def _grade(text: Array, starts: Ints, wanted: Array, in_word: Array, grades: Array) -> None:
    size = len(wanted)
    for cell in range(len(grades)):
        first, end = starts[cell], starts[cell + 1] - 1
        for at in range(first, end - size + 1):
            if text[at] != wanted[0]:
                continue
            same = 1
            while same < size and text[at + same] == wanted[same]:
                same += 1
            if same < size:
                continue
            if at > first and in_word[text[at - 1]]:
                grades[cell] = max(grades[cell], _INSIDE)
            elif in_word[text[at + size]]:
                grades[cell] = _WORD_START
            else:
                grades[cell] = _WHOLE_CELL if end - first == size else _WHOLE_WORD
                break
