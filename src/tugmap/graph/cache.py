"""The work that several runs and scores on one data set share."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar, Unpack, cast

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.dataset import Dataset
from tugmap.data.metadata import Metadata
from tugmap.data.space import build_space
from tugmap.graph.affinities import Affinity
from tugmap.graph.spectral.layout import spectral_layout
from tugmap.io.load import open_data
from tugmap.knn.duplicates import find_copies
from tugmap.knn.search import find_neighbors, given_neighbors
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.runtime.ownership import check_unchanged
from tugmap.settings import DATA_SETTINGS, Config, DataSettings
from tugmap.space.pca import principal_axes
from tugmap.space.space import Neighbors, Space

T = TypeVar("T")

_POLL_SECONDS = 0.05


class DatasetCache:
    """A data set with its space, neighbours and graphs, each computed once, by whichever thread asks first.

    Results are shared, so callers must not change them. Rows are those of the space: the data set's usable ones.
    """

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.reserved = 0  # neighbours a row that some run will need
        self.searches: dict[tuple[int, int], tuple[tuple[int, Neighbors], ...]] = {}  # (rows, seed) -> (k, lists)s
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    @classmethod
    def of(
        cls, X: Any, labels: Sequence[Any] = (), layouts: Sequence[Any] = (), **settings: Unpack[DataSettings]
    ) -> DatasetCache:
        """The cache of whatever a user brought. A DatasetCache passes through."""
        return X if isinstance(X, DatasetCache) else cls(open_data(X, labels=labels, layouts=layouts, **settings))

    def cached(self, key: Hashable, compute: Callable[[], T], job: Job | None = None) -> T:
        """`compute()`, once for each key. Give `job` to stay cancellable while another thread computes it."""
        if key not in self._results:
            with self._turn(key, job):
                if key not in self._results:
                    self._results[key] = compute()
        return cast(T, self._results[key])

    def space(self, job: Job) -> Space:
        """The space in which distances are measured."""

        def build() -> Space:
            check_unchanged(self.dataset.matrix)
            return build_space(self.dataset, job)

        return self.cached("space", build, job)

    def principal(self, dims: int, job: Job) -> Any:
        """The fitted principal axes of the space."""
        return self.cached(("principal", dims), lambda: principal_axes(self.space(job), dims, job), job)

    def reserve(self, k: int) -> None:
        """Announce that k neighbours will be needed, so that one search serves everyone."""
        with self._turn("reserve", None):
            self.reserved = max(self.reserved, k)

    def neighbors(self, k: int, job: Job, seed: int = 0) -> Neighbors:
        """Each row's k nearest, or as many as there are, in space units. A repeated question gets the same answer."""
        return (given_neighbors(self.space(job), k) or self._search(k, job, seed)).first(k)

    def graph(self, job: Job, affinity: Affinity | None = None, seed: int = 0) -> csr_array:
        """Symmetric affinities between neighbours, or along the user's own edges if X was a graph."""
        space, chosen = self.space(job), affinity or Affinity()

        def build() -> csr_array:
            chosen.check(self.dataset)
            if space.weights is not None:
                return chosen.of_edges(space.weights)
            return chosen.of_neighbors(self.neighbors(chosen.neighbors(self.dataset), job, seed), job)

        return self.cached((chosen, seed), build, job)

    def distinct(self, job: Job) -> tuple[DatasetCache, Ints | None]:
        """A cache of the first of each set of identical rows, and each row's number in it (None if all differ).

        Copies would fill one another's neighbour lists, and so cut themselves off from the rest.
        """

        def find() -> tuple[DatasetCache, Ints] | None:
            space = self.space(job)
            if (copies := find_copies(space, job)) is None:
                return None
            kept, numbers = copies
            points = None if space.points is None else space.points[kept]
            table = None if space.table is None else space.table[np.ix_(kept, kept)]
            other = DatasetCache(replace(self.dataset, usable=space.rows[kept], given=None))
            other._results["space"] = replace(space, rows=space.rows[kept], points=points, table=table, given=None)
            other.searches, other.reserved = self.searches, self.reserved
            return other, numbers

        return self.cached("distinct", find, job) or (self, None)

    def eigenvectors(self, graph: csr_array, dims: int, seed: int, job: Job, rough: bool = False) -> Floats:
        """Laplacian eigenmaps, with the graph's pieces arranged by the principal axes where there are any."""
        guide = self.principal(2, job).layout if self.space(job).has_distances else None
        return spectral_layout(graph, dims, job, seed=seed, guide=guide, rough=rough)

    def portable(self, job: Job) -> DatasetCache:
        """A cache to send to another process: the space and the searches so far, without the input or its fields."""
        space = replace(self.space(job), matrix=None)
        if space.remote:
            space = replace(space, points=np.asarray(space.points))
        bare: dict[str, Any] = dict.fromkeys(["matrix", "feature_names", "index", "encoder", "given"])
        other = DatasetCache(replace(self.dataset, metadata=Metadata(self.dataset.n), layouts={}, **bare))
        other._results["space"], other.searches, other.reserved = space, dict(self.searches), self.reserved
        return other

    def _search(self, k: int, job: Job, seed: int) -> Neighbors:
        """The earliest search that is wide enough: a wider approximate one may rank the first k differently."""
        space = self.space(job)
        key = space.n, seed

        def earlier() -> Neighbors | None:
            return next((found for width, found in self.searches.get(key, ()) if width >= k), None)

        if (found := earlier()) is not None:
            return found
        with self._turn(key, job):
            if (found := earlier()) is None:
                job.stage("neighbours")
                width = max(k, self.reserved)
                found = find_neighbors(space, width, job, seed=seed)
                self.searches[key] = (*self.searches.get(key, ()), (width, found))
        return found

    @contextmanager
    def _turn(self, key: Hashable, job: Job | None) -> Iterator[None]:
        lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=_POLL_SECONDS):
            if job is not None:
                job.check()
        try:
            yield
        finally:
            lock.release()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_results": dict(self._results), "_locks": {}}


class BaseRun(ABC):
    """What the layers below `run/` may ask of a Run."""

    cache: DatasetCache

    @property
    @abstractmethod
    def settings(self) -> Config:
        """The settings now."""

    @abstractmethod
    def finish(self) -> Any:
        """The run, once it has a map to score or export and no more work is under way."""


def open_caches(
    X: Any, calls: Sequence[Mapping[str, Any]], labels: Sequence[Any] = (), layouts: Sequence[Any] = ()
) -> list[tuple[DatasetCache, dict[str, Any]]]:
    """Open X for `watch`, `compare`, `sweep` or `score`: for each call's keywords, a cache and the keywords left over.

    Calls that read the data alike share one cache. X may be a cache or a Run, whose data is read already. Columns
    that `layouts` or any call's `layout` names are features of none, so that all maps are judged against the same data.
    """
    known = cache_of(X)
    layouts = [*layouts, *(call["layout"] for call in calls if "layout" in call)]
    caches: dict[Hashable, DatasetCache] = {}
    opened = []
    for call in calls:
        reading = {name: call[name] for name in sorted(DATA_SETTINGS & call.keys())}
        if known is not None and reading:
            raise ValueError(f"This data has been read already, so {', '.join(reading)} cannot be changed.")
        # An array's repr leaves out its middle.
        key = tuple((name, id(value) if hasattr(value, "shape") else repr(value)) for name, value in reading.items())
        if key not in caches:
            caches[key] = known or DatasetCache.of(X, labels, layouts, **reading)
        opened.append((caches[key], {name: value for name, value in call.items() if name not in reading}))
    return opened


def cache_of(X: Any) -> DatasetCache | None:
    """X if it is a cache, or its cache if it is a Run."""
    return X.cache if isinstance(X, BaseRun) else X if isinstance(X, DatasetCache) else None
