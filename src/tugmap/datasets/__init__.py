"""Data to try things on. Every function returns an `Example`, which unpacks as `X, labels`."""

from tugmap.data.dataset import Example
from tugmap.datasets.bundled import cities, digits, pbmc68k_reduced, rrna
from tugmap.datasets.fetched import mnist, newsgroups
from tugmap.datasets.generated import (
    branching,
    chain,
    circle,
    dumbbells,
    hierarchical,
    open_box,
    ten_clusters,
    trapped,
    two_boxes,
    two_clusters,
)

__all__ = [
    "Example",
    "branching",
    "chain",
    "circle",
    "cities",
    "digits",
    "dumbbells",
    "hierarchical",
    "mnist",
    "newsgroups",
    "open_box",
    "pbmc68k_reduced",
    "rrna",
    "ten_clusters",
    "trapped",
    "two_boxes",
    "two_clusters",
]
