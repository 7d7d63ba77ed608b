"""Genomic signatures: how often each word of k letters occurs in a sequence."""

from __future__ import annotations

from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from tugmap.data.chaos import LETTERS, LONGEST_WORD, words
from tugmap.io.fasta import Batch, Source, find_sources
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import listed, told_apart

if TYPE_CHECKING:
    import pandas as pd

_BLANK, _UNKNOWN, _AMINO = 4, 5, 6  # after the codes of A, C, G and T
_AMINO_SHARE = 0.1  # letters that no nucleotide code uses make up about a third of a protein

_CODES = np.full(256, _UNKNOWN, np.uint8)
for _letters, _code in [*zip(LETTERS, range(4), strict=True), ("U", 3), (" \t\r\n-.", _BLANK), ("EFIJLOPQZ", _AMINO)]:
    _CODES[list((_letters + _letters.lower()).encode())] = _code


def signatures(
    sequences: Any,
    k: int = 4,
    *,
    by: Literal["record", "file"] = "record",
    both_strands: bool = True,
    described: bool = False,
) -> pd.DataFrame:
    """The frequencies of all 4^k overlapping words: a row a record (or file) that sums to 1, and a column a word.

    `sequences` is a FASTA file (plain or compressed), a folder of them, FASTA text or a string of letters; a list of
    these; or a mapping from names to strings of letters. Case and alignment gaps are ignored, and U counts as T. No
    word spans an ambiguity code or two records. With `both_strands`, a word also counts as its reverse complement.
    A row without a single word is NaN, and a map parks it. `described` adds the column "description", with the
    rest of each record's header, if any has more than a name.
    """
    import pandas as pd

    if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= LONGEST_WORD:
        raise ValueError(f"k must be a whole number from 1 to {LONGEST_WORD}, not {k!r}.")
    if by not in ("record", "file"):
        raise ValueError(f'by must be "record" or "file", not {by!r}.')
    tally = _Tally(int(k), both_strands)
    for source in find_sources(sequences):
        tally.read(source, pooled=by == "file" and not source.bare)
    if not tally.names:
        raise ValueError("There are no sequences to count.")
    names = pd.Index(_distinct(tally.names, tally.origins), name="id")
    table, wordless = tally.finish()
    if wordless.all():
        raise ValueError(
            f"No word of {k} letters from A, C, G and T can be counted in {listed(map(repr, names))}: "
            "too short, or broken up by N or other codes."
        )
    table[wordless] = np.nan
    frame = pd.DataFrame(table, index=names, columns=words(int(k)), copy=False)
    if described and any(tally.descriptions):
        frame["description"] = pd.Categorical([text or None for text in tally.descriptions])
    return frame


class _Tally:
    """The finished rows, and the counts of the row that is being read."""

    def __init__(self, k: int, both_strands: bool) -> None:
        self.names: list[str] = []
        self.origins: list[str] = []
        self.descriptions: list[str] = []
        self._k, self._record = k, ""
        self._table, self._totals = np.zeros((0, 4**k)), np.zeros(0, np.int64)
        self._counts = np.zeros(4**k, np.int64)
        self._window = np.zeros(2, np.int64)  # the latest letters as a number, and how many of them are unbroken
        # Reversing the axes reverses a word, and flipping each axis complements it.
        self._partners = np.arange(4**k).reshape((4,) * k)
        self._partners = (np.flip(self._partners).T if both_strands else self._partners).ravel()

    def read(self, source: Source, pooled: bool) -> None:
        """Add a row for each of a source's records, or one for all if `pooled`."""
        if pooled:
            self._add_rows([source.name], [""], source)
        for batch in source.batches:
            row = len(self.names) - 1
            if not pooled:
                self._add_rows(batch.names, batch.descriptions, source)
            self._count(batch, row, pooled, source)
        if self.names:
            _close(self._counts, self._partners, self._table, self._totals, len(self.names) - 1)

    def finish(self) -> tuple[Floats, Ints]:
        """The table, and which of its rows have no word."""
        self._resize(len(self.names))
        return self._table, self._totals == 0

    def _count(self, batch: Batch, row: int, pooled: bool, source: Source) -> None:
        letters = np.frombuffer("".join(batch.pieces).encode("ascii", "replace"), np.uint8)
        lengths = np.fromiter(map(len, batch.pieces), np.int64, len(batch.pieces))
        state = (self._window, self._counts, self._partners, self._table, self._totals)
        aminos = _count(letters, lengths, _CODES, self._k, row, pooled, *state)
        if len(proteins := np.flatnonzero(aminos > _AMINO_SHARE * lengths)):
            piece = proteins[0]
            raise ValueError(
                f"{[self._record, *batch.names][piece]!r} in {source.name} looks like a protein "
                f"({batch.pieces[piece][:20]!r}...). Signatures count the words of DNA or RNA."
            )
        self._record = batch.names[-1] if batch.names else self._record

    def _add_rows(self, names: list[str], descriptions: list[str], source: Source) -> None:
        self.names += names
        self.descriptions += descriptions
        self.origins += [source.name] * len(names)
        rows, room = len(self.names), len(self._table)
        if rows > room:
            wanted = max(rows, room + room // 4)
            ensure_fits(8 * 4**self._k * (wanted - room), f"{self._k}-letter signatures of {rows:,} or more records")
            self._resize(wanted)

    def _resize(self, rows: int) -> None:
        # In place, so that the table is never held twice.
        self._table.resize((rows, 4**self._k), refcheck=False)
        self._totals.resize(rows, refcheck=False)


def _distinct(names: list[str], origins: list[str]) -> list[str]:
    """Names that tell rows apart: "file:id" if files share ids, and a count after any that still repeat."""
    distinct = len(set(names))
    if distinct == len(names):
        return names
    qualified = [f"{origin}:{name}" for origin, name in zip(origins, names, strict=True)]
    return told_apart(qualified if len(set(qualified)) > distinct else names)


@kernel
def _count(
    letters: Ints, lengths: Ints, codes: Ints, k: int, row: int, pooled: bool,
    window: Ints, counts: Ints, partners: Ints, table: Floats, totals: Ints,
) -> Ints:  # fmt: skip
    """Count a batch's words, starting in `row`, and return how many amino-acid letters each piece has."""
    aminos = np.zeros(len(lengths), np.int64)
    word, unbroken, mask, at = window[0], window[1], len(counts) - 1, 0
    for piece in range(len(lengths)):
        if piece > 0:
            unbroken = 0
            if not pooled:
                _close(counts, partners, table, totals, row)
                row += 1
        for position in range(np.uint64(at), np.uint64(at + lengths[piece])):
            code = np.int64(codes[letters[position]])
            if code < _BLANK:
                word = (word << 2) + code
                unbroken += 1
                if unbroken >= k:
                    counts[np.uint64(word & mask)] += 1
            elif code > _BLANK:
                unbroken = 0
                aminos[piece] += code == _AMINO
        at += lengths[piece]
    window[0], window[1] = word, unbroken
    return aminos


@kernel
def _close(counts: Ints, partners: Ints, table: Floats, totals: Ints, row: int) -> None:
    """Move the counts, if there are any, into a row of frequencies. A word's partner is itself or its other strand."""
    total = counts.sum()
    if total:
        share = 0.5 / total
        for word in range(len(counts)):
            table[row, word] = (counts[word] + counts[np.uint64(partners[word])]) * share
        totals[row] = total
        counts[:] = 0
