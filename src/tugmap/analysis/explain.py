"""What sets a selection apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.analysis.features import Amounts, Moments
from tugmap.analysis.results import Result
from tugmap.analysis.surroundings import surroundings
from tugmap.run.run import Run
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted
from tugmap.settings import RULES

_SELECTED, _NEAREST, _OTHERS = range(3)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """Two frames of `feature`, `effect` (Cohen's d), and the means `inside` and `outside`, largest effects first."""

    size: int
    nearest: str | None
    against_rest: Any
    against_nearest: Any

    def summary(self) -> list[str]:
        return [
            f"What sets these {counted(self.size, 'row')} apart, in standard deviations. Any patch of a map differs "
            "from the rest in something, even in noise, so check the island too."
        ]

    def tables(self) -> dict[str, Any]:
        return {"Against the rest": self.against_rest, f"Against {self.nearest}": self.against_nearest}


def explain(run: Run, rows: Any, *, top: int = 10, labels: Any = None, job: Job | None = None) -> Explanation:
    """The `top` genes, words, pixels or columns by which rows differ from the rest, and from the nearest island.

    There are no p-values: the rows were chosen from a map of these same features. `labels` names the islands.
    """
    top, job, dataset = RULES["n_neighbors"].check("top", top), job or Job(run.settings.threads), run.dataset
    amounts, around = Amounts.of(dataset), surroundings(run, rows, labels, job)
    codes = np.full(dataset.n, -1)
    codes[dataset.usable] = _OTHERS
    codes[dataset.usable[around.nearest_points]] = _NEAREST
    codes[dataset.usable[around.points]] = _SELECTED
    job.stage("comparing")
    moments = amounts.moments(codes, 3, job)
    return Explanation(
        len(around.points),
        around.nearest_name,
        _strongest(amounts, moments, [_NEAREST, _OTHERS], top),
        _strongest(amounts, moments, [_NEAREST], 0 if around.nearest is None else top),
    )


def _strongest(amounts: Amounts, moments: Moments, against: list[int], top: int) -> Any:
    import pandas as pd

    effects = moments.effects([_SELECTED], against)
    best = np.argsort(-np.abs(effects), kind="stable")[:top]
    best = best[effects[best] != 0]
    return pd.DataFrame(
        {
            "feature": [amounts.name(column) for column in best],
            "effect": effects[best],
            "inside": moments.means[_SELECTED, best],
            "outside": moments.pooled(against).means[best],
        }
    )
