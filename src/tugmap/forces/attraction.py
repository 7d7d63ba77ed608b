"""Forces along fixed edges: t-SNE's attraction, which an infinite `dof` makes a linear spring, and PaCMAP's pairs."""

from dataclasses import dataclass

from tugmap.forces.context import StepContext, Term
from tugmap.forces.edges import Edges, sum_over_edges
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.simd import Vector


@dataclass(frozen=True)
class Attraction:
    """Pull i towards j with force exaggeration * strength * w_ij * (y_j - y_i) / (1 + d² / dof)."""

    edges: Edges
    strength: float = 1.0

    def __call__(self, context: StepContext) -> Term:
        strength, softness = self.strength * context.dials["exaggeration"], 1 / context.dials["dof"]
        return lambda rows, force: _attract(
            softness, strength, rows.start, rows.stop, self.edges.arrays, context.positions, force
        )


@inline
def _law(d2: Vector, weight: Vector, shape: tuple) -> Vector:
    return weight / (1.0 + d2 * shape[0])


@kernel
def _attract(softness: float, strength: float, first: int, last: int, edges: tuple, y: Floats, force: Floats) -> None:
    sum_over_edges(_law, (softness,), strength, first, last, edges, y, force)


@dataclass(frozen=True)
class PairForce:
    """Descend weight * t / (knee + t) for each pair, where t = 1 + d². A negative weight repels."""

    edges: Edges
    knee: float
    dial: str  # the schedule's name for the weight

    def __call__(self, context: StepContext) -> Term | None:
        strength = 2.0 * self.knee * context.dials[self.dial]
        if not strength:
            return None
        return lambda rows, force: _pull_pairs(
            self.knee + 1.0, strength, rows.start, rows.stop, self.edges.arrays, context.positions, force
        )


@inline
def _pair_law(d2: Vector, weight: Vector, shape: tuple) -> Vector:
    base = d2 + shape[0]
    return weight / (base * base)


@kernel
def _pull_pairs(offset: float, strength: float, first: int, last: int, edges: tuple, y: Floats, force: Floats) -> None:
    sum_over_edges(_pair_law, (offset,), strength, first, last, edges, y, force)
