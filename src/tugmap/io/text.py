"""Texts as a data set: the tf-idf weights of their words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from tugmap.data.columns import as_text, as_values, is_series
from tugmap.data.constructors import from_features
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import HOVER_COLUMNS, table_metadata
from tugmap.data.table import Table, as_table, is_table
from tugmap.runtime.arrays import Floats
from tugmap.runtime.extras import is_a
from tugmap.runtime.messages import Description, counted, listed
from tugmap.space.matrices import Matrix

MOST_WORDS = 50_000
FEW_TEXTS = 100  # below this, even a word that only one text has is kept

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words, so each sign counts
_MARKS_OF_FORMAT_1 = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"  # saved vocabularies have words cut at other marks
_BLANK_PUNCTUATION = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))

# Function words only. scikit-learn's list also drops "system", "fire", "bill" and "interest", which are topics.
_ENGLISH = """
about above across after afterwards again against all almost alone along already also although always am among amongst
an and another any anybody anyhow anyone anything anyway anywhere are aren around as at be became because become becomes
been before behind being below beside besides between beyond both but by can cannot could couldn did didn do does doesn
doing don done down during each eg either else elsewhere enough etc even ever every everybody everyone everything
everywhere except few for from further get gets go got had hadn has hasn have haven having he hence her here hers
herself him himself his how however ie if in indeed into is isn it its itself just least less ll many may me meanwhile
might mine more moreover most mostly much must my myself namely neither never nevertheless next no nobody none nor not
nothing now nowhere of off often on once one only onto or other others otherwise our ours ourselves out over own per
perhaps please quite rather re same see seem seemed seems several shall she should shouldn since so some somehow someone
something sometimes somewhere still such than that the their theirs them themselves then there thereby therefore these
they this those though through throughout thus to together too toward towards two under unless until up upon us ve very
via was wasn we well were weren what whatever when whenever where whereas wherever whether which while who whoever whole
whom whose why will with within without would wouldn yet you your yours yourself yourselves
"""
STOP_WORDS = frozenset(_ENGLISH.split())


@dataclass(frozen=True, eq=False)
class TextEncoder:
    """The fitted vocabulary, and each word's inverse document frequency."""

    columns: list[str]
    words: list[str]
    idf: Floats
    marks: str = _MARKS_OF_FORMAT_1  # the accents and vowel signs that were taken as parts of words

    def __call__(self, new: Any) -> Matrix:
        """Return the tf-idf rows of one text, of several, or of a table with the text columns."""
        if is_table(new):
            table = as_table(new, "The new table")
            texts = _joined(table, table.pick(self.columns))
        elif isinstance(new, str) or is_texts(new):
            texts = _joined(table_of_texts([new] if isinstance(new, str) else new), ["text"])
        else:
            raise ValueError(f"The map was made from texts, so new rows are strings or a table with {self.columns}.")
        return self.weigh(*word_counts(texts, self.marks))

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
    first = next((item for item in given if isinstance(item, str) or np.iterable(item) or as_text(item)), None)
    return isinstance(first, str)


def table_of_texts(texts: Any) -> Table:
    """Return a sequence of strings as a table with the one column "text"."""
    return Table(
        len(texts), {"text": as_values("text", texts)}, texts.index if is_a(texts, "pandas", "Series") else None
    )


def open_texts(table: Table, text: Any, metric: str, reduce: Any) -> Dataset:
    """Open one or several columns of texts. A text with no word of the vocabulary has no distances."""
    encoder, matrix = _fitted(table, table.pick(text))
    columns, words = encoder.columns, encoder.words
    metadata = replace(table_metadata(table, last=columns), matrix=matrix, matrix_names=words)
    notes: list[str] = [Description(f"used {listed(columns)} as tf-idf of {counted(len(words), 'word')}")]
    return from_features(matrix, metric, reduce, metadata, encoder, names=words, notes=notes, noun="word")


def with_texts(dataset: Dataset, text: Any) -> Dataset:
    """Give words to a data set that is mapped by something else. `text` names columns, or holds a text for each row."""
    metadata = dataset.metadata
    names: Any = [text] if isinstance(text, str) or not np.iterable(text) else text
    if len(names) == dataset.n and not all(str(name) in metadata.columns for name in names) and names is text:
        places, values = metadata.align(text, "text"), as_values("text", text)
        metadata = replace(
            metadata,
            columns=metadata.columns | {"text": values.take(np.arange(dataset.n) if places is None else places)},
        )
        names = ["text"]
    elif len(names) > len(metadata.columns) + 1:
        raise ValueError(f"text names columns, or has a text for each of the {dataset.n:,} rows, not {len(names):,}.")
    table = Table(dataset.n, metadata.columns)
    encoder, matrix = _fitted(table, table.pick(names))
    # Hover shows what it would if the texts were mapped, before any measurements.
    others = [name for name in metadata.hover_order or metadata.columns if name not in encoder.columns]
    measured = [name for name in others if name in (dataset.feature_names or ())]
    order = (
        *[name for name in others if name not in measured][: HOVER_COLUMNS - len(encoder.columns)],
        *encoder.columns,
    )
    metadata = replace(metadata, matrix=matrix, matrix_names=encoder.words, texts=(*encoder.columns,))
    metadata = replace(metadata, hover_order=tuple(dict.fromkeys([*order, *others])))
    note = Description(f"names and explanations come from the words of {listed(encoder.columns)}")
    return replace(dataset, metadata=metadata, notes=[*dataset.notes, note])


def text_columns(dataset: Dataset) -> tuple[str, ...]:
    """Return the columns whose words the metadata's matrix weighs, whether or not the map is made from them."""
    return (*dataset.encoder.columns,) if isinstance(dataset.encoder, TextEncoder) else dataset.metadata.texts


def _fitted(table: Table, columns: list[str]) -> tuple[TextEncoder, Matrix]:
    counts, found = word_counts(_joined(table, columns))
    spread = np.bincount(counts.indices, minlength=len(found)).tolist()
    least = 1 if table.n < FEW_TEXTS else 2
    texts_with = {word: n for word, n in zip(found, spread, strict=True) if n >= least and word not in STOP_WORDS}
    if not texts_with:
        raise ValueError(
            f"No words to compare in {listed(columns)}: only numbers, stop words and words that no two texts share."
        )
    words = sorted(sorted(sorted(texts_with), key=texts_with.__getitem__, reverse=True)[:MOST_WORDS])
    idf = np.log((1 + table.n) / (1 + np.array([texts_with[word] for word in words]))) + 1
    encoder = TextEncoder(columns, words, idf, combining_marks())
    return encoder, encoder.weigh(counts, found)


def _joined(table: Table, columns: list[str]) -> list[str]:
    return ["\n".join(map(as_text, parts)) for parts in zip(*map(table.cells, columns), strict=True)]


@cache
def combining_marks() -> str:
    """Return, as ranges for a pattern, the accents, vowel signs and joiners of every script."""
    codes = np.array([code for code in range(0x300, 0x1F000) if unicodedata.category(chr(code))[0] == "M"])
    codes = codes[(codes < 0xFE00) | (codes > 0xFE0F)]  # these only choose how an emoji looks
    runs = np.split(codes, np.flatnonzero(np.diff(codes) > 1) + 1)
    return "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs) + "\u200c\u200d"


def word_pattern(marks: str | None = None) -> str:
    """Return the pattern of a word: a letter and at least one more letter, digit or mark; or a Chinese character."""
    return rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}](?:[^\W_{_UNSPACED}]|[{marks or combining_marks()}])+"


def word_counts(texts: Sequence[str], marks: str | None = None) -> tuple[sparse.csr_array, list[str]]:
    """Return a float32 matrix of counts, a row a text, and its columns' words, in lower case and in no set order."""
    # Splitting at punctuation is many times faster than the pattern, which then reads each distinct piece only once.
    pieces, distinct = _tally(
        texts, lambda text: text.lower().encode(errors="replace").translate(_BLANK_PUNCTUATION).split()
    )
    words, names = _tally(map(bytes.decode, distinct), re.compile(word_pattern(marks)).findall)
    return pieces @ words, names


def _tally(items: Iterable[Any], parts_of: Callable[[Any], list[Any]]) -> tuple[sparse.csr_array, list[Any]]:
    """Return a row for each item, with a 1 for each of its parts, and the columns' parts. Repeats are not summed."""
    numbers: defaultdict[Any, int] = defaultdict(count().__next__)
    columns: list[int] = []
    starts = [0]
    for item in items:
        columns += map(numbers.__getitem__, parts_of(item))
        starts.append(len(columns))
    parts = (np.ones(len(columns), np.float32), np.array(columns, np.int32), starts)
    return sparse.csr_array(parts, shape=(len(starts) - 1, len(numbers))), list(numbers)
