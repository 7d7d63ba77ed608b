"""Which words each text has, and how often."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words, so each sign counts
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"  # accents and Indic vowel signs, at which \w would cut a word
WORD = rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}](?:[^\W_{_UNSPACED}]|[{_MARKS}])+"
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


def word_counts(texts: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """Return a float32 matrix of counts, a row a text, and its columns' words, in lower case and in no set order."""
    # Splitting at punctuation is many times faster than the pattern, which then reads each distinct piece only once.
    pieces, distinct = _tally(
        texts, lambda text: text.lower().encode(errors="replace").translate(_BLANK_PUNCTUATION).split()
    )
    words, names = _tally(map(bytes.decode, distinct), re.compile(WORD).findall)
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
