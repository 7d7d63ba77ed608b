"""How well the data supports an island: against maps of Gaussian noise, and of the data from other starts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.analysis.density_clusters import island_codes
from tugmap.analysis.islands import NEIGHBORS, selection_links
from tugmap.analysis.results import Result
from tugmap.analysis.selection import own_settings, sampled
from tugmap.data.subset import subset
from tugmap.graph.cache import DatasetCache
from tugmap.knn.exact import select_nearest
from tugmap.methods.closed_form import GIVEN
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job, serial_blas
from tugmap.runtime.messages import counted
from tugmap.settings import number
from tugmap.space.matrices import blocks
from tugmap.space.space import Space

_FEWEST = 4
_LEADS = 5
_MOST_PAIRED, _FEWEST_A_SIDE = 1500, 50
_MOST_RESTARTED, _FEWEST_FOLLOWED = 30_000, 200
_MOST_AT_ONCE = 3
_SQUARED = ("sqeuclidean", "cosine", "correlation", "spearmanr")  # these distances are squares already
_DIRECTIONS = 36
_SIZE_SLACK = 1.25  # lets a cut through the null's map use a gap, as an island's edge does
_OF_THE_START = ("init", "early_steps", "early_exaggeration", "steps", "learning_rate", "seed")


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

    draws, starts = number(0, whole=True)("draws", draws), number(0, whole=True)("starts", starts)
    job = job or Job(run.settings.threads)
    links = selection_links(run, rows, labels, job)
    one, other = links.points, links.nearest_points
    notes, inside_pair, separation = [], math.nan, math.nan
    null: list[float] = []
    if not run.cache.space(job).has_distances:
        notes.append(f"There is no null, since a {run.dataset.space_name} has no covariance.")
    elif min(len(one), len(other)) < _FEWEST:
        notes.append(f"There is no null, since it needs {_FEWEST} rows both here and in another island.")
    elif draws:
        inside_pair, null, edges = _against_null(run, one, other, draws, job)
        # One link is added to both counts, so that a small island with none crossing proves only so much.
        separation = float(((1 - np.mean(null)) * edges + 1) / ((1 - inside_pair) * edges + 1))
        if run.method is GIVEN:
            notes.append("The noise was mapped by t-SNE, since this layout's method is unknown.")
    if not run.method.iterative:
        notes.append(f"No other starts were tried, since this map ({run.method.label}) has no start to vary.")
    together, joined = _from_other_starts(run, one, other, starts, job) if starts and run.method.iterative else ([], [])
    best = [int(island) for island in np.argsort(-links.leads, kind="stable")[:_LEADS] if links.leads[island]]
    names = [links.islands.names[island] for island in best]
    leads = pd.DataFrame({"island": best, "name": names, "share": links.leads[best]})
    return Evidence(
        len(one), links.inside, leads, links.nearest_name, inside_pair, null, separation, together, joined, notes
    )


def _span(shares: list[float], digits: int = 0) -> str:
    return " to ".join(dict.fromkeys(f"{share:.{digits}%}" for share in (min(shares), max(shares))))


def _against_null(run: Run, one: Ints, other: Ints, draws: int, job: Job) -> tuple[float, list[float], int]:
    """The share of `one`'s neighbours that stay in it when only the two groups count, the same share for the best
    cut of that size through each map of a Gaussian with the pair's covariance, and the links behind a share.
    """
    space, kept = run.cache.space(job), min(1, _MOST_PAIRED / (len(one) + len(other)))
    one, other = (sampled(side, max(_FEWEST_A_SIDE, int(kept * len(side)))) for side in (one, other))
    pair = np.concatenate([one, other])
    k = min(NEIGHBORS, len(one) - 1, len(other) - 1)  # a small island could not hold more
    every = np.arange(len(pair))
    between = np.vstack(job.over_rows(len(pair), lambda part: space.distances(pair[part], pair), 256))
    nearest, _ = select_nearest(lambda i, j: between[i][:, j], every, every, k, job)
    spreads = _spreads(space, pair, between)
    job.stage("mapping noise")
    samples = (np.random.default_rng(draw).standard_normal((len(pair), len(spreads))) for draw in range(draws))
    noises = [DatasetCache.of(sample * spreads) for sample in samples]
    maps = _finished(run, noises, [{}] * draws, job)
    shares = [
        _best_cut(positions, noise.neighbors(k, job).indices, len(one))
        for noise, positions in zip(noises, maps, strict=True)
    ]
    return float(np.mean(nearest[: len(one)] < len(one))), shares, k * len(one)


def _spreads(space: Space, pair: Ints, between: Floats) -> Floats:
    """The rows' spread along each of their principal axes; without dense points, by classical scaling."""
    points: Any = space.points
    with serial_blas():
        if space.euclidean and points.shape[1] < len(pair):
            coordinates = points[pair].astype(np.float64)
            return np.linalg.svd(coordinates - coordinates.mean(axis=0), compute_uv=False)
        squares = between.astype(np.float64) ** (1 if space.metric in _SQUARED else 2)
        means = squares.mean(axis=0)
        variances = np.linalg.eigvalsh((means + means[:, None] - means.mean() - squares) / 2)[::-1]
    return np.sqrt(np.maximum(variances[: max(1, np.count_nonzero(variances > 1e-6 * variances[0]))], 0))


def _best_cut(positions: Floats, nearest: Ints, size: int) -> float:
    """The highest share of true neighbours kept by the points on one side of a line, if they are about `size`."""
    n, k = nearest.shape
    slack = min(size, n - size) * (_SIZE_SLACK - 1)
    sizes = np.arange(int(np.ceil(size - slack)), int(size + slack) + 1)
    best = 0.0
    for angle in np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False):
        rank = np.argsort(np.argsort(positions[:, 0] * np.cos(angle) + positions[:, 1] * np.sin(angle)))
        within = np.cumsum(np.bincount(np.maximum(rank[:, None], rank[nearest]).ravel(), minlength=n))
        best = max(best, float((within[sizes - 1] / (k * sizes)).max()))
    return best


def _from_other_starts(run: Run, one: Ints, other: Ints, starts: int, job: Job) -> tuple[list[float], list[float]]:
    """For each random start, the share of `one` on its main island, and the share of `other` on that same island."""
    dataset, space = run.dataset, run.cache.space(job)
    rows = np.arange(dataset.n)
    one, other = dataset.usable[one], dataset.usable[other]
    if space.n > _MOST_RESTARTED and space.has_distances:
        followed = [sampled(side, _FEWEST_FOLLOWED) for side in (one, other)]
        rows = np.unique(np.concatenate([sampled(dataset.usable, _MOST_RESTARTED), *followed]))
        cache = DatasetCache(subset(dataset, rows))
    else:
        cache = DatasetCache(dataset)  # these runs' searches stay out of the user's run, and out of its saved file
        cache.cached("space", lambda: space)
    usable = cache.dataset.usable
    in_one, in_other = np.isin(rows[usable], one), np.isin(rows[usable], other)
    together, joined = [], []
    job.stage("trying other starts")
    others = [{"init": "random", "seed": (run.settings.seed + start + 1) % 2**32} for start in range(starts)]
    for positions in _finished(run, [cache] * starts, others, job):
        codes = island_codes(positions[usable], job)
        on_main = codes == np.bincount(codes[in_one]).argmax()
        together.append(float(on_main[in_one].mean()))
        if len(other):
            joined.append(float(on_main[in_other].mean()))
    return together, joined


def _finished(run: Run, caches: list[DatasetCache], changes: list[dict[str, Any]], job: Job) -> list[Floats]:
    """Maps by the run's forces, with the usual start and schedule, since a poor schedule would repeat its accident.

    A few are made side by side, since one small map cannot keep several threads busy.
    """
    settings = {name: value for name, value in own_settings(run, caches[0]).items() if name not in _OF_THE_START}
    at_once = 1 if job.threads == 1 else min(len(caches), _MOST_AT_ONCE)
    settings["threads"] = max(1, job.threads // at_once)
    maps = []
    for wave in blocks(len(caches), at_once):
        runs = [Run(cache, **settings, **change) for cache, change in zip(caches[wave], changes[wave], strict=True)]
        try:
            for each in [each.start() for each in runs]:
                while (status := each.wait(timeout=0.05).status).running:
                    job.advance((wave.start + len(runs) * status.progress * status.ready) / len(caches))
        finally:
            for each in runs:
                each.pause()
        maps += [each.wait().positions for each in runs]
    return maps
