"""The attraction of t-SNE; with an infinite `dof` it is the linear spring of SNE and ForceAtlas2."""

from dataclasses import dataclass

from tugmap.forces.edges import Edges, sum_over_edges
from tugmap.forces.moment import Moment, Term
from tugmap.runtime.arrays import Floats
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.simd import Vector


@dataclass(frozen=True)
class Attraction:
    """Pull i towards j with force exaggeration * strength * w_ij * (y_j - y_i) / (1 + d² / dof)."""

    edges: Edges
    strength: float = 1.0

    def __call__(self, moment: Moment) -> Term:
        strength, softness = self.strength * moment.dials["exaggeration"], 1 / moment.dials["dof"]
        return lambda rows, force: _attract(
            softness, strength, rows.start, rows.stop, self.edges.arrays, moment.positions, force
        )


@inline
def _law(d2: Vector, weight: Vector, shape: tuple) -> Vector:
    return weight / (1.0 + d2 * shape[0])


@kernel
def _attract(softness: float, strength: float, first: int, last: int, edges: tuple, y: Floats, force: Floats) -> None:
    sum_over_edges(_law, (softness,), strength, first, last, edges, y, force)
