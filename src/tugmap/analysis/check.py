"""How well the data supports an island."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.analysis.null_model import against_null, from_other_starts
from tugmap.analysis.results import Result
from tugmap.analysis.surroundings import surroundings
from tugmap.methods.closed import GIVEN
from tugmap.run.run import Run
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted
from tugmap.settings import RULES

_FEWEST = 4
_LEADS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Result):
    """Evidence about a selection, and no verdict. What could not be measured is NaN or empty, with a note."""

    size: int
    inside: float  # the share of its true neighbours that are in it
    leads: Any  # a frame of where the others are: island, name, share
    nearest: str | None
    inside_pair: float  # the share inside, were there only the selection and the nearest island
    null: list[float]  # that share in each map of a Gaussian with the pair's covariance
    separation: float  # how many times fewer links cross to the nearest island than in the null; about 1 for noise
    together: list[float]  # for each other start, the share of the selection on one island
    with_nearest: list[float]  # and the share of the nearest island's rows on that same island
    notes: list[str]

    def summary(self) -> list[str]:
        sentences = [f"{self.inside:.0%} of the true neighbours of these {counted(self.size, 'row')} are among them."]
        if self.null:
            sentences.append(
                f"Beside {self.nearest} alone, {self.inside_pair:.1%} are. Gaussian noise of the pair's shape, mapped "
                f"and cut in two, keeps {_span(self.null, 1)}. Separation: {self.separation:.1f} (noise: 0.5 to 2)."
            )
        if self.together:
            joined = f", along with {_span(self.with_nearest)} of {self.nearest}" if self.with_nearest else ""
            sentences.append(
                f"From {counted(len(self.together), 'random start')}, {_span(self.together)} of them land on one "
                f"island{joined}."
            )
        return sentences + self.notes

    def tables(self) -> dict[str, Any]:
        return {"Where the other neighbours are": self.leads}


def check(
    run: Run, rows: Any, *, draws: int = 3, starts: int = 3, labels: Any = None, job: Job | None = None
) -> Evidence:
    """Weigh the evidence that rows form a group of their own. It makes `draws` maps of noise and `starts` of the data.

    `labels` names the islands.
    """
    import pandas as pd

    draws, starts = RULES["early_steps"].check("draws", draws), RULES["early_steps"].check("starts", starts)
    job = job or Job(run.settings.threads)
    around = surroundings(run, rows, labels, job)
    one, other = around.points, around.nearest_points
    notes, inside_pair, separation = [], math.nan, math.nan
    null: list[float] = []
    if not run.cache.space(job).has_distances:
        notes.append(f"There is no null, since a {run.dataset.space_name} has no covariance.")
    elif min(len(one), len(other)) < _FEWEST:
        notes.append(f"There is no null, since it needs {_FEWEST} rows both here and in another island.")
    elif draws:
        inside_pair, null, links = against_null(run, one, other, draws, job)
        # One link is added to both counts, so that a small island with none crossing proves only so much.
        separation = float(((1 - np.mean(null)) * links + 1) / ((1 - inside_pair) * links + 1))
        notes += ["The noise was mapped by t-SNE, since this layout's method is unknown."] * (run.method is GIVEN)
    if not run.method.iterative:
        notes.append(f"No other starts were tried, since this map ({run.method.label}) has no start to vary.")
    together, joined = from_other_starts(run, one, other, starts, job) if starts and run.method.iterative else ([], [])
    best = [int(island) for island in np.argsort(-around.leads, kind="stable")[:_LEADS] if around.leads[island]]
    names = [around.islands.names[island] for island in best]
    leads = pd.DataFrame({"island": best, "name": names, "share": around.leads[best]})
    return Evidence(
        len(one), around.inside, leads, around.nearest_name, inside_pair, null, separation, together, joined, notes
    )


def _span(shares: list[float], digits: int = 0) -> str:
    return " to ".join(dict.fromkeys(f"{share:.{digits}%}" for share in (min(shares), max(shares))))
