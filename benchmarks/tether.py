"""Recall against CPD along the tether dial and along DREAMS's lambda. Tether rows are means of three seeds."""

from collections.abc import Iterator

import numpy as np

import tugmap as tm
from benchmarks import contenders, data
from benchmarks.measure import table

SCORES = ["recall", "cpd", "class_recall", "wholeness"]
CHART = "docs/media/tether.png"


def rows(name: str, curves: dict[str, list]) -> Iterator[tuple]:
    X, labels = data.load(name)
    run = tm.Run(X)

    def scored(y: np.ndarray) -> list[float]:
        scores = tm.score(run, y, labels, only=SCORES, sample=2000)
        return [scores[key] for key in SCORES]

    for dial in (0, 0.25, 0.5, 0.75, 1):
        means = np.mean([scored(contenders.tugmap(X, tether=dial, seed=seed)) for seed in range(3)], axis=0)
        curves.setdefault("tugmap's tether", []).append(means[:2])
        yield f"tether {dial}", *means
    for weight in (0.05, 0.15, 0.4):
        scores = scored(contenders.manifolds(X, "DREAMS", lambda_=weight))
        curves.setdefault("DREAMS", []).append(scores[:2])
        yield f"DREAMS {weight}", *scores


def main() -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3), layout="constrained")
    for axes, name in zip(figure.subplots(1, 3), ("cortex", "genomes", "mnist"), strict=True):
        curves: dict[str, list] = {}
        table(f"{name}, recall@10, CPD, class recall, wholeness", rows(name, curves))
        for label, points in curves.items():
            axes.plot(*np.transpose(points)[::-1], "o-", label=label)
        axes.set(title=name, xlabel="CPD", ylabel="recall@10")
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(CHART, dpi=90)
