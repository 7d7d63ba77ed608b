"""What a user can do to a run between two steps. Commands are plain values, so a log of them replays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tugmap.engine.loop import State
from tugmap.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Set:
    """Change live settings, and go on from the map as it stands or arrive `afresh` where a new run would."""

    changes: Mapping[str, Any]
    afresh: bool = False

    def __call__(self, state: State) -> State:
        settings = state.settings.changed(**self.changes)
        if self.afresh:
            return replace(state, settings=settings)
        raised = {name: state.step for name, value in self.changes.items() if value > state.settings[name]}
        return replace(state, settings=settings, raised={**state.raised, **raised})

    def __str__(self) -> str:
        shown = (f"{value:.3g}" if isinstance(value, float) else value for value in self.changes.values())
        return ", ".join(f"{name} {value}" for name, value in zip(self.changes, shown, strict=True))


@dataclass(frozen=True, eq=False)
class Pin:
    """Hold rows: each at its own place (m, 2), or together with their mean at one place (2,), or where they are."""

    rows: Ints
    xy: Floats | None

    def __call__(self, state: State) -> State:
        positions = state.positions.copy()
        if self.xy is not None:
            held = positions[self.rows]
            positions[self.rows] = self.xy if self.xy.ndim == 2 else held - held.mean(axis=0, dtype=float) + self.xy
        return replace(_holding(state, np.union1d(state.pinned, self.rows)), positions=positions, edited=True)

    def __str__(self) -> str:
        return f"held {len(self.rows):,} {'point' if len(self.rows) == 1 else 'points'}"


@dataclass(frozen=True, eq=False)
class Unpin:
    """Let rows go; all of them if None."""

    rows: Ints | None

    def __call__(self, state: State) -> State:
        return _holding(state, state.pinned[:0] if self.rows is None else np.setdiff1d(state.pinned, self.rows))

    def __str__(self) -> str:
        return "let go"


Command = Set | Pin | Unpin


def _holding(state: State, pinned: Ints) -> State:
    """When the held rows change, the drag springs take their rest lengths from the map as it then is."""
    if len(pinned) == len(state.pinned):
        return state
    return replace(state, pinned=pinned, memory={**state.memory, "grabbed": state.positions})


def apply(command: Command, state: State, wake_steps: int) -> State:
    """The state after a command: its caches dropped, and at least `wake_steps` left to run."""
    state = command(state)
    memory = {key: value for key, value in state.memory.items() if not key.startswith("cache.")}
    end = max(state.end, state.step + wake_steps)
    return replace(state, memory=memory, commands=state.commands + 1, end=end, fresh=None)
