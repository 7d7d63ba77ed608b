"""The maps for several values of one setting, made here or on an executor."""

import copy
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Unpack

from tugmap.graph.cache import open_caches
from tugmap.methods.registry import Settings, all_settings
from tugmap.run.embed import finish
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats
from tugmap.runtime.job import Job
from tugmap.runtime.messages import warn_of_changes
from tugmap.settings import with_keywords


@with_keywords(all_settings())
def sweep(
    X: Any, values: Mapping[str, Any], *, executor: Executor | None = None, **settings: Unpack[Settings]
) -> list[Floats]:
    """One finished map of X for each value of a setting, as in `{"exaggeration": [1, 4, 30]}`, in that order.

    The other settings hold for all runs, which share one neighbour search. `executor` is any `concurrent.futures`
    executor, such as Dask's `client.get_executor()`. It makes the maps side by side and changes none of their bits.

    Parameters
    ----------
    {keywords}
    """
    name, levels = swept_setting(values, settings)
    return finished_maps(sweep_runs(X, name, levels, settings), executor)


def swept_setting(values: Any, fixed: Mapping[str, Any]) -> tuple[str, Any]:
    """The checked name and values of the one setting that varies."""
    if not isinstance(values, Mapping) or len(values) != 1:
        raise ValueError('A sweep varies one setting, as in {"exaggeration": [1, 4, 30]}.')
    [(name, levels)] = values.items()
    if isinstance(levels, str) or not hasattr(levels, "__len__") or not len(levels):
        raise ValueError(f"{name} needs a list of values to sweep, not {levels!r}.")
    if name in fixed:
        raise ValueError(f"{name} is swept, so it cannot also be fixed.")
    return name, levels


def sweep_runs(X: Any, name: str, levels: Any, fixed: Mapping[str, Any], labels: Sequence[Any] = ()) -> list[Run]:
    """A checked run for each level. They share one cache, unless the level says how the data is read."""
    calls = [{**fixed, name: level} for level in levels]
    runs = [Run(cache, **settings) for cache, settings in open_caches(X, calls, labels)]
    warn_of_changes(dict.fromkeys(note for run in runs for note in run.dataset.notes))
    return runs


def finished_maps(runs: Sequence[Run], executor: Executor | None) -> list[Floats]:
    """The runs' final maps. An error or an interrupt cancels those that have not begun."""
    if executor is None:
        return [_finished_map(run) for run in runs]
    if not callable(getattr(executor, "submit", None)):
        raise ValueError(f"executor must be a concurrent.futures executor, not {executor!r}.")
    futures = []
    try:
        for run in runs:
            futures.append(executor.submit(_finished_map, _portable(run)))
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


def _portable(run: Run) -> Run:
    """A copy of the run that has its neighbours already, and leaves the input matrix behind."""
    job, cache = Job(run.settings.threads), run.cache
    if (k := run.method.neighbors(run.settings, run.dataset)) and cache.space(job).weights is None:
        searched = cache.distinct(job)[0] if run.settings.get("duplicates") == "merge" else cache
        searched.neighbors(k, job, run.settings.seed)
    portable = copy.copy(run)
    portable.cache = cache.portable(job)
    return portable


def _finished_map(run: Run) -> Floats:
    return finish(run, progress=False).positions
