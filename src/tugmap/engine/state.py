"""All that the next step depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tugmap.runtime.arrays import Floats, Ints
from tugmap.settings import Config


@dataclass(frozen=True, eq=False)
class State:
    """A step makes a new state and writes to no old one.

    So any thread may read a state, keeping one is a checkpoint, and a step that is interrupted changes nothing.
    """

    positions: Floats  # (n, 2) float32, in the engine's order of rows
    settings: Config
    end: int  # the step at which the run finishes
    step: int = 0
    memory: Mapping[str, Any] = field(default_factory=dict)  # the updater's arrays, and the forces' caches
    readings: Mapping[str, Any] = field(default_factory=dict)
    pinned: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # ascending; they stay where they are
    raised: Mapping[str, int] = field(default_factory=dict)  # the step at which each dial was last turned up
    commands: int = 0  # applied so far
    edited: bool = False  # by hand, at any time
    fresh: "State | None" = None  # after a dial's turn, a run from the start that this one will become
    arrival: int = 0  # the step at which it does
