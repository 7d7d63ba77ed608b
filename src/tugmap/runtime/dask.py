"""Dask tasks on the user's current client or scheduler, which a Job can follow and cancel. None is started here."""

import time
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from tugmap.runtime.extras import is_a, require
from tugmap.runtime.job import Job

Span = tuple[float, float] | None  # the stretch of the job's progress bar to fill

_POLL_SECONDS = 0.02
_FAN_IN = 4


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return a call to be made later. Arguments that are tasks or chunks stand for their results."""
    return require("dask", extra="cluster").delayed(function, pure=False)(*arguments)


def combined(combine: Callable[[Any, Any], Any], tasks: Sequence[Any], left: int = 1) -> list[Any]:
    """Combine neighbouring tasks until at most `left` remain. The tree is fixed, so scheduling changes no bit."""

    def join(*values: Any) -> Any:
        return reduce(combine, values)

    while len(tasks) > left:
        tasks = [task(join, *tasks[first : first + _FAN_IN]) for first in range(0, len(tasks), _FAN_IN)]
    return list(tasks)


def current_client() -> Any:
    """Return the distributed Client that Dask would use now, or None if it would use a local scheduler."""
    owner = getattr(require("dask.base", extra="cluster").get_scheduler(), "__self__", None)
    return owner if is_a(owner, "distributed", "Client") else None


def gather(tasks: Sequence[Any], job: Job | None = None, span: Span = None) -> list[Any]:
    """Run tasks and return their results. The earliest task's error is raised."""
    if (client := current_client()) is None:
        return list(require("dask", extra="cluster").compute(*tasks, callbacks=_checks(job)))
    futures = client.compute(list(tasks))
    try:
        _wait(futures, job, span)
        return list(client.gather(futures))
    finally:
        for future in futures:  # a traceback may keep them alive, and with them the tasks
            future.release()


def persist(array: Any, job: Job, span: Span = None) -> Any:
    """Compute a Dask array and keep it on the workers. Dask computes the chunks of a lost worker again."""
    if (client := current_client()) is None:
        return array.persist(callbacks=_checks(job))
    kept = client.persist(array)
    futures = require("distributed", extra="cluster").futures_of(kept)
    try:
        _wait(futures, job, span)
    except BaseException:
        client.cancel(futures)
        raise
    return kept


def _checks(job: Job | None) -> list[tuple[Any, ...]] | None:
    """Callbacks for a local scheduler, which stop it before its next task."""
    return None if job is None else [(None, None, lambda *_: job.check(), None, None)]


def _wait(futures: Sequence[Any], job: Job | None, span: Span) -> None:
    for done, future in enumerate(futures):
        if job is not None and span is not None:
            job.advance(span[0] + (span[1] - span[0]) * done / len(futures))
        while job is not None and not future.done():
            job.check()
            time.sleep(_POLL_SECONDS)
        if (error := future.exception()) is not None:
            raise error


class TaskJob(Job):
    """The job of one long task, on one thread. Dask cannot interrupt a task, so this one asks if it is still wanted."""

    def __init__(self) -> None:
        super().__init__(threads=1)
        try:
            worker = require("distributed", extra="cluster").get_worker()
            self._task = worker.state.tasks.get(worker.get_current_task())
        except ValueError:  # a local scheduler has no workers
            self._task = None

    def check(self) -> None:
        """End the task if the scheduler has given it up. Should that change its mind meanwhile, it runs again."""
        if self._task is not None and self._task.state == "cancelled":
            raise require("distributed", extra="cluster").Reschedule
