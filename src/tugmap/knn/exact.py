"""True nearest neighbours, by comparing every pair: a scan of dense Euclidean points, or blocks of any distances."""

from collections.abc import Callable

import numpy as np

from tugmap.knn.top_k import empty_lists, insert
from tugmap.runtime import simd
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import inline, kernel
from tugmap.runtime.job import Job
from tugmap.space.kernels import PANEL, accumulate, empty_tile, interleave, pack, span_of, squared_distances

LONGEST_LIST = 512  # more neighbours than this are found faster by sorting
_LOOK_EVERY = 16  # columns between two looks at whether a tile is already too far
_COLUMNS_AT_A_TIME = 8192
_SHUFFLE = 0x9E3779B1  # odd, so that multiplying by it permutes the 32-bit numbers
_UNSHUFFLE = pow(_SHUFFLE, -1, 2**32)


def distance_keys(distances: Floats, tags: Ints) -> Ints:
    """Distances packed with 32-bit tags, so that one fast integer sort orders by distance, then by tag.

    A positive float's bits sort as it does. NaN comes last. Narrowing a key to 32 bits gives its tag back.
    """
    keys = (np.asarray(distances, np.float32).view(np.int32) & 0x7FFFFFFF).astype(np.int64)  # -0.0 loses its sign
    keys <<= 32
    keys |= tags
    return keys


def key_distances(keys: Ints) -> Floats:
    """The distances that some keys were made of."""
    return (keys >> 32).astype(np.int32).view(np.float32)


def select_nearest(
    distances: Callable[[Ints, Ints], Floats], rows: Ints, columns: Ints, k: int, job: Job,
    *, own: bool = True, shuffle_ties: bool = True, block: int = 64, report: bool = False,
) -> tuple[Ints, Floats]:  # fmt: skip
    """For each of `rows` the k nearest of the ascending `columns`, nearest first, and their distances.

    With `own`, rows and columns number the same points, and none is its own neighbour. Each row then breaks ties in a
    random order of its own, since one order for all would make hubs; without `shuffle_ties` the lowest column wins.
    """
    found, nearest = np.empty((len(rows), k), np.int32), np.empty((len(rows), k), np.float32)
    shuffle, unshuffle = np.array([_SHUFFLE, _UNSHUFFLE] if shuffle_ties else [1, 1], np.uint32)

    def select(part: range) -> None:
        asking = rows[part.start : part.stop]
        salts = asking.astype(np.uint32)[:, None] * shuffle if own and shuffle_ties else np.zeros(1, np.uint32)
        salts = (salts ^ salts >> 15) * shuffle
        salts ^= salts >> 15
        best = np.empty((len(asking), 0), np.int64)
        for first in range(0, len(columns), _COLUMNS_AT_A_TIME):
            job.check()
            some = columns[first : first + _COLUMNS_AT_A_TIME]
            keys = distance_keys(distances(asking, some), (some.astype(np.uint32) ^ salts) * shuffle)
            if own:
                places = np.minimum(np.searchsorted(some, asking), len(some) - 1)
                selves = np.flatnonzero(some[places] == asking)
                keys[selves, places[selves]] = np.iinfo(np.int64).max
            if 2 * k < len(some):
                keys.partition(k - 1, axis=1)
            else:
                keys.sort(axis=1)
            best = np.sort(np.hstack([best, keys[:, :k]]), axis=1)[:, :k] if first or 2 * k < len(some) else keys[:, :k]
        found[part.start : part.stop] = best.astype(np.uint32) * unshuffle ^ salts
        nearest[part.start : part.stop] = np.fmin(key_distances(best), np.finfo(np.float32).max)

    if k:
        job.over_rows(len(rows), select, block, report)
    return found, nearest


def scan(
    points: Floats, k: int, job: Job, *, rows: Ints | None = None, queries: Floats | None = None
) -> tuple[Ints, Floats]:
    """The k nearest dense points and their squared distances, for `rows` of `queries` (default: of the points)."""
    source = points if queries is None else queries
    rows = np.arange(len(source)) if rows is None else np.asarray(rows)
    if k > LONGEST_LIST:
        every = np.arange(len(points))
        return select_nearest(
            lambda i, j: squared_distances(source[i], points[j]), rows, every, k, job, own=queries is None
        )
    selves = rows.astype(np.int32) if queries is None else np.full(len(rows), -1, np.int32)
    found, squares, span = np.empty((len(rows), k), np.int32), np.empty((len(rows), k), np.float32), span_of(points)

    def search(part: range) -> None:
        own = slice(part.start, part.stop)
        asking, lists = source[rows[own]], empty_lists(len(part), k)
        for first in range(0, len(points), span):
            _offer(asking, selves[own], pack(points[first : first + span]), first, k, *lists)
            job.check()
        found[own], squares[own] = lists[0][:, :k], lists[1][:, :k]

    job.over_rows(len(rows), search, int(np.clip(len(rows) // job.threads + 1, 4, 2048)))
    return found, squares


@inline
def _nearer(tile: tuple, index: int, bound: float) -> int:
    return simd.less_bits(tile[2 * index], bound) | simd.less_bits(tile[2 * index + 1], bound) << 8


@kernel
def _offer(
    queries: Floats, selves: Ints, panels: Floats, first_point: int, k: int, found: Ints, squares: Floats
) -> None:
    """Offer packed points to the queries' lists, each query skipping its own row."""
    d, kth, last = queries.shape[1], k - 1, len(queries) - 1
    spill, four = np.empty(4 * PANEL, np.float32), np.empty((d, 4), np.float32)
    for a in range(0, len(queries), 4):
        b, c, e = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        interleave(queries, (a, b, c, e), four)
        for panel in range(len(panels)):
            tile, hits, column = empty_tile(), 1, 0
            while hits and column < d:
                until = column + _LOOK_EVERY if column + 2 * _LOOK_EVERY <= d else d
                tile = accumulate(tile, four, panels, panel * d, column, until)
                hits = _nearer(tile, 0, squares[a, kth]) | _nearer(tile, 1, squares[b, kth]) << 16
                hits |= _nearer(tile, 2, squares[c, kth]) << 32 | _nearer(tile, 3, squares[e, kth]) << 48
                column = until
            if not hits:
                if squares[a, kth] + squares[b, kth] + squares[c, kth] + squares[e, kth] == 0:
                    break  # nothing beats k duplicates
                continue
            for index in range(8):
                simd.store(spill, 8 * index, tile[index])
            while hits:
                bit = simd.lowest_bit(hits)
                hits &= hits - 1
                row, point = a + (bit >> 4), first_point + panel * PANEL + (bit & 15)
                if row <= last and point != selves[row]:
                    insert(found, squares, row, point, spill[bit])
