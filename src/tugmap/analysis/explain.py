"""What sets a selection apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.analysis.features import Features, GroupStats
from tugmap.analysis.islands import selection_links
from tugmap.analysis.results import Result
from tugmap.run.run import Run
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted
from tugmap.settings import positive_count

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
    top, job, dataset = positive_count("top", top), job or Job(run.settings.threads), run.dataset
    features, links = Features.of(dataset), selection_links(run, rows, labels, job)
    codes = np.full(dataset.n, -1)
    codes[dataset.usable] = _OTHERS
    codes[dataset.usable[links.nearest_points]] = _NEAREST
    codes[dataset.usable[links.points]] = _SELECTED
    job.stage("comparing")
    stats = features.group_stats(codes, 3, job)
    return Explanation(
        len(links.points),
        links.nearest_name,
        _strongest(features, stats, [_NEAREST, _OTHERS], top),
        _strongest(features, stats, [_NEAREST], 0 if links.nearest is None else top),
    )


def _strongest(features: Features, stats: GroupStats, against: list[int], top: int) -> Any:
    import pandas as pd

    effects = stats.effects([_SELECTED], against)
    best = np.argsort(-np.abs(effects), kind="stable")[:top]
    best = best[effects[best] != 0]
    return pd.DataFrame(
        {
            "feature": [features.name(column) for column in best],
            "effect": effects[best],
            "inside": stats.means[_SELECTED, best],
            "outside": stats.pooled(against).means[best],
        }
    )
