"""The live settings of a view's runs. All that the view and the exports know of dials comes from here."""

from typing import Any

from tugmap.run.run import Run
from tugmap.settings import Dial, Setting


def live_settings(run: Run) -> dict[str, Setting]:
    """The declaration of each setting that can be changed during this run."""
    return {name: run.method.settings[name] for name in run.dials}


def dials_of(run: Run) -> dict[str, Dial]:
    """Those of its live settings that have a slider."""
    return {name: setting.dial for name, setting in live_settings(run).items() if setting.dial}


class SharedSettings:
    """The live settings of some runs. Setting one sets it in every run that has it.

    A setting in which the runs differ is what they are there to compare, so it is left out.
    """

    def __init__(self, runs: list[Run]) -> None:
        holders = {name: [run for run in runs if name in run.dials] for run in runs for name in run.dials}
        self._runs = {name: held for name, held in holders.items() if len({run.settings[name] for run in held}) == 1}
        self.declarations = {name: live_settings(held[0])[name] for name, held in self._runs.items()}

    def values(self) -> dict[str, Any]:
        """The value of each, as the runs have it."""
        return {name: runs[0].settings[name] for name, runs in self._runs.items()}

    def set(self, name: str, value: Any) -> None:
        """Give a checked value to the runs."""
        for run in self._runs[name]:
            if run.settings[name] != value:
                run.set(**{name: value})
