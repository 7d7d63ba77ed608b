"""Prototypes: the few rows that are laid out against one another, and against which all others are placed."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from tugmap.engine.loop import Phase, State
from tugmap.forces.context import Force
from tugmap.forces.drag import DragSprings
from tugmap.forces.springs import PrototypePlacement, Springs, Stiffness, locator, padded
from tugmap.graph.affinities import Affinity
from tugmap.graph.cache import DatasetCache
from tugmap.knn.sharded import Use, over_distances
from tugmap.methods.starts import IterationSettings
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.settings import Setting, number
from tugmap.space.space import Space

_SPARE_CANDIDATES = 1000
_LEARNING_STEPS = 40


class PrototypeSettings(IterationSettings, total=False):
    """Of the spring methods."""

    prototypes: Annotated[
        int, Setting("Rows that are laid out against one another.", 1000, number(3, 10_000, whole=True))
    ]


@dataclass(frozen=True)
class Prototypes:
    """The leading `count` rows of `order`, with the distances among them."""

    space: Space
    order: Ints
    lengths: Floats  # (count, count), padded
    mean: float
    spread: float

    @classmethod
    def choose(cls, space: Space, count: int, seed: int, job: Job, greedy: bool = True) -> "Prototypes":
        """The medoid first, then each time the row that most lowers the summed distance to a nearest prototype.

        In large data the candidates are a random sample. Without `greedy`, the prototypes are.
        """
        count = min(count, space.n)
        shuffled = np.random.default_rng(seed).permutation(space.n)
        sample = shuffled[: count + _SPARE_CANDIDATES * greedy]
        table = over_distances(space, sample, sample, np.asarray, job)
        if greedy:
            chosen = _greedy_medoids(table, count)
            table = table[np.ix_(chosen, chosen)]
            shuffled[: len(sample)] = sample[np.concatenate([chosen, np.setdiff1d(np.arange(len(sample)), chosen)])]
        pairs = max(1, count * (count - 1))
        mean = table.sum(dtype=float) / pairs
        spread = np.sqrt(max(0, np.einsum("ij,ij->", table, table, dtype=float) / pairs - mean**2))
        return cls(space, shuffled, padded(table), float(mean), float(spread))

    @property
    def count(self) -> int:
        return len(self.lengths)

    @property
    def learning_steps(self) -> int:
        """The steps, at a run's end, in which the other rows are placed."""
        return learning_steps(self.space.n, self.count)

    def forces(self, cache: DatasetCache, seed: int) -> list[Force]:
        """Springs among the prototypes, and the arrival of rows among them."""

        def over_lengths(rows: range, anchors: int, use: Use, job: Job) -> Floats:
            if rows.stop <= self.count:
                return use(self.lengths[rows.start : rows.stop, :anchors].copy())
            return over_distances(self.space, self.order[rows.start : rows.stop], self.order[:anchors], use, job)

        drag = DragSprings(lambda job: cache.graph(job, Affinity("uniform"), seed), self.order, 0.8)
        return [Springs(self.lengths, self.mean), PrototypePlacement(over_lengths, self.count), drag]

    def learning(self, state: State, curve: Stiffness, shown: int | None = None) -> Phase | None:
        """The phase, if it is time, in which the prototypes hold still and the other rows arrive in batches."""
        steps, left = min(self.learning_steps, state.end), state.end - state.step
        if not 0 < left <= steps:
            return None
        first, last = (self.space.n - (self.space.n - self.count) * later // steps for later in (left, left - 1))
        dials = {"curve": curve, "sprung": 0, "anchors": self.count, "arriving": range(first, last)}
        return Phase("learning the space", dials, shown)

    def place(self, new: Space, positions: Floats, curve: Stiffness, job: Job) -> Floats:
        """Where the rows of `new` come to rest among the prototypes."""
        locate = locator(positions[: self.count], curve)
        return over_distances(self.space, np.arange(new.n), self.order[: self.count], locate, job, new)[:, :2].copy()


def learning_steps(n: int, prototypes: int) -> int:
    return min(_LEARNING_STEPS, max(0, n - prototypes))


@kernel
def _greedy_medoids(table: Floats, count: int) -> Ints:
    """A row's gain only ever falls, so only the row with the best old gain needs a fresh look."""
    chosen = np.empty(count, np.int64)
    nearest = np.full(len(table), table.max(), np.float32)
    gains, looked = np.full(len(table), np.inf, np.float32), np.full(len(table), -1)
    for rank in range(count):
        while True:
            best = 0
            for row in range(len(gains)):
                best = row if gains[row] > gains[best] else best
            if looked[best] == rank:
                break
            gain = np.float32(0)
            for row in range(len(table)):
                gain += max(nearest[row] - table[best, row], np.float32(0))
            gains[best], looked[best] = gain, rank
        chosen[rank], gains[best] = best, -1
        for row in range(len(table)):
            nearest[row] = min(nearest[row], table[best, row])
    return chosen
