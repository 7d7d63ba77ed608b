"""What a force sees, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job


@dataclass(frozen=True)
class StepContext:
    """One step in the making. Forces and updaters read the first fields and fill the last two."""

    positions: Floats  # (n, 2), never written
    step: int
    dials: Mapping[str, Any]  # the settings, overridden by the method's schedule
    memory: Mapping[str, Any]  # what the step before kept
    pinned: Ints
    job: Job
    keep: dict[str, Any] = field(default_factory=dict)  # keys under "cache." are dropped by any command
    readings: dict[str, Any] = field(default_factory=dict)  # a number, or an array with one number a row


Term = Callable[[range, Floats], None]
"""Adds to force[rows] and writes no other row, so that splitting the rows cannot change the result."""

Force = Callable[[StepContext], Term | None]
"""Does whatever needs the whole map, once a step, and returns its term (None while it is switched off)."""
