"""Euclidean neighbours of sparse rows, such as texts, by an inverted index that tunes itself on a sample.

Each column lists its rows, largest value first. A query reads only the entries that add most to its dot products, up
to a budget. The rows that look nearest by those partial sums are then measured exactly.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tugmap.knn.exact import distance_keys, select_nearest
from tugmap.knn.refine import Sample, refine
from tugmap.knn.top_k import empty_lists, insert, rank_candidates
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.runtime.numerics import below, mix
from tugmap.space.kernels import Csr, csr_parts, sparse_squared_distances

# (entries that a query may read, recall at which that is enough), tried in turn: easy data is searched more thoroughly.
# The last budget bounds the work a row, whatever the number of rows.
BUDGETS = ((2000, 0.97), (4000, 0.96), (8000, 0.92), (16_000, 0.9), (32_000, 0.9))
_SORTED_AT_ONCE = 1 << 18


class _Index(NamedTuple):
    starts: Ints  # of each column
    rows: Ints
    values: Floats  # of the rows at length 1, falling in size within a column
    lengths: Floats
    shortest: Ints  # the rows by length


def sparse_search(
    points: Any, k: int, job: Job, *, unit: bool, seed: int = 0, queries: Any = None
) -> tuple[Ints, Floats]:
    """Nearly exact neighbours of CSR rows or of `queries`, and their squared distances. `unit` rows have length 1."""
    n, random = points.shape[0], np.random.default_rng(seed)
    index, every = _build(points, unit, job), np.arange(n)

    def exact(rows: Ints, source: Any = points) -> tuple[Ints, Floats]:
        def distances(i: Ints, j: Ints) -> Floats:
            return sparse_squared_distances(source[i], points[j[0] : j[-1] + 1], unit)

        return select_nearest(distances, rows, every, k, job, own=source is points, block=192)

    def search(source: Any, selves: Ints, budget: int, report: bool) -> tuple[Ints, Floats]:
        found, squares = np.empty((len(selves), k), np.int32), np.empty((len(selves), k), np.float32)

        def block(part: range) -> None:
            own, lists = slice(part.start, part.stop), empty_lists(len(part), k)
            asking, (candidates, scores) = source[own], empty_lists(len(part), 3 * k + 20 + budget // 100)
            counts = _propose(index, csr_parts(asking), selves[own], budget, k, unit, candidates, scores)
            rank_candidates(points, asking, candidates, counts, *lists, unit)
            found[own], squares[own] = lists[0][:, :k], lists[1][:, :k]

        job.over_rows(len(selves), block, 512, report)
        return found, squares

    sample = Sample.draw(n, random, exact)
    for budget, aim in BUDGETS:
        if (recall := sample.recall(search(points[sample.rows], sample.rows, budget, False)[1])) >= aim:
            break
    if queries is not None:
        asked = np.arange(queries.shape[0])
        return search(queries, np.full(len(asked), -1), budget, True) if recall >= aim - 0.1 else exact(asked, queries)
    found, squares = search(points, every, budget, True)
    refine(points, found, squares, every, sample, aim, job, unit)
    return found, squares


def _build(points: Any, unit: bool, job: Job) -> _Index:
    lengths = np.ones(points.shape[0]) if unit else np.sqrt(points.astype(np.float64).power(2).sum(axis=1))
    starts, rows, values = csr_parts(points.tocsc())
    values /= lengths[rows]

    def sort(span: tuple[int, int]) -> None:
        part = slice(starts[span[0]], starts[span[1]])
        columns = np.repeat(np.arange(*span), np.diff(starts[span[0] : span[1] + 1]))
        # Equal values are shuffled, or a list that is cut would always favour the first rows.
        order, places = np.random.default_rng(span[0]).permutation(len(columns)), np.arange(len(columns))
        order = order[np.sort(distance_keys(values[part][order], places))[::-1].astype(np.int32)]
        order = order[np.sort(columns[order] << 32 | places).astype(np.int32)]
        rows[part], values[part] = rows[part][order], values[part][order]

    cuts = np.searchsorted(starts, np.arange(0, points.nnz, _SORTED_AT_ONCE))
    job.map(sort, pairwise(np.unique([*cuts, points.shape[1]])))
    return _Index(starts, rows, values, lengths.astype(np.float32), np.argsort(lengths, kind="stable"))


@kernel
def _propose(
    index: _Index, queries: Csr, selves: Ints, budget: int, k: int, unit: bool, best: Ints, scores: Floats
) -> Ints:
    """Fill `best` with k or more distinct candidates for each query, and return their numbers.

    `best` and `scores` are empty lists. Of their width, k is kept for rows that share no column with the query.
    """
    starts, columns, values = queries
    n, wanted = len(index.lengths), best.shape[1] - k
    sums, counts = np.zeros(n, np.float32), np.zeros(len(selves), np.int32)
    touched = np.empty(budget + 1, np.int32)
    for row, own in enumerate(selves):
        entries, reached = slice(starts[row], starts[row + 1]), 0
        depths = _depths(index, columns[entries], values[entries], budget)
        for term, depth in enumerate(depths):
            first, weight = index.starts[columns[starts[row] + term]], values[starts[row] + term]
            for entry in range(np.uint64(first), np.uint64(first + depth)):
                point = np.uint32(index.rows[entry])
                touched[reached] = point
                reached += sums[point] == 0
                sums[point] += weight * index.values[entry]
        for point in touched[:reached]:
            length, product = index.lengths[point], sums[point]
            score, sums[point] = length * (length - 2 * product), 0  # the squared distance, less the query's length
            if score < scores[row, wanted - 1] and product > 0 and point != own:
                insert(best, scores, row, point, score)
        count = 0
        while count < wanted and best[row, count] >= 0:
            sums[best[row, count]] = 1
            count += 1
        # Unit rows that share no column are all equally far, so lots are drawn. Otherwise the shortest are nearest.
        draw = 0
        while count < k or (not unit and draw < k):
            filler = np.int64(below(mix(mix(0, own), draw), n)) if unit else index.shortest[draw]
            if sums[filler] == 0 and filler != own:
                best[row, count], sums[filler] = filler, 1
                count += 1
            draw += 1
        for point in best[row, :count]:
            sums[point] = 0
        counts[row] = count
    return counts


@inline
def _depths(index: _Index, columns: Ints, weights: Floats, budget: int) -> Ints:
    """How far to read each column: as far as its entries add more than a threshold, which is found by bisection."""
    few = np.zeros(len(columns), np.int64)
    many, tried = few.copy(), few.copy()
    high, few_total, many_total = 0.0, 0, 0
    for term, column in enumerate(columns):
        many[term] = index.starts[column + 1] - index.starts[column]
        many_total += many[term]
        high = max(high, abs(weights[term]))
    if many_total <= budget:
        return many
    low = high * 1e-4
    for _ in range(7):
        threshold, total = np.sqrt(low * high), 0
        for term, column in enumerate(columns):
            depth, left, least = few[term], many[term] - few[term], threshold / abs(weights[term])
            while left > 0:
                half = left + 1 >> 1
                depth += half * (abs(index.values[index.starts[column] + min(depth + half, many[term]) - 1]) > least)
                left >>= 1
            tried[term] = min(depth, many[term])
            total += tried[term]
        if total > budget:
            low, many_total, many, tried = threshold, total, tried, many
        else:
            high, few_total, few, tried = threshold, total, tried, few
    for term in range(len(columns)):  # entries that tie share the rest of the budget
        few[term] += (many[term] - few[term]) * (budget - few_total) // (many_total - few_total)
    return few
