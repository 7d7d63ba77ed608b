"""Every score, declared once: what it tells, and how it is computed overall and per row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tugmap.metrics import divergence, pairs, ranks
from tugmap.metrics import rnx as scales
from tugmap.metrics.pairing import Pairing
from tugmap.metrics.sampling import Estimate, mean_of
from tugmap.runtime.arrays import Floats


@dataclass(frozen=True)
class Measure:
    """One score. Without an `overall` of its own, it is the mean over the rows."""

    tells: str
    per_row: Callable[[Pairing], Floats]
    overall: Callable[[Pairing], Estimate] | None = None
    needs_labels: bool = False
    on_request: bool = False

    def estimate(self, pairing: Pairing) -> Estimate:
        """The overall score with its standard error."""
        return self.overall(pairing) if self.overall else mean_of(self.per_row(pairing), pairing.reference.n)


def _accuracy_per_row(pairing: Pairing) -> Floats:
    return pairing.classes.spread(pairing.classes.voted_right())


def _wholeness_per_row(pairing: Pairing) -> Floats:
    return pairing.classes.spread(pairing.classes.on_main_island())


def _class_recall_per_row(pairing: Pairing) -> Floats:
    return pairing.classes.spread(pairing.classes.mean_recall(pairing.class_k)[pairing.classes.codes])


def _overall_class_recall(pairing: Pairing) -> Estimate:
    return Estimate(float(pairing.classes.mean_recall(pairing.class_k).mean()))


MEASURES = {
    "recall": Measure("true neighbours that stay neighbours", ranks.recall_per_row),
    "trustworthiness": Measure("neighbours on the map are near in the data", ranks.trustworthiness_per_row),
    "continuity": Measure("neighbours in the data are near on the map", ranks.continuity_per_row),
    "rnx_area": Measure("recall above chance, over all neighbourhood sizes", scales.rnx_area_per_row),
    "cpd": Measure("rank correlation of all distances", pairs.cpd_per_row, pairs.overall_cpd),
    "stress": Measure(
        "misfit of distances at the best scale; lower is better",
        partial(pairs.stress_per_row, rescale=True),
        partial(pairs.overall_stress, rescale=True),
    ),
    "raw_stress": Measure(
        "misfit of distances in the data's units; lower is better",
        partial(pairs.stress_per_row, rescale=False),
        partial(pairs.overall_stress, rescale=False),
        on_request=True,
    ),
    "kl": Measure("t-SNE's loss; lower is better", divergence.kl_per_row, divergence.overall_kl, on_request=True),
    "accuracy": Measure("points whose map neighbours vote for their label", _accuracy_per_row, needs_labels=True),
    "class_recall": Measure(
        "neighbouring classes that stay neighbours", _class_recall_per_row, _overall_class_recall, needs_labels=True
    ),
    "wholeness": Measure("points on their class's largest island", _wholeness_per_row, needs_labels=True),
}
