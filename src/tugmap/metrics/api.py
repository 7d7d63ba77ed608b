"""Each score as a function of its own. They take what `tm.score` takes, and raise where it would give NaN."""

import math
from typing import Any, Unpack

from tugmap.metrics import rnx as scales
from tugmap.metrics.inputs import Options, pair_up
from tugmap.metrics.sampling import Undefined
from tugmap.metrics.score import score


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


def rnx_curve(X: Any, Y: Any = None, **options: Unpack[Options]) -> scales.RnxCurve:
    """Recall above chance at neighbourhood sizes from 1 to nearly n: `.k`, `.values`, `.errors` and `.area`."""
    try:
        return scales.rnx_of(pair_up(X, Y, None, options, depth=scales.DEPTH))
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
