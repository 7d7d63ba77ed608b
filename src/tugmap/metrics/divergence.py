"""t-SNE's loss: KL = sum p log(p / w) + log Z, with w = (1 + d² / dof)^-dof and Z the sum of w over ordered pairs."""

import numpy as np
from scipy.sparse import csr_array

from tugmap.graph.affinities import Affinity
from tugmap.metrics.inputs import ScoredMap
from tugmap.metrics.reference import Estimate, Undefined, draw, mean_of
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel


def overall_kl(scored: ScoredMap) -> Estimate:
    """The divergence. Only Z is sampled, so the error is that of log Z."""
    terms, error = _terms(scored)
    return Estimate(float(terms.mean()), error)


def kl_per_row(scored: ScoredMap) -> Floats:
    """n times a row's terms of the sum, so that their mean is the divergence."""
    return _terms(scored)[0]


def _terms(scored: ScoredMap) -> tuple[Floats, float]:
    reference, positions, dof = scored.reference, scored.positions, float(scored.dof)
    reference.require_rows(2)
    n, job = reference.n, reference.job
    graph: csr_array = reference.cache.graph(job, Affinity.of(vars(scored)))
    rows = draw(n, reference.size, reference.seed)

    def kernel_sums(block: range) -> Floats:
        return _kernel_sums(rows[block.start : block.stop], positions, dof)

    z = mean_of(n * np.concatenate(job.over_rows(len(rows), kernel_sums, block=max(1, (1 << 23) // n))), n)
    if z.value == 0:
        raise Undefined("the points are so far apart that the kernel is 0 everywhere")
    p = graph.data / graph.data.sum(dtype=np.float64)
    return n * _row_terms(graph.indptr, graph.indices, p, positions, dof, np.log(z.value)), z.error / z.value


@inline
def _squared(positions: Floats, i: int, j: int) -> float:
    return float((positions[i, 0] - positions[j, 0]) ** 2 + (positions[i, 1] - positions[j, 1]) ** 2)


@inline
def _log_kernel(squared: float, dof: float) -> float:
    return float(-squared if dof == np.inf else -dof * np.log1p(squared / dof))


@kernel
def _kernel_sums(rows: Ints, positions: Floats, dof: float) -> Floats:
    sums = np.empty(len(rows))
    for slot, i in enumerate(rows):
        total = 0.0
        for j in range(len(positions)):
            squared = _squared(positions, i, j)
            total += (j != i) * (1 / (1 + squared) if dof == 1 else np.exp(_log_kernel(squared, dof)))
        sums[slot] = total
    return sums


@kernel
def _row_terms(starts: Ints, neighbors: Ints, p: Floats, positions: Floats, dof: float, log_z: float) -> Floats:
    terms = np.zeros(len(positions))
    for i in range(len(positions)):
        for edge in range(starts[i], starts[i + 1]):
            if p[edge] > 0:
                terms[i] += p[edge] * (
                    np.log(p[edge]) - _log_kernel(_squared(positions, i, neighbors[edge]), dof) + log_z
                )
    return terms
