"""PaCMAP's forces between fixed pairs."""

from dataclasses import dataclass

from tugmap.forces.edges import Edges, sum_over_edges
from tugmap.forces.moment import Moment, Term
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.simd import Vector


@dataclass(frozen=True)
class PairForce:
    """Descend weight * t / (knee + t) for each pair, where t = 1 + d². A negative weight repels."""

    edges: Edges
    knee: float
    dial: str  # the schedule's name for the weight

    def __call__(self, moment: Moment) -> Term | None:
        strength = 2.0 * self.knee * moment.dials[self.dial]
        if not strength:
            return None
        return lambda rows, force: _pull(
            self.knee + 1.0, strength, rows.start, rows.stop, self.edges.arrays, moment.positions, force
        )


@inline
def _law(d2: Vector, weight: Vector, shape: tuple) -> Vector:
    base = d2 + shape[0]
    return weight / (base * base)


@kernel
def _pull(offset: float, strength: float, first: int, last: int, edges: tuple, y: Floats, force: Floats) -> None:
    sum_over_edges(_law, (offset,), strength, first, last, edges, y, force)
