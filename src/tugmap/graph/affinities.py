"""Which graph of attraction a run asks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

import numpy as np
from scipy.sparse import csr_array

from tugmap.data.dataset import Dataset
from tugmap.graph.weights import fuzzy, gaussian, ranked, uniform
from tugmap.runtime.job import Job
from tugmap.settings import Setting, choice, number, positive_count, several
from tugmap.space.space import Neighbors

NEIGHBORS_PER_PERPLEXITY = 3
_MOST_NEIGHBORS, _FEWEST_NEIGHBORS = 90, 10  # of ranked affinities; between these, as many as time and memory allow


class NeighborSettings(TypedDict, total=False):
    """Of every method that starts from the nearest neighbours."""

    n_neighbors: Annotated[
        int | None,
        Setting("Neighbours of each row. None: 90 in small data, falling to 10 in huge data.", None, positive_count),
    ]
    duplicates: Annotated[
        str, Setting("'merge' maps identical rows as one point; 'keep' maps each.", "merge", choice("merge", "keep"))
    ]


class AffinitySettings(NeighborSettings, total=False):
    """Of the methods that weigh those neighbours."""

    affinity: Annotated[
        str,
        Setting(
            "The neighbours' weights: 'ranked', 'uniform', 'gaussian', 'fuzzy', or 'given' for a graph's own.",
            "ranked",
            choice("ranked", "uniform", "gaussian", "fuzzy", "given"),
        ),
    ]


class PerplexitySettings(AffinitySettings, total=False):
    """Of those that can weigh them by a Gaussian."""

    perplexity: Annotated[
        float | Sequence[float] | None,
        Setting("Gaussian affinities of this perplexity; several are averaged.", None, several(number(1))),
    ]


@dataclass(frozen=True)
class Affinity:
    """How the edges of a graph are chosen and weighted."""

    kind: str = "ranked"  # or "uniform", "gaussian", "fuzzy" or "given"
    n_neighbors: int | None = None
    perplexity: tuple[float, ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Affinity":
        """The one that some settings name. A perplexity alone means "gaussian"."""
        perplexity = tuple(np.atleast_1d(settings.get("perplexity") or ()).tolist())
        if perplexity or settings.get("affinity") == "gaussian":
            return cls("gaussian", None, perplexity or (30.0,))
        return cls(settings.get("affinity", "ranked"), settings.get("n_neighbors"))

    def neighbors(self, dataset: Dataset) -> int:
        """How many neighbours of each row it reaches. Lists that the user brought set the default."""
        if self.kind == "gaussian":
            return math.ceil(NEIGHBORS_PER_PERPLEXITY * max(self.perplexity))
        if self.kind == "fuzzy":  # UMAP counts a row among its own neighbours
            return max(1, (self.n_neighbors or 15) - 1)
        if self.kind == "ranked" and not self.n_neighbors:
            by_size = min(max(_FEWEST_NEIGHBORS, round(50 * (30_000 / len(dataset.usable)) ** 0.25)), _MOST_NEIGHBORS)
            return min(by_size, dataset.given.k) if dataset.given else by_size
        return self.n_neighbors or _FEWEST_NEIGHBORS

    def check(self, dataset: Dataset) -> None:
        """Refuse what the data cannot give."""
        is_graph, perplexity = dataset.kind == "graph", max(self.perplexity, default=0)
        if is_graph and perplexity:
            raise ValueError("A graph has weights, not distances, so no perplexity can be set for it.")
        if self.kind == "given" and not is_graph:
            raise ValueError("affinity='given' takes the weights of a graph. Pass the affinities with metric='graph'.")
        if perplexity >= (rows := len(dataset.usable)):
            raise ValueError(f"perplexity={perplexity:g} must be below the number of distinct rows, which is {rows:,}.")
        if dataset.kind == "neighbors" and dataset.given and perplexity > dataset.given.k:
            raise ValueError(
                f"perplexity={perplexity:g} needs at least that many neighbours a row, and {dataset.given.k} were "
                "given. Lower it, or pass the data itself."
            )

    def of_neighbors(self, neighbors: Neighbors, job: Job) -> csr_array:
        """The graph of some neighbour lists."""
        if self.kind == "gaussian":
            return gaussian(neighbors, self.perplexity, job)
        if self.kind == "uniform":
            return uniform(neighbors)
        return fuzzy(neighbors, job) if self.kind == "fuzzy" else ranked(neighbors, job)

    def of_edges(self, weights: csr_array) -> csr_array:
        """The graph of a user's own edges. By default each node's first sum to 1, or strong ties drown the rest."""
        if self.kind == "given":
            return weights
        values = np.ones_like(weights.data)
        if self.kind != "uniform":
            degrees = weights.sum(axis=1, dtype=np.float64)
            shares = weights.data / np.repeat(degrees, np.diff(weights.indptr))
            values = (shares + weights.data / degrees[weights.indices]).astype(np.float32)
        return csr_array((values, weights.indices, weights.indptr), shape=weights.shape)


def checked_affinity(given: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that those `given` imply, since a perplexity and "gaussian" go together."""
    if "perplexity" not in given and settings["affinity"] != "gaussian":
        return {}
    if "n_neighbors" in given:
        raise ValueError("Gaussian affinities take a perplexity, and the others n_neighbors. Give one, not both.")
    if given.get("affinity", "gaussian") != "gaussian":
        raise ValueError(f"A perplexity belongs to Gaussian affinities, not to affinity={given['affinity']!r}.")
    if "perplexity" not in settings:
        raise ValueError("This method has no perplexity, so it cannot take affinity='gaussian'.")
    return {"affinity": "gaussian", "perplexity": Affinity.of(settings).perplexity}
