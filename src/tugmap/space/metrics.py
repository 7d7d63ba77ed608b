"""The metrics by name, and what each one asks of the data."""

from dataclasses import dataclass
from typing import Literal

from tugmap.runtime.messages import unknown


@dataclass(frozen=True)
class Metric:
    """How a metric treats its rows."""

    reads: Literal["differences", "directions", "profiles", "places", "shares", "presence", "values"]
    scipy: str | None = None  # its name in scipy.spatial.distance; otherwise pynndescent computes it
    power: int = 0  # distances grow as the data's scale to this power
    sparse: bool = True
    root_of: str | None = None  # pynndescent has only this metric's square, under this name


METRICS = {
    "euclidean": Metric("differences", power=1),
    "sqeuclidean": Metric("differences", power=2),
    "manhattan": Metric("differences", "cityblock", power=1),
    "chebyshev": Metric("differences", "chebyshev", power=1),
    "cosine": Metric("directions"),
    "correlation": Metric("profiles"),
    "spearmanr": Metric("profiles", sparse=False),
    "haversine": Metric("places", sparse=False),
    "canberra": Metric("values", "canberra"),
    "braycurtis": Metric("values", "braycurtis"),
    "hamming": Metric("values", "hamming"),
    "hellinger": Metric("shares"),
    "jensenshannon": Metric("shares", "jensenshannon", root_of="jensen_shannon"),  # SciPy's distance
    "jensen_shannon": Metric("shares", "jensenshannon"),  # UMAP's divergence, the square of that
    "symmetric_kl": Metric("shares"),
    "wasserstein_1d": Metric("shares"),
    "circular_kantorovich": Metric("shares", sparse=False),
    "jaccard": Metric("presence", "jaccard"),
    "dice": Metric("presence", "dice"),
    "matching": Metric("presence", "hamming"),
    "rogerstanimoto": Metric("presence", "rogerstanimoto"),
    "russellrao": Metric("presence"),
    "kulsinski": Metric("presence"),
    "sokalmichener": Metric("presence", "rogerstanimoto"),
    "sokalsneath": Metric("presence", "sokalsneath"),
    "yule": Metric("presence", "yule", sparse=False),
}

ALIASES = {
    "l2": "euclidean",
    "l1": "manhattan",
    "taxicab": "manhattan",
    "cityblock": "manhattan",
    "linf": "chebyshev",
    "linfty": "chebyshev",
    "linfinity": "chebyshev",
    "circular_wasserstein": "circular_kantorovich",
}

# These two say what X is, rather than how to compare its rows.
FORMS = ("precomputed", "graph")


def metric_name(given: object) -> str:
    """Return a metric's usual name, or raise a ValueError that lists the names."""
    name = given.lower().replace("-", "_") if isinstance(given, str) else ""
    name = ALIASES.get(name, name)
    if name not in METRICS and name not in FORMS:
        raise unknown("metric", given, [*FORMS, *METRICS])
    return name
