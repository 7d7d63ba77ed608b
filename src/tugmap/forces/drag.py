"""Make the neighbours of a held point follow it. The methods' own attraction fades with distance, and would not."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tugmap.forces.context import StepContext, Term
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job


@dataclass(frozen=True)
class DragSprings:
    """Pull each free neighbour of a held row back to the offset from it that it had when the row was grabbed.

    Edges that were long then count for little, so dragging a cluster does not tear points out of the others.
    """

    graph: Callable[[Job], csr_array]  # in the space's order of rows
    order: Ints
    stiffness: float  # the most on one row, in the method's units of force

    def __call__(self, context: StepContext) -> Term | None:
        if not len(context.pinned):
            return None
        ties = None if "grabbed" in context.memory else context.memory.get("leash")
        context.keep["leash"] = ties or self._ties(context.memory.get("grabbed", context.positions), context)
        held, free, offsets, weights = context.keep["leash"]
        y, stiffness = context.positions, self.stiffness * max(1.0, context.dials.get("exaggeration", 1.0))
        pulls = (y[held] + offsets - y[free]) * (weights * np.float32(stiffness))[:, None]

        def add(rows: range, force: Floats) -> None:
            own = slice(*free.searchsorted([rows.start, rows.stop]))
            np.add.at(force, free[own], pulls[own])

        return add

    def _ties(self, grabbed: Floats, context: StepContext) -> tuple[Ints, Ints, Floats, Floats]:
        """The edges from held rows to free ones, sorted by the latter, with their offsets and weights."""
        graph = self.graph(context.job)
        edges = graph[self.order[context.pinned]].tocoo()
        rank = np.empty_like(self.order)
        rank[self.order] = np.arange(len(rank))
        held, other = context.pinned[edges.row], rank[edges.col]
        offsets = grabbed[other] - grabbed[held]
        lengths = np.hypot(*offsets.T)
        typical = np.median(lengths[lengths > 0]) if lengths.any() else 1
        weights = 0.5 / (1 + (lengths / (2 * typical)) ** 4)
        # Even a weak tie would carry off the cluster that a stranded part is being dragged home to.
        sample = np.arange(0, len(rank), 1 + len(rank) // 500)
        others = graph[self.order[sample]].tocoo()
        if others.nnz:
            usual = np.median(np.hypot(*(grabbed[rank[others.col]] - grabbed[sample[others.row]]).T))
            weights[lengths > 6 * usual] = 0
        kept = np.flatnonzero(~np.isin(other, context.pinned))
        kept = kept[np.argsort(other[kept], kind="stable")]
        weights = weights[kept] / np.maximum(np.bincount(other[kept], weights[kept]), 1)[other[kept]]
        return held[kept], other[kept].astype(np.intp), offsets[kept], weights.astype(np.float32)
