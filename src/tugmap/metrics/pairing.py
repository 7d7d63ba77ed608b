"""One map beside its data: what every measure is computed from."""

from dataclasses import dataclass
from functools import cached_property

from tugmap.graph.affinities import Perplexities
from tugmap.metrics.classes import Classes
from tugmap.metrics.grid import Grid
from tugmap.metrics.positions import distances_between
from tugmap.metrics.reference import Reference
from tugmap.metrics.sampling import Undefined, each_pair
from tugmap.runtime.arrays import Floats, Ints


@dataclass
class Pairing:
    """The usable rows' positions, with the data's Reference and the choices that single measures need."""

    reference: Reference
    positions: Floats
    labelled: Classes | None = None
    class_k: int | None = None
    affinity: str = "ranked"
    n_neighbors: int | None = None
    perplexity: Perplexities | None = None
    dof: float = 1.0

    @cached_property
    def grid(self) -> Grid:
        """The map, ready for neighbour queries."""
        return Grid(self.positions)

    @cached_property
    def nearest(self) -> Ints:
        """The k nearest rows on the map of each scored row."""
        return self.nearest_on_map(self.reference.k)

    @cached_property
    def pair_distances(self) -> Floats:
        """The distances on the map of the reference's pairs."""
        return each_pair(self.distances, self.reference.paired_rows)

    @property
    def classes(self) -> Classes:
        """The labelled rows."""
        if self.labelled is None:
            raise Undefined("labels are needed")
        return self.labelled

    def nearest_on_map(self, k: int) -> Ints:
        """The k nearest rows on the map of each scored row, nearest first."""
        reference = self.reference
        if len(reference.rows) == reference.n:
            return self.grid.all_neighbors(k, reference.job)
        return self.grid.neighbors(reference.rows, k)

    def distances(self, rows: Ints, columns: Ints) -> Floats:
        """A block of distances on the map, like `Space.distances` in the data."""
        return distances_between(self.positions[rows], self.positions[columns])
