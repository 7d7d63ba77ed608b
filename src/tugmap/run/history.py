"""A run's past: checkpoints and a log of commands, from which any step is replayed exactly."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tugmap.engine.loop import State
from tugmap.run.commands import Command

CHECKPOINT_BYTES = 64 << 20  # the first checkpoint is kept whatever its size
MOST_CHECKPOINTS = 64
LOG_BYTES = 32 << 20
_ENTRY_BYTES = 500


@dataclass(frozen=True)
class Timeline:
    """The steps that `rewind` can reach, with the phases and commands among them as (step, text)."""

    earliest: int
    furthest: int
    phases: list[tuple[int, str]]
    marks: list[tuple[int, str]]
    commands: list[tuple[int, Command]] = field(default_factory=list, compare=False, repr=False)  # behind the marks
    checkpoints: list[int] = field(default_factory=list, compare=False, repr=False)  # steps that need no replay
    origin: object = field(default=None, compare=False, repr=False)  # the `cause` of the steps before any command


@dataclass
class History:
    """Checkpoints are states on arrival at a step, before that step's commands."""

    checkpoints: list[State]
    log: list[tuple[int, Command]] = field(default_factory=list)
    phases: list[tuple[int, str]] = field(default_factory=list)
    furthest: int = 0
    interval: int = 10
    log_bytes: int = 0

    def copy(self) -> "History":
        return replace(self, checkpoints=[*self.checkpoints], log=[*self.log], phases=[*self.phases])

    @property
    def size(self) -> int:
        """In bytes."""
        return _bytes(self.checkpoints) + self.log_bytes

    @property
    def timeline(self) -> Timeline:
        log = [*self.log]
        marks = [(step, str(command)) for step, command in log]
        steps, origin = [state.step for state in self.checkpoints], self.checkpoints[0].settings
        return Timeline(steps[0], self.furthest, [*self.phases], marks, log, steps, origin)

    def cause(self, state: State) -> object:
        """The last command that a state has had, or else the first settings. With its step, this fixes the map."""
        count = state.commands - self.checkpoints[0].commands
        last = self.log[max(0, count - 1) : max(0, count)]
        return last[0][1] if last else self.checkpoints[0].settings

    def pending(self, state: State) -> list[Command]:
        """The commands that came next, at this same step, when the run was here before."""
        first = last = state.commands - self.checkpoints[0].commands
        while last < len(self.log) and self.log[last][0] == state.step:
            last += 1
        return [command for _, command in self.log[first:last]]

    def before(self, step: int) -> State:
        """The latest checkpoint that is not after `step`."""
        return self.checkpoints[bisect_right(self.checkpoints, step, key=lambda state: state.step) - 1]

    def arrived(self, state: State, phase: str) -> None:
        """Note a step just taken, in `phase`."""
        if state.step <= self.furthest:
            return
        self.furthest = state.step
        if not self.phases or self.phases[-1][1] != phase:
            self.phases.append((state.step - 1, phase))
        if state.step % self.interval == 0:
            self.checkpoints.append(state)
            room = min(MOST_CHECKPOINTS, CHECKPOINT_BYTES // _bytes([state]))
            if len(self.checkpoints) > room:
                self.interval *= 2
                first, *later = self.checkpoints
                self.checkpoints = [first, *(kept for kept in later if kept.step % self.interval == 0)]
        if self.log_bytes > LOG_BYTES or len(self.phases) > LOG_BYTES // _ENTRY_BYTES:
            self._forget_half(state)

    def branch(self, state: State) -> None:
        """Forget what once followed this state."""
        if state.step < self.furthest or self.pending(state):
            self.checkpoints = [kept for kept in self.checkpoints if kept.step <= state.step]
            self.log = self.log[: state.commands - self.checkpoints[0].commands]
            self.phases = [phase for phase in self.phases if phase[0] < state.step]
            self.furthest, self.log_bytes = state.step, _log_bytes(self.log)

    def record(self, state: State, command: Command) -> None:
        """Note a command given in this state."""
        self.branch(state)
        self.log.append((state.step, command))
        self.log_bytes += _log_bytes(self.log[-2:]) - _log_bytes(self.log[-2:-1])

    def _forget_half(self, now: State) -> None:
        middle = self.log[len(self.log) // 2][0] if self.log else now.step
        kept = [state for state in self.checkpoints if state.step > middle] or [now]
        self.log = self.log[kept[0].commands - self.checkpoints[0].commands :]
        self.phases = self.phases[max(0, bisect_right(self.phases, kept[0].step, key=lambda phase: phase[0]) - 1) :]
        self.checkpoints, self.log_bytes = kept, _log_bytes(self.log)


def _log_bytes(log: list[tuple[int, Command]]) -> int:
    """The commands of one drag share their array of rows."""
    arrays = {id(value): value for _, command in log for value in vars(command).values()}
    return _ENTRY_BYTES * len(log) + _bytes(arrays.values())


def _bytes(values: Iterable[Any]) -> int:
    total = 0
    for value in values:
        if isinstance(value, np.ndarray):
            total += value.nbytes
        elif isinstance(value, State):
            total += _bytes([value.positions, value.memory, value.readings, value.fresh])
        elif isinstance(value, dict | tuple):
            total += _bytes(value.values() if isinstance(value, dict) else value)
    return total
