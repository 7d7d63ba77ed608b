"""Measure an approximate search on a sample, and improve its lists by looking at the neighbours' neighbours."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tugmap.knn.top_k import empty_lists, rank_candidates
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.space.matrices import Matrix

_SAMPLE_ROWS = 384
_WIDTH = 12  # neighbours followed in each direction
_MOST_ROUNDS, _LEAST_GAIN = 6, 0.02  # a round that adds less to the recall is the last


def rank_weights(k: int) -> Floats:
    """What each of k neighbours adds to the recall. Those after the tenth matter less to a map, and count less."""
    weights = np.minimum(1, 10 / np.arange(1, k + 1)) ** 2
    return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class Sample:
    """Some rows with their true neighbours."""

    rows: Ints
    found: Ints
    squares: Floats

    @classmethod
    def draw(cls, n: int, random: np.random.Generator, exact: Callable[[Ints], tuple[Ints, Floats]]) -> "Sample":
        rows = random.choice(n, min(n, _SAMPLE_ROWS), replace=False)
        return cls(rows, *exact(rows))

    def recall(self, squares: Floats) -> float:
        """The weighted share of their true neighbours in lists with these distances. A tie is as good as a hit."""
        slack = np.float32(1 + 1e-5)
        hits = np.zeros(squares.shape[1])
        for true, listed in zip(self.squares, squares, strict=True):
            hits += np.searchsorted(listed, true * slack, "right")  # how many of the first 1, 2, ... k are listed
        hits = np.minimum(hits / len(squares), np.arange(1, len(hits) + 1))
        return float(np.diff(hits, prepend=0) @ rank_weights(len(hits)))


def refine(
    points: Matrix, found: Ints, squares: Floats, order: Ints, sample: Sample, aim: float, job: Job, unit: bool = False
) -> None:
    """Improve the lists in place, until the sample's recall reaches the aim or stalls. Each row writes only its own.

    In `order`, adjacent rows should be near one another, and so share the rows they look at.
    """
    k = found.shape[1]

    def improve(part: range) -> None:
        rows = order[part.start : part.stop]
        lists = empty_lists(len(rows), k)
        lists[0][:, :k], lists[1][:, :k] = found[rows], squares[rows]
        candidates, counts = _two_steps_away(links, rows, found)
        rank_candidates(points, points[rows], candidates, counts, *lists, unit)
        found[rows], squares[rows] = lists[0][:, :k], lists[1][:, :k]

    before = -1.0
    for _ in range(_MOST_ROUNDS):
        recall = sample.recall(squares[sample.rows])
        if recall >= aim or recall < before + _LEAST_GAIN:
            return
        before, links = recall, _both_ways(found, min(_WIDTH, k))
        job.over_rows(len(order), improve, 512, report=True)


@kernel
def _both_ways(found: Ints, width: int) -> Ints:
    """Each row's first neighbours, then the rows that rank it highest; a row pads its list with itself."""
    links, counts = np.empty((len(found), 2 * width), np.int32), np.full(len(found), width, np.int32)
    for row in range(len(found)):
        for slot in range(2 * width):
            links[row, slot] = found[row, slot] if slot < width else row
    for rank in range(width):
        for row in range(len(found)):
            other = found[row, rank]
            if counts[other] < 2 * width:
                links[other, counts[other]] = row
                counts[other] += 1
    return links


@kernel
def _two_steps_away(links: Ints, rows: Ints, found: Ints) -> tuple[Ints, Ints]:
    """For each row the points within two links that it does not list yet, and how many they are."""
    reach = links.shape[1]
    fresh, counts = np.empty((len(rows), reach * (reach + 1) + 1), np.int32), np.zeros(len(rows), np.int32)
    seen = np.zeros(len(links) + 7 >> 3, np.uint8)  # a bit for each point
    for at, row in enumerate(rows):
        seen[row >> 3] |= 1 << (row & 7)
        for other in found[row]:
            seen[other >> 3] |= 1 << (other & 7)
        for step in range(-1, reach):
            for other in links[row if step < 0 else links[row, step]]:
                fresh[at, counts[at]] = other
                counts[at] += ~seen[other >> 3] >> (other & 7) & 1
                seen[other >> 3] |= 1 << (other & 7)
        seen[row >> 3] = 0
        for marked in (found[row], fresh[at, : counts[at]]):
            for other in marked:
                seen[other >> 3] = 0
    return fresh, counts
