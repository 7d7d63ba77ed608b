"""A selection as a map of its own."""

from typing import Any, Unpack

from tugmap.analysis.rows import chosen_rows
from tugmap.data.subset import subset
from tugmap.graph.affinities import NEIGHBORS_PER_PERPLEXITY
from tugmap.graph.cache import DatasetCache
from tugmap.methods.closed import GIVEN
from tugmap.run.run import Run
from tugmap.runtime.job import Job
from tugmap.settings import DATA_SETTINGS, Settings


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
