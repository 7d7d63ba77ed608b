"""A selection as a map of its own."""

from typing import Any, Unpack

from tugmap.analysis.rows import chosen_rows
from tugmap.data.subset import subset
from tugmap.graph.cache import DatasetCache
from tugmap.methods.closed import GIVEN
from tugmap.run.run import Run
from tugmap.settings import DATA_SETTINGS, Settings


def remap(run: Run, rows: Any, **settings: Unpack[Settings]) -> Run:
    """A new, paused Run of some rows, with the parent's settings except those given here.

    Its data keeps the parent's ids and fields and shares its annotations. `dataset.parent_rows[i]` is where its row i
    is in the parent.
    """
    if fixed := DATA_SETTINGS & settings.keys():
        raise ValueError(f"A sub-map reads the data as its parent does, so {', '.join(sorted(fixed))} cannot change.")
    chosen, inherited = chosen_rows(run, rows), own_settings(run)
    if settings.get("method", inherited["method"]) != inherited["method"]:
        inherited = {name: value for name, value in inherited.items() if name in ("seed", "threads")}
    if settings.keys() & {"n_neighbors", "perplexity"}:
        inherited = {name: value for name, value in inherited.items() if name not in ("n_neighbors", "perplexity")}
    if not isinstance(inherited.get("init", ""), str):
        inherited["init"] = inherited["init"][chosen]
    inherited.update(settings)
    return Run(DatasetCache(subset(run.dataset, chosen)), **inherited)


def own_settings(run: Run) -> dict[str, Any]:
    """The keywords that map other data as this run maps its own now. For a given layout they are t-SNE's."""
    if run.method is GIVEN:
        return {"method": "tsne", "threads": run.settings.threads}
    defaults = run.method.default_settings()
    changed = {
        name: value
        for name, value in run.settings.items()
        if name not in DATA_SETTINGS and (hasattr(value, "shape") or value != defaults.get(name))
    }
    return changed | {"method": run.method.name}
