"""`tm.score`, and the same scores for each point."""

import math
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from tugmap.metrics import rnx as scales
from tugmap.metrics.inputs import Options, pair_up
from tugmap.metrics.measures import MEASURES
from tugmap.metrics.pairing import Pairing
from tugmap.metrics.sampling import Estimate, Undefined
from tugmap.metrics.table import Scores
from tugmap.runtime.arrays import Floats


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
    pairing = pair_up(X, Y, labels, options, depth=scales.DEPTH if "rnx_area" in names else 0)
    estimates, reasons = {}, dict[str, list[str]]()
    for name in names:
        try:
            estimates[name] = MEASURES[name].estimate(pairing)
        except Undefined as reason:
            estimates[name] = Estimate(math.nan)
            reasons.setdefault(str(reason), []).append(name)
    lacking = [f"No {', '.join(these)}: {reason}." for reason, these in reasons.items()]
    return Scores(estimates, _space_name(pairing), _notes(pairing) + lacking)


def per_point(name: str, X: Any, Y: Any = None, labels: Any = None, **options: Unpack[Options]) -> Floats:
    """One of `score`'s scores for every row, as (n,) float32 in input order. Rows that take no part get NaN.

    Above 2,000 rows, the true neighbours come from the approximate search that maps use, and ranks and distances are
    taken against a sample of rows.
    """
    chosen_scores([name], labels is not None)
    pairing = pair_up(X, Y, labels, options, every_row=True)
    dataset = pairing.reference.cache.dataset
    values = np.full(dataset.n, np.nan, np.float32)
    try:
        values[dataset.usable] = MEASURES[name].per_row(pairing)
    except Undefined as reason:
        raise ValueError(f"No {name} per point: {reason}.") from None
    return values


def chosen_scores(only: Sequence[str] | None, labelled: bool) -> list[str]:
    """The names asked for, checked, or else the usual ones."""
    if only is None:
        return [name for name, it in MEASURES.items() if not it.on_request and (labelled or not it.needs_labels)]
    names = [only] if isinstance(only, str) else list(only)
    for name in names:
        if not isinstance(name, str) or name not in MEASURES:
            raise ValueError(f"There is no score called {name!r:.60}. The scores are: {', '.join(MEASURES)}.")
        if MEASURES[name].needs_labels and not labelled:
            raise ValueError(f"The score {name!r} needs labels.")
    return names


def _space_name(pairing: Pairing) -> str:
    space = pairing.reference.space
    return f"{space.name}, {space.metric}" if space.points is not None else space.name


def _notes(pairing: Pairing) -> list[str]:
    reference = pairing.reference
    n, size, dataset = reference.n, reference.size, reference.cache.dataset
    sampled = f"A sample of {size:,} of {n:,} rows, ± one standard error"
    notes = [f"{sampled if size < n else f'All {n:,} rows'}; k = {reference.k}."]
    if dataset.notes:
        notes.append(f"Data: {'; '.join(dataset.notes)}.")
    if dataset.n > n:
        notes.append(f"Not scored, for want of defined distances: {dataset.n - n:,} of {dataset.n:,} rows.")
    if pairing.labelled is not None and (unlabelled := n - len(pairing.labelled.rows)):
        notes.append(f"Left out of the scores of classes, for want of a label: {unlabelled:,} of {n:,} rows.")
    return notes
