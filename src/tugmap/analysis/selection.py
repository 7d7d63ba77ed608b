"""Selected rows: reading them from what users give, their true neighbours, naming them and mapping them alone.

"Points" are the usable rows, numbered as in the Space.
"""

from typing import Any, Unpack

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.columns import Column
from tugmap.data.dataset import Dataset
from tugmap.data.subset import subset
from tugmap.graph.affinities import NEIGHBORS_PER_PERPLEXITY
from tugmap.graph.cache import DatasetCache
from tugmap.knn.search import exact_neighbors
from tugmap.methods.closed_form import GIVEN
from tugmap.methods.registry import Settings
from tugmap.run.checks import row_positions
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import DATA_SETTINGS


def chosen_rows(run: Run, rows: Any) -> Ints:
    """Distinct ascending row positions, at least one, from positions, ids, a mask or a pandas Series that is a mask."""
    if getattr(rows, "dtype", None) == "boolean":
        rows = rows.fillna(False).astype(bool)
    if getattr(rows, "dtype", None) == np.bool_:
        places = run.dataset.metadata.align(rows, "A mask")
        rows = rows if places is None else np.asarray(rows)[places]
    chosen = np.unique(row_positions(by_ids(run.dataset, rows), run.dataset.n))
    if not len(chosen):
        raise ValueError("No rows are selected.")
    return chosen


def by_ids(dataset: Dataset, rows: Any) -> Any:
    """The positions of rows that are given by ids, which are text. Numbers are positions already."""
    ids = np.atleast_1d(rows) if dataset.index is not None else np.empty(0)
    if not ids.size or not isinstance(ids.flat[0], str):
        return rows
    known = dataset.index.to_flat_index().astype(str)
    if not (found := np.isin(ids, known[known.isin(ids)])).all():
        raise ValueError(f"No row has the id {str(ids[~found][0])!r}.")
    return np.flatnonzero(known.isin(ids))


def points_of(dataset: Dataset, rows: Ints) -> Ints:
    """The points of those rows that are part of the map."""
    places = np.minimum(np.searchsorted(dataset.usable, rows), len(dataset.usable) - 1)
    points = places[dataset.usable[places] == rows]
    if not len(points):
        raise ValueError("The chosen rows have no defined distances, so they are not part of the map.")
    return points


def map_of(run: Run) -> Floats:
    """The points' positions now."""
    positions, usable = run.positions, run.dataset.usable
    return positions if len(usable) == len(positions) else positions[usable]


def sampled(points: Ints, most: int, seed: int = 0) -> Ints:
    """At most `most` of some points, in their order."""
    if len(points) <= most:
        return points
    return points[np.sort(np.random.default_rng(seed).choice(len(points), most, replace=False))]


def true_neighbors(run: Run, points: Ints, k: int, job: Job) -> csr_array:
    """For each point, a row that lists its true neighbours, nearest first, with their distances in space units.

    They come from the run's own search if that was wide enough. A graph's nodes list all their edges, with weights.
    """
    cache, seed = run.cache, run.settings.seed
    space = cache.space(job)
    if space.weights is not None:
        return space.weights[points]
    if run.method.neighbors(run.settings, run.dataset) >= k:
        every = cache.cached(("true neighbours", k, seed), lambda: cache.neighbors(k, job, seed), job)
        indices, distances = every.indices[points], every.distances[points]
    else:
        found = exact_neighbors(space, k, job, rows=points)
        indices, distances = found.indices, found.distances
    starts = np.arange(len(points) + 1) * indices.shape[1]
    return csr_array((distances.ravel(), indices.ravel(), starts), (len(points), space.n))


def annotate(run: Run, rows: Any, name: str | None) -> Column | None:
    """Give rows a name, in place of any they had; None takes it away. Returns all the annotations as categories.

    The names belong to the data set: runs that share it, and its sub-maps, all see them.
    """
    fields = run.dataset.metadata
    fields.annotations.write(fields.n, chosen_rows(run, rows), check_name(name))
    return fields.annotated()


def check_name(name: str | None) -> str | None:
    """An annotation, without the spaces around it."""
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise ValueError(f"A name must be text that is not empty, or None to remove one, not {name!r}.")
    return name and name.strip()


def remap(run: Run, rows: Any, **settings: Unpack[Settings]) -> Run:
    """A new, paused Run of some rows, with the parent's settings except those given here.

    Its data keeps the parent's ids and fields and shares its annotations. `dataset.parent_rows[i]` is where its row i
    is in the parent.
    """
    if fixed := DATA_SETTINGS & settings.keys():
        raise ValueError(f"A sub-map reads the data as its parent does, so {', '.join(sorted(fixed))} cannot change.")
    chosen = chosen_rows(run, rows)
    cache = DatasetCache(subset(run.dataset, chosen))
    inherited = own_settings(run, cache)
    if settings.get("method", inherited["method"]) != inherited["method"]:
        inherited = {name: value for name, value in inherited.items() if name in ("seed", "threads")}
    if settings.keys() & {"affinity", "n_neighbors", "perplexity"}:
        inherited = {name: value for name, value in inherited.items() if name not in ("n_neighbors", "perplexity")}
        if "perplexity" in settings or inherited.get("affinity") == "gaussian":
            inherited.pop("affinity", None)
    if not isinstance(inherited.get("init", ""), str):
        inherited["init"] = inherited["init"][chosen]
    inherited.update(settings)
    return Run(cache, **inherited)


def own_settings(run: Run, other: DatasetCache) -> dict[str, Any]:
    """The keywords that map other data as this run maps its own now. For a given layout they are t-SNE's."""
    if run.method is GIVEN:
        return {"method": "tsne", "threads": run.settings.threads}
    defaults = run.method.default_settings()
    changed = {
        name: value
        for name, value in run.settings.items()
        if name not in DATA_SETTINGS and (hasattr(value, "shape") or value != defaults.get(name))
    }
    if "perplexity" in changed:  # cut to suit fewer rows
        distinct = other.distinct(Job(run.settings.threads))[0].dataset
        listed = distinct.given.k if distinct.kind == "neighbors" and distinct.given else len(distinct.usable) - 1
        fitted = max(1, listed / NEIGHBORS_PER_PERPLEXITY)
        changed["perplexity"] = [value if value <= listed else fitted for value in changed["perplexity"]]
    return changed | {"method": run.method.name}
