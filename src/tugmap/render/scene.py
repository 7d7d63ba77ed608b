"""How the rows of a data set look, wherever they are drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tugmap.render.coloring import DIMMED_CODE, Coloring
from tugmap.render.edges import Edges, chosen_edges
from tugmap.runtime.arrays import Array


@dataclass(frozen=True, eq=False)
class Scene:
    """The colours and sizes that all panels and all renderers share. `selected` is a mask, or None for no selection."""

    coloring: Coloring
    selected: Array | None = None
    dims: bool = True  # whether the selection dims the rest
    graph: csr_array | None = None  # whose edges are drawn

    @property
    def n(self) -> int:
        """The number of points."""
        return len(self.coloring.codes)

    @property
    def opacity(self) -> float:
        """How much of what lies beneath it one point hides."""
        return 0.72

    @property
    def least_radius(self) -> float:
        """As a share of a panel's shorter side. Few points stay visible however they crowd."""
        return min(0.0048, max(0.0002, 0.25 / math.sqrt(self.n)))

    @property
    def greatest_radius(self) -> float:
        """In CSS pixels."""
        return 5.0 if self.n < 500 else 4.0

    @cached_property
    def edges(self) -> Edges | None:
        """The graph's edges, or only the selection's while it dims the rest."""
        return None if self.graph is None else chosen_edges(self.graph, self.selected if self.dims else None)

    def shown_codes(self, highlight: Sequence[int] = (), rows: Array | slice = slice(None)) -> Array:
        """Each point's colour code, dimmed unless it is selected and among the `highlight` codes, if there are any."""
        codes = self.coloring.codes[rows]
        if highlight:
            codes = np.where(np.isin(codes, highlight, kind="table"), codes, DIMMED_CODE)
        return codes if self.selected is None or not self.dims else np.where(self.selected[rows], codes, DIMMED_CODE)
