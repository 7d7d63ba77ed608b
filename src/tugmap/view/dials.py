"""Live settings as traits, so that they can be assigned, observed and linked, and as sliders."""

import math
import threading
from typing import Any

import traitlets

from tugmap.run.run import Run
from tugmap.settings import RULES, Dial
from tugmap.view.frames import Message

# How far the slider of an endless dial goes before its last stop, infinity.
_LAST_FINITE = 10.0


class Dials:
    """The live settings of some runs. Setting one sets it in every run that has it.

    A setting in which the runs differ is what they are there to compare, so it gets no dial.
    """

    def __init__(self, runs: list[Run]) -> None:
        holders = {name: [run for run in runs if name in run.dials] for run in runs for name in run.dials}
        self._runs = {name: held for name, held in holders.items() if len({run.settings[name] for run in held}) == 1}
        self.offered = [name for name in self._runs if RULES[name].dial]
        self._echoing = threading.local()

    def values(self) -> dict[str, Any]:
        """The value of each dial, as the runs have it."""
        return {name: runs[0].settings[name] for name, runs in self._runs.items()}

    def traits(self) -> dict[str, traitlets.TraitType[Any, Any]]:
        """A trait for each dial, to be added to a widget."""
        return {name: _Setting(self, value) for name, value in self.values().items()}

    def turn(self, name: str, value: Any) -> Any:
        """Check a value and give it to the runs. Returns it as they hold it."""
        value = RULES[name].check(name, value)
        if not getattr(self._echoing, "on", False):
            for run in self._runs[name]:
                if run.settings[name] != value:
                    run.set(**{name: value})
        return value

    def echo(self, owner: traitlets.HasTraits) -> None:
        """Let the traits follow what was set on the runs directly, without setting that again."""
        for name, value in self.values().items():
            if getattr(owner, name) != value:
                self._echoing.on = True
                try:
                    setattr(owner, name, value)
                finally:
                    self._echoing.on = False


class _Setting(traitlets.TraitType[Any, Any]):
    def __init__(self, dials: Dials, value: Any) -> None:
        super().__init__(value)
        self._dials = dials

    def validate(self, owner: traitlets.HasTraits | None, value: Any) -> Any:
        # traitlets validates the default too, when it is first read; that must not undo a later change.
        if owner is None or self.name is None or not owner.trait_has_value(self.name):
            return value
        return self._dials.turn(self.name, value)


def dial_spec(name: str) -> Message:
    """How the browser should offer a live setting."""
    rule = RULES[name]
    assert rule.dial is not None
    return _spec(name, rule.dial, rule.doc, "∞")


def speed_spec() -> Message:
    """How the browser should offer the speed."""
    dial = Dial("speed", 0.2, math.inf, log=True, marks=((1, ""),))
    return _spec("speed", dial, "How fast the run is shown. It never changes the result.", "flat out")


def _spec(name: str, dial: Dial, meaning: str, infinity: str) -> Message:
    endless = dial.high == math.inf
    return {
        "name": name,
        "label": dial.label,
        "help": meaning,
        "low": dial.low,
        "high": _LAST_FINITE if endless else dial.high,
        "log": dial.log,
        "whole": dial.whole,
        "endless": infinity if endless else None,
        "marks": [[None if value == math.inf else value, text] for value, text in dial.marks],
    }
