"""A map in the making."""

from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from tugmap.data.dataset import Dataset, parking
from tugmap.graph.cache import BaseRun
from tugmap.io.load import encode_rows
from tugmap.methods.closed_form import GIVEN
from tugmap.methods.method import Plan
from tugmap.methods.registry import METHODS, LiveSettings, Settings, all_settings
from tugmap.run.checks import check_tether, has_distances, open_run, row_positions, within_reach
from tugmap.run.commands import Command, Pin, Set, Unpin
from tugmap.run.driver import Driver
from tugmap.run.history import Timeline
from tugmap.run.optimizer import Optimizer
from tugmap.runtime.arrays import Floats, Ints
from tugmap.settings import reject_unknown, with_keywords

_SETTING_NAMES = frozenset(all_settings())


@with_keywords(all_settings())
class Run(Driver, BaseRun):
    """The map of X by one method, to be stepped, changed, rewound and read. Making one only checks its input.

    Parameters
    ----------
    X : array, data frame, path, AnnData, texts, distances or graph
        The data, with a row for each point.
    layout : array, two column names or a stored map's name, optional
        A map made elsewhere, which becomes a finished run.
    {keywords}

    Examples
    --------
    >>> run = tm.Run(tm.datasets.digits().X).step(50)
    >>> run.set(exaggeration=4).start().wait().positions.shape
    (1797, 2)
    """

    def __init__(self, X: Any, *, layout: Any = None, **settings: Unpack[Settings]) -> None:
        super().__init__(*open_run(X, layout, settings))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SETTING_NAMES and (name != "method" or hasattr(self, name)):
            raise AttributeError(f"A run's {name} cannot be assigned. Use run.set(...), or make another run.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        status = self.status
        return f"Run({self.method.label}, {self.dataset.n:,} rows, step {status.iteration}, {status.phase})"

    @property
    def dataset(self) -> Dataset:
        """The checked input."""
        return self.cache.dataset

    @property
    def notes(self) -> list[str]:
        """What was used, ignored, scaled, filled or reduced."""
        return list(self.dataset.notes)

    @property
    def dials(self) -> tuple[str, ...]:
        """The settings that `set` can change."""
        live = (name for name, setting in self.method.settings.items() if setting.dial or setting.live)
        return tuple(name for name in live if name != "tether" or has_distances(self.dataset))

    @property
    def plan(self) -> Plan:
        """The method's prepared parts."""
        return self._prepared().plan

    @property
    def positions(self) -> Floats:
        """The map now: a new (n, 2) float32 array in input order. Prepares the run if need be."""
        optimizer = self._prepared()
        return optimizer.row_order.positions(optimizer.state.positions)

    @property
    def iteration(self) -> int:
        """The steps taken."""
        return known.state.step if (known := self._known) else 0

    @property
    def parked(self) -> Ints:
        """The rows with no defined distance, which lie in a row under the map."""
        return self.dataset.parked.copy()

    @property
    def pinned(self) -> Ints:
        """The rows that are held."""
        return known.row_order.outer(known.state.pinned) if (known := self._known) else np.empty(0, np.intp)

    @property
    def timeline(self) -> Timeline:
        """The steps that can be rewound to, with their phases and commands."""
        return known.history.timeline if (known := self._known) else Timeline(0, 0, [], [])

    def set(self, *, in_place: bool = False, **changes: Unpack[LiveSettings]) -> Self:
        """Change live settings between two steps. The run then ends in the map that a fresh one would give.

        With `in_place`, the new forces only act on the map as it stands. So they do on one that was edited by hand, or
        has `early_steps=0`: its path is the user's own work.
        """
        check_tether(changes, self.dataset)
        for name in changes:
            if name in self.method.uses and name not in self.dials:
                raise ValueError(f"{name} cannot change during a run. These can: {', '.join(self.dials) or 'none'}.")
        reject_unknown(changes, self.dials, f"A running {self.method.label}")
        checked = self.method.checked(self.settings, changes)
        with self._locked():
            if self._known is None:
                self._settings = checked
                return self
        changed = {name: checked[name] for name in changes if checked[name] != self.settings[name]}
        in_place = in_place or self.status.edited or self.settings.get("early_steps") == 0
        return self._command(Set(changed, afresh=not in_place)) if changed else self

    def pin(self, rows: ArrayLike, xy: ArrayLike | None = None) -> Self:
        """Hold rows while the rest move: at `xy` (m, 2), or as a group centred on one (x, y), or where they are.

        From here on the map counts as edited by hand.
        """
        optimizer, inner = self._movable(rows)
        places = None
        if xy is not None:
            places = within_reach(np.array(xy, float) / optimizer.row_order.unit, "xy").astype(np.float32)
            if places.shape not in ((2,), (len(inner), 2)):
                raise ValueError(
                    f"xy must be one (x, y), or one for each of the {len(inner)} rows, not {places.shape}."
                )
        last = optimizer.history.log[-1][1] if optimizer.history.log else None
        if isinstance(last, Pin) and np.array_equal(last.rows, inner):
            inner = last.rows  # so that a long drag logs its rows once
        return self._command(Pin(inner, places)) if len(inner) else self

    def unpin(self, rows: ArrayLike | None = None) -> Self:
        """Let pinned rows go; all of them by default."""
        return self._command(Unpin(None if rows is None else self._movable(rows)[1])) if len(self.pinned) else self

    def rewind(self, step: int) -> Self:
        """Pause, and go to any step on the timeline. Running on replays what followed, until a new command is given."""
        timeline = self.timeline
        if not isinstance(step, Integral) or not timeline.earliest <= step <= timeline.furthest:
            raise ValueError(f"The timeline runs from step {timeline.earliest} to {timeline.furthest}, not {step!r}.")
        optimizer = self.pause()._prepared()
        with self._locked():
            optimizer.rewind(step, self._job())
            self._worker = None  # and with it, an error met later on
        return self

    def restart(self) -> Self:
        """Begin again from the start, with the dials as they are now and no pins or history."""
        if self._known:
            self._announce(None)
            self._replace(Optimizer.begin(self.cache, self.method, self.plan, self.settings), self._playing)
        return self

    def fork(self, **changes: Unpack[LiveSettings]) -> Self:
        """A second, paused run from this step, with these live settings changed."""
        other = object.__new__(type(self))
        optimizer, past = self._prepared(), self._present()
        assert past is not None
        past.history.branch(past.state)
        Driver.__init__(other, self.cache, self.method, past.state.settings)
        other._optimizer = replace(optimizer, state=past.state, history=past.history)
        return other.set(**changes)

    def finish(self) -> Self:
        """Wait for a run that is under way, or make the map if that has not begun. A paused run stays as it is."""
        return (self if self.wait().timeline.furthest or self.status.edited else self.start()).wait()

    def place(self, new: Any) -> Floats:
        """Where new rows, in the form of the original data, fall in the map: (m, 2). The map stays still.

        Each row is placed on its own. It first waits for the map, as `finish` does.
        """
        matrix = encode_rows(self.dataset, new)
        optimizer = self.finish()._prepared()
        if optimizer.plan.place is None:
            raise ValueError(f"{self.method.label} cannot place new rows; the iterative methods and PCA can.")
        job, state = self._job(), optimizer.state
        space = self.cache.space(job).project(matrix)
        placed = parking(state.positions, matrix.shape[0], spread=False)
        if space.n:
            placed[space.rows] = optimizer.plan.place(space, state.positions, state.settings, job)
        return placed * np.float32(optimizer.row_order.unit)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run, with its data and timeline, to one file that `tugmap.load` opens. See docs/format.md."""
        from tugmap.run.storage import write_run  # it imports every reader of data

        write_run(self.__getstate__(), path)

    def _movable(self, rows: ArrayLike) -> tuple[Optimizer, Ints]:
        if not self.method.iterative:
            raise ValueError(f"{self.method.label} has no forces to pull against; pin rows of an iterative method.")
        positions, optimizer = row_positions(rows, self.dataset.n), self._prepared()
        inner = optimizer.row_order.inner[positions]
        if (inner < 0).any():
            raise ValueError(f"Row {positions[inner < 0][0]} has no defined distances, so it is not part of the map.")
        return optimizer, inner

    def _command(self, command: Command) -> Self:
        self._prepared()
        self._announce(command)
        with self._locked():
            self._prepared().command(command)
        self._wake()
        return self

    def __setstate__(self, saved: tuple[Any, ...]) -> None:
        cache, method, settings, past = saved
        Driver.__init__(self, cache, METHODS.get(method, GIVEN), settings, past)


def as_run(X: Any, **settings: Any) -> Run:
    """X if it is a Run, which takes no settings; otherwise a new run on X."""
    if not isinstance(X, Run):
        return Run(X, **settings)
    if settings:
        raise ValueError(f"A Run has its settings already, so {', '.join(settings)} cannot be given. Use run.set(...).")
    return X


def load(path: str | PathLike[str]) -> Run:
    """The run that `Run.save` wrote, paused where it was."""
    from tugmap.run.storage import read_run

    run = object.__new__(Run)
    run.__setstate__(read_run(path))
    return run
