"""Undo and redo, for a view's selection, annotations and runs."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.run.commands import Command, Pin, Set
from tugmap.run.run import Run
from tugmap.runtime.arrays import Ints

_MOST_CHANGES, _MOST_BYTES = 100, 512 << 20  # the last change is kept whatever its size


class Memento(NamedTuple):
    """Something as it once was."""

    restore: Callable[[], object]
    size: int  # in bytes


Capture = Callable[[], Memento]


@dataclass
class _Change:
    name: str
    parts: dict[object, tuple[Capture, Memento]]  # by what was changed
    series: object = None  # what more of the same change is known by
    at: float = 0.0


class UndoHistory:
    """A view's changes, each with what it replaced. Any thread may use it."""

    def __init__(self) -> None:
        self._done: list[_Change] = []
        self._undone: list[_Change] = []
        self._lock = threading.RLock()
        self._series: tuple[object, float] | None = None
        self._restoring = False

    @property
    def names(self) -> dict[str, str | None]:
        """What undo and redo would act on."""
        last = {"undo": self._done[-1:], "redo": self._undone[-1:]}
        return {action: changes[0].name if changes else None for action, changes in last.items()}

    def record(self, name: str, subject: object, capture: Capture) -> None:
        """Call this just before `subject` is changed. `capture` takes its state, now and again for a redo."""
        with self._lock:
            if self._restoring:
                return
            series, pause = self._series or (object(), 0.0)
            last = self._done[-1] if self._done and not self._undone else None
            if last is None or last.series != series or time.monotonic() - last.at > pause:
                self._done.append(last := _Change(name, {}, series))
                self._undone.clear()
            last.at = time.monotonic()
            if subject not in last.parts:
                last.parts[subject] = capture, capture()
                self._forget_oldest()

    def record_run(self, run: Run, command: Command | None) -> None:
        """The same for a command to a run, or with None for its restart."""
        if isinstance(command, Set):
            name = f"the change of {', '.join(command.changes)}"
        else:
            name = "the restart" if command is None else "the hand edit" if isinstance(command, Pin) else "letting go"
        self.record(name, run, partial(run_memento, run))

    @contextmanager
    def together(self, series: object = None, pause: float = math.inf) -> Iterator[None]:
        """Count what is recorded meanwhile as one change. It joins the last, if of `series` and within `pause`."""
        with self._lock:
            outer = self._series
            self._series = outer or (series or object(), pause)
            try:
                yield
            finally:
                self._series = outer

    def undo(self) -> bool:
        """Take back the last change. Says whether there was one."""
        return self._move(self._done, self._undone)

    def redo(self) -> bool:
        """Take back the last undo. Says whether there was one."""
        return self._move(self._undone, self._done)

    def clear(self) -> None:
        """Forget all changes."""
        with self._lock:
            self._done.clear()
            self._undone.clear()

    def _move(self, source: list[_Change], target: list[_Change]) -> bool:
        with self._lock:
            if not source:
                return False
            change = source.pop()
            present = {subject: (capture, capture()) for subject, (capture, _) in change.parts.items()}
            target.append(_Change(change.name, present))
            self._restoring = True
            try:
                for _, memento in reversed(change.parts.values()):
                    memento.restore()
            finally:
                self._restoring = False
            return True

    def _forget_oldest(self) -> None:
        sizes = [sum(memento.size for _, memento in change.parts.values()) for change in self._done]
        while len(sizes) > 1 and (len(sizes) > _MOST_CHANGES or sum(sizes) > _MOST_BYTES):
            del sizes[0], self._done[0]


def run_memento(run: Run) -> Memento:
    """A run's map, settings and timeline, and whether it plays."""
    bookmark = run.bookmark()
    return Memento(partial(run.restore, bookmark), bookmark.past.history.size)


def annotation_memento(dataset: Dataset, rows: Ints, changed: Callable[[], None]) -> Memento:
    """The names of these rows alone, since another view of the data may name others meanwhile."""
    annotations = dataset.metadata.annotations
    names = annotations.read("")
    codes, levels = (np.full(len(rows), -1), []) if names is None else (names.values[rows], names.levels)

    def restore() -> None:
        for code in np.unique(codes):
            annotations.write(dataset.n, rows[codes == code], None if code < 0 else levels[code])
        changed()

    return Memento(restore, rows.nbytes + codes.nbytes)
