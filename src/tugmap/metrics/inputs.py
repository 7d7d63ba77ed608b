"""Checks what a user passes to a score, and sets the map beside its data."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from tugmap.graph.affinities import PerplexitySettings
from tugmap.graph.cache import BaseRun, DatasetCache, open_caches
from tugmap.graph.weights import Perplexities
from tugmap.metrics.classes import Classes, class_codes
from tugmap.metrics.grid import Grid
from tugmap.metrics.reference import Reference, Undefined, condensed
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.compiled import kernel
from tugmap.runtime.job import Job
from tugmap.runtime.messages import warn_of_changes
from tugmap.settings import DATA_SETTINGS, RUN_SETTINGS, DataSettings, declared, number, positive_count, reject_unknown

_CHECKS = {
    **{name: setting.check for name, setting in declared(PerplexitySettings).items()},
    "threads": RUN_SETTINGS["threads"].check,
    "class_k": positive_count,
    "dof": number(0.2, infinite=True),
}
_OF_SINGLE_SCORES = ("class_k", "affinity", "n_neighbors", "perplexity", "dof")


class Options(DataSettings, total=False):
    """What every score takes, beside the settings that say how the data is read."""

    k: int
    """Neighbours a row, cut to fit small data. Default 10."""
    sample: int | None
    """Rows to score. By default all of up to 2,000, and otherwise 1,000."""
    seed: int
    """Chooses the sample. Default 0."""
    class_k: int | None
    """Neighbours a class, for "class_recall". By default a third of the other classes, at most 10."""
    affinity: str
    """For "kl": how neighbours are weighted. Like the next three, a t-SNE run's own, or else t-SNE's default."""
    n_neighbors: int
    """For "kl": neighbours a row."""
    perplexity: Perplexities | None
    """For "kl": Gaussian affinities."""
    dof: float
    """For "kl": the kernel's tail. Default 1."""
    threads: int | None
    """Threads to use. They never change the result."""
    job: Job | None
    """Takes the place of `threads`, for a caller that may cancel the work."""


@dataclass
class ScoredMap:
    """The usable rows' positions, with the data's Reference and the choices that single scores need."""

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
        return condensed(self.distances, self.reference.paired_rows)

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


def open_cache(X: Any, labels: Any, options: Options, *layouts: Any) -> tuple[DatasetCache, Options]:
    """Check the options and read the data, unless X is a DatasetCache or a Run. Returns the options left over."""
    reject_unknown(options, list(Options.__annotations__), "Scoring")
    for name, check in _CHECKS.items():
        if options.get(name) is not None:
            check(name, options.get(name))
    [(cache, rest)] = open_caches(X, [options], [labels], layouts)
    if not isinstance(X, DatasetCache | BaseRun):
        warn_of_changes(cache.dataset.notes)
    return cache, cast(Options, rest)


def open_reference(cache: DatasetCache, options: Options, *, every_row: bool = False, depth: int = 0) -> Reference:
    """The data's side of a score, as the options ask for it."""
    job = options.get("job") or Job(options.get("threads"))
    k, sample, seed = options.get("k", 10), options.get("sample"), options.get("seed", 0)
    return Reference(cache, job, k=k, sample=sample, seed=seed, every_row=every_row, depth=depth)


def open_map(X: Any, Y: Any, labels: Any, options: Options, *, every_row: bool = False, depth: int = 0) -> ScoredMap:
    """Check the data, the map and the labels before any work starts. A Run as X is also the default for Y."""
    cache, options = open_cache(X, labels, options, Y)
    dataset = cache.dataset
    positions = dataset.layout(positions_of(map_or_run(X, Y)), "The map")[dataset.usable]
    codes = None if labels is None else class_codes(dataset.metadata.resolve(labels))[dataset.usable]
    reference = open_reference(cache, options, every_row=every_row, depth=depth)
    classes = None if codes is None else Classes(reference, positions, codes)
    choices: dict[str, Any] = {name: options.get(name) for name in _OF_SINGLE_SCORES if options.get(name)}
    return ScoredMap(reference, positions, classes, **(_own_loss(map_or_run(X, Y), choices) | choices))


def _own_loss(Y: Any, choices: Collection[str]) -> dict[str, Any]:
    """The kernel and affinities of a run of the t-SNE family, so that "kl" is the loss that it minimised."""
    if not isinstance(Y, BaseRun) or not Y.settings.get("dof"):
        return {}
    affinities = ("affinity", "n_neighbors", "perplexity")
    names = ["dof"] if any(name in choices for name in affinities) else ["dof", *affinities]
    return {name: Y.settings[name] for name in names if Y.settings.get(name) is not None}


def open_each(X: Any, maps: Collection[Any], options: Options) -> list[tuple[DatasetCache, Options]]:
    """`open_cache` for each map. A Run is judged in the space that it mapped, unless the options say how to read X."""
    shared = open_cache(X, None, options, *maps)
    if DATA_SETTINGS & options.keys():
        return [shared for _ in maps]
    n = shared[0].dataset.n
    return [(Y.cache, shared[1]) if isinstance(Y, BaseRun) and Y.cache.dataset.n == n else shared for Y in maps]


def map_or_run(X: Any, Y: Any) -> Any:
    """The map Y, or X if that is a Run and no map was given."""
    if Y is None and not isinstance(X, BaseRun):
        raise ValueError("This needs a map as well as the data: pass (X, Y), or a Run alone.")
    return X if Y is None else Y


def positions_of(Y: Any) -> Any:
    """The map of a Run, or of anything else with `.positions`. A map stands for itself."""
    if not isinstance(Y, BaseRun):
        return getattr(Y, "positions", Y)
    run = Y.finish()
    if (snapshot := run.snapshot()) and snapshot.placed is not None:
        raise ValueError(
            f"At step {snapshot.iteration:,} only {snapshot.placed.sum():,} rows have a place. "
            "The map has no scores until all do, so let the run go on: run.start()."
        )
    return run.positions


@kernel
def distances_between(places: Floats, others: Floats) -> Floats:
    """The distance from each place to each of the others."""
    distances = np.empty((len(places), len(others)))
    for i in range(len(places)):
        for j in range(len(others)):
            dx, dy = places[i, 0] - others[j, 0], places[i, 1] - others[j, 1]
            distances[i, j] = np.sqrt(dx * dx + dy * dy)
    return distances
