"""Texts as a data set: tf-idf rows, compared by cosine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.data.field import shown
from tugmap.data.series import is_series, loose_column
from tugmap.io.arrays import feature_dataset
from tugmap.io.ids import labelled_fields
from tugmap.io.table import Table, as_table, is_table
from tugmap.io.words import STOP_WORDS, word_counts
from tugmap.runtime.arrays import Floats
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import counted, listed
from tugmap.space.matrices import Matrix

MOST_WORDS = 50_000
FEW_TEXTS = 100  # below this, even a word that only one text has is kept


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """The fitted vocabulary, and each word's inverse document frequency."""

    columns: list[str]
    words: list[str]
    idf: Floats

    def __call__(self, new: Any) -> Matrix:
        """Return the tf-idf rows of one text, of several, or of a table with the text columns."""
        if is_table(new):
            table = as_table(new, "The new table")
            texts = _joined(table, table.pick(self.columns))
        elif isinstance(new, str) or is_texts(new):
            texts = _joined(table_of_texts([new] if isinstance(new, str) else new), ["text"])
        else:
            raise ValueError(f"The map was made from texts, so new rows are strings or a table with {self.columns}.")
        return self.weigh(*word_counts(texts))

    def weigh(self, counts: Matrix, words: list[str]) -> Matrix:
        """Return (1 + log count) * idf of the vocabulary's words, with each row at length 1."""
        place = {word: place for place, word in enumerate(self.words)}
        columns, counts = np.array([place.get(word, -1) for word in words], np.int32), counts.tocoo()
        known = columns[counts.col] >= 0
        cells = (counts.row[known], columns[counts.col[known]])
        weights = sparse.csr_array((counts.data[known], cells), shape=(counts.shape[0], len(self.words)))
        weights.sort_indices()
        weights.data = ((1 + np.log(weights.data)) * self.idf[weights.indices]).astype(np.float32)
        weights.data /= np.repeat(np.sqrt(weights.power(2).sum(axis=1)), np.diff(weights.indptr))
        return weights


def is_texts(given: Any) -> bool:
    """Whether the input is a flat sequence of strings, some of which may be missing."""
    flat = isinstance(given, list | tuple) or is_series(given) or (isinstance(given, np.ndarray) and given.ndim == 1)
    if not flat:
        return False
    first = next((item for item in given if isinstance(item, str) or np.iterable(item) or shown(item)), None)
    return isinstance(first, str)


def table_of_texts(texts: Any) -> Table:
    """Return a sequence of strings as a table with the one column "text"."""
    return Table(
        len(texts), {"text": loose_column("text", texts)}, texts.index if is_a(texts, "pandas", "Series") else None
    )


def open_texts(table: Table, text: Any, metric: str, reduce: Any) -> Dataset:
    """Open one or several columns of texts. A text with no word of the vocabulary has no distances."""
    columns = table.pick(text)
    counts, found = word_counts(_joined(table, columns))
    spread = np.bincount(counts.indices, minlength=len(found)).tolist()
    least = 1 if table.n < FEW_TEXTS else 2
    texts_with = {word: n for word, n in zip(found, spread, strict=True) if n >= least and word not in STOP_WORDS}
    if not texts_with:
        raise ValueError(
            f"No words to compare in {listed(columns)}: only numbers, stop words and words that no two texts share."
        )
    words = sorted(sorted(sorted(texts_with), key=texts_with.__getitem__, reverse=True)[:MOST_WORDS])
    encoder = TextEncoder(columns, words, np.log((1 + table.n) / (1 + np.array([texts_with[w] for w in words]))) + 1)
    matrix = encoder.weigh(counts, found)
    fields = replace(labelled_fields(table, last=columns), matrix=matrix, matrix_names=words)
    notes = [f"used {listed(columns)} as tf-idf of {counted(len(words), 'word')}"]
    return feature_dataset(matrix, metric, reduce, fields, encoder, names=words, notes=notes, noun="word")


def _joined(table: Table, columns: list[str]) -> list[str]:
    return ["\n".join(map(shown, parts)) for parts in zip(*map(table.cells, columns), strict=True)]
