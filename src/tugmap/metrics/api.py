"""`tm.score`, its table, and each score alone or for each point."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any, Unpack

import numpy as np

from tugmap.metrics import divergence, pairs, ranks
from tugmap.metrics.inputs import Options, ScoredMap, open_map
from tugmap.metrics.reference import Estimate, Undefined, mean_of
from tugmap.runtime.arrays import Floats


@dataclass(frozen=True)
class Scorer:
    """One score. Without an `overall` of its own, it is the mean over the rows."""

    meaning: str
    per_row: Callable[[ScoredMap], Floats]
    overall: Callable[[ScoredMap], Estimate] | None = None
    needs_labels: bool = False
    on_request: bool = False

    def estimate(self, scored: ScoredMap) -> Estimate:
        """The overall score with its standard error."""
        return self.overall(scored) if self.overall else mean_of(self.per_row(scored), scored.reference.n)


def _accuracy_per_row(scored: ScoredMap) -> Floats:
    return scored.classes.for_all_rows(scored.classes.predicted_right())


def _wholeness_per_row(scored: ScoredMap) -> Floats:
    return scored.classes.for_all_rows(scored.classes.on_main_island())


def _class_recall_per_row(scored: ScoredMap) -> Floats:
    return scored.classes.for_all_rows(scored.classes.mean_recall(scored.class_k)[scored.classes.codes])


def _overall_class_recall(scored: ScoredMap) -> Estimate:
    return Estimate(float(scored.classes.mean_recall(scored.class_k).mean()))


SCORERS = {
    "recall": Scorer("true neighbours that stay neighbours", ranks.recall_per_row),
    "trustworthiness": Scorer("neighbours on the map are near in the data", ranks.trustworthiness_per_row),
    "continuity": Scorer("neighbours in the data are near on the map", ranks.continuity_per_row),
    "rnx_area": Scorer("recall above chance, over all neighbourhood sizes", ranks.rnx_area_per_row),
    "cpd": Scorer("rank correlation of all distances", pairs.cpd_per_row, pairs.overall_cpd),
    "stress": Scorer(
        "misfit of distances at the best scale; lower is better",
        partial(pairs.stress_per_row, rescale=True),
        partial(pairs.overall_stress, rescale=True),
    ),
    "raw_stress": Scorer(
        "misfit of distances in the data's units; lower is better",
        partial(pairs.stress_per_row, rescale=False),
        partial(pairs.overall_stress, rescale=False),
        on_request=True,
    ),
    "kl": Scorer("t-SNE's loss; lower is better", divergence.kl_per_row, divergence.overall_kl, on_request=True),
    "accuracy": Scorer("points whose map neighbours vote for their label", _accuracy_per_row, needs_labels=True),
    "class_recall": Scorer(
        "neighbouring classes that stay neighbours", _class_recall_per_row, _overall_class_recall, needs_labels=True
    ),
    "wholeness": Scorer("points on their class's largest island", _wholeness_per_row, needs_labels=True),
}


class Scores(Mapping[str, float]):
    """Scores by name, shown as a table.

    `errors` holds each one's standard error from sampling, which is 0 if it is exact. `space` names what the map was
    compared with. `notes` say what was sampled or left out, and why a score is NaN.
    """

    def __init__(self, estimates: Mapping[str, Estimate], space: str, notes: list[str]) -> None:
        self._values = {name: estimate.value for name, estimate in estimates.items()}
        self.errors = {name: estimate.error for name, estimate in estimates.items()}
        self.space = space
        self.notes = notes

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            raise KeyError(f"{name!r} was not computed. These were: {', '.join(self)}.")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        error_width = max((len(error) for _, _, error, _ in self._cells()), default=0)
        lines = [
            f"  {name:<{width}} {value:>6} {error:<{error_width}}  {meaning}"
            for name, value, error, meaning in self._cells()
        ]
        return "\n".join([f"Scores against {self.space}", *lines, *self.notes])

    def _repr_html_(self) -> str:
        left, faint = "text-align:left", "text-align:left;opacity:.7"
        rows = "".join(
            f'<tr><th style="{left}">{name}</th><td>{value}</td>'
            f'<td style="{faint}">{error}</td><td style="{faint}">{escape(meaning)}</td></tr>'
            for name, value, error, meaning in self._cells()
        )
        notes = "".join(f'<div style="{faint};font-size:smaller">{escape(note)}</div>' for note in self.notes)
        title = f"<div>Scores against {escape(self.space)}</div>"
        table = f'<table style="margin:.4em 0;table-layout:auto">{rows}</table>'
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}{notes}</div>'

    def _cells(self) -> Iterator[tuple[str, str, str, str]]:
        for name, value in self.items():
            error = self.errors[name]
            shown_error = f"± {max(error, 0.001):.3f}" if error > 0 else ""
            yield name, "n/a" if math.isnan(value) else f"{value:.3f}", shown_error, SCORERS[name].meaning


def score(
    X: Any, Y: Any = None, labels: Any = None, *, only: Sequence[str] | None = None, **options: Unpack[Options]
) -> Scores:
    """What the map Y keeps of the data X: a mapping from names to scores, shown as a table.

    X is anything that can be mapped, with the same settings (`metric`, `reduce`, `text`...). Y is a map in any form
    that `layout=` takes, or has one as `.positions`; `score(run)` takes both from a Run. `labels`, as values or a
    column's name, adds the scores of classes. `only` names the scores wanted, and alone gives "kl" and "raw_stress".

    Up to 2,000 rows all is exact. Larger data is sampled, and `.errors` has the standard errors. A score that has no
    meaning for the input is NaN, and `.notes` says why. `tm.metrics.Options` lists the further options.
    """
    names = chosen_scores(only, labels is not None)
    scored = open_map(X, Y, labels, options, depth=ranks.DEPTH if "rnx_area" in names else 0)
    estimates, reasons = {}, dict[str, list[str]]()
    for name in names:
        try:
            estimates[name] = SCORERS[name].estimate(scored)
        except Undefined as reason:
            estimates[name] = Estimate(math.nan)
            reasons.setdefault(str(reason), []).append(name)
    lacking = [f"No {', '.join(these)}: {reason}." for reason, these in reasons.items()]
    return Scores(estimates, _space_name(scored), _notes(scored) + lacking)


def per_point(name: str, X: Any, Y: Any = None, labels: Any = None, **options: Unpack[Options]) -> Floats:
    """One of `score`'s scores for every row, as (n,) float32 in input order. Rows that take no part get NaN.

    Above 2,000 rows, the true neighbours come from the approximate search that maps use, and ranks and distances are
    taken against a sample of rows.
    """
    chosen_scores([name], labels is not None)
    scored = open_map(X, Y, labels, options, every_row=True)
    dataset = scored.reference.cache.dataset
    values = np.full(dataset.n, np.nan, np.float32)
    try:
        values[dataset.usable] = SCORERS[name].per_row(scored)
    except Undefined as reason:
        raise ValueError(f"No {name} per point: {reason}.") from None
    return values


def chosen_scores(only: Sequence[str] | None, labelled: bool) -> list[str]:
    """The names asked for, checked, or else the usual ones."""
    if only is None:
        return [name for name, it in SCORERS.items() if not it.on_request and (labelled or not it.needs_labels)]
    names = [only] if isinstance(only, str) else list(only)
    for name in names:
        if not isinstance(name, str) or name not in SCORERS:
            raise ValueError(f"There is no score called {name!r:.60}. The scores are: {', '.join(SCORERS)}.")
        if SCORERS[name].needs_labels and not labelled:
            raise ValueError(f"The score {name!r} needs labels.")
    return names


def _space_name(scored: ScoredMap) -> str:
    space = scored.reference.space
    return f"{space.name}, {space.metric}" if space.points is not None else space.name


def _notes(scored: ScoredMap) -> list[str]:
    reference = scored.reference
    n, size, dataset = reference.n, reference.size, reference.cache.dataset
    sampled = f"A sample of {size:,} of {n:,} rows, ± one standard error"
    notes = [f"{sampled if size < n else f'All {n:,} rows'}; k = {reference.k}."]
    if dataset.notes:
        notes.append(f"Data: {'; '.join(dataset.notes)}.")
    if dataset.n > n:
        notes.append(f"Not scored, for want of defined distances: {dataset.n - n:,} of {dataset.n:,} rows.")
    if scored.labelled is not None and (unlabelled := n - len(scored.labelled.rows)):
        notes.append(f"Left out of the scores of classes, for want of a label: {unlabelled:,} of {n:,} rows.")
    return notes


def recall(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """kNN recall: the share of each row's k nearest in the data that are among its k nearest on the map."""
    return _one("recall", X, Y, None, options)


def trustworthiness(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """1 if the map has no false neighbours, and about 0.5 for a random map (Venna and Kaski)."""
    return _one("trustworthiness", X, Y, None, options)


def continuity(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """1 if the map tears no neighbours apart, and about 0.5 for a random map (Venna and Kaski)."""
    return _one("continuity", X, Y, None, options)


def rnx_area(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """The area under the R_NX curve on a log axis: 1 for a perfect map and 0 for a random one."""
    return _one("rnx_area", X, Y, None, options)


def rnx_curve(X: Any, Y: Any = None, **options: Unpack[Options]) -> ranks.RnxCurve:
    """Recall above chance at neighbourhood sizes from 1 to nearly n: `.k`, `.values`, `.errors` and `.area`."""
    try:
        return ranks.rnx_of(open_map(X, Y, None, options, depth=ranks.DEPTH))
    except Undefined as reason:
        raise ValueError(f"No R_NX curve: {reason}.") from None


def cpd(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """Spearman's correlation between the distances of pairs in the data and on the map."""
    return _one("cpd", X, Y, None, options)


def stress(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """sqrt(sum (L - c d)² / sum L²) over pairs with data distance L and map distance d, at the best scale c."""
    return _one("stress", X, Y, None, options)


def raw_stress(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """Stress with c = 1, for a map that is in the data's own units."""
    return _one("raw_stress", X, Y, None, options)


def kl(X: Any, Y: Any = None, **options: Unpack[Options]) -> float:
    """t-SNE's loss, for uniform `n_neighbors` or a `perplexity`, and a kernel of `dof`. It searches all rows."""
    return _one("kl", X, Y, None, options)


def accuracy(X: Any, Y: Any, labels: Any, **options: Unpack[Options]) -> float:
    """kNN accuracy: the share of rows whose label is the commonest among their k nearest on the map."""
    return _one("accuracy", X, Y, labels, options)


def class_recall(X: Any, Y: Any, labels: Any, **options: Unpack[Options]) -> float:
    """Recall among the class means, taken in the data and on the map, with `class_k` neighbours."""
    return _one("class_recall", X, Y, labels, options)


def wholeness(X: Any, Y: Any, labels: Any, **options: Unpack[Options]) -> float:
    """The share of rows on their class's largest island of the map's 15-neighbour graph."""
    return _one("wholeness", X, Y, labels, options)


def _one(name: str, X: Any, Y: Any, labels: Any, options: Options) -> float:
    scores = score(X, Y, labels, only=[name], **options)
    if math.isnan(scores[name]):
        raise ValueError(scores.notes[-1])
    return scores[name]
