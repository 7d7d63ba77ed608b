"""The data sets, as float32 matrices that every contender takes alike, with labels where there are any."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

import tugmap as tm
from tugmap.datasets.fetched import FOLDER_VARIABLE

__all__ = ["FOLDER_VARIABLE", "arrays", "folder", "load", "sheet_blocks", "sheets"]

_FILES = {
    "cortex": ("tasic.npz", "y"),
    "genomes": ("genomes1000_pca.npz", "population"),
    "pallium": ("trajectory_pallium.npz", None),
    "posts": ("posts_minilm.npz", "y"),
    "blood": ("trajectory_paul15.npz", "cell_type"),
    "mammoth": ("mammoth.npz", None),
    "words": ("wordvectors50.npz", None),
}


def folder() -> Path:
    return Path(os.environ[FOLDER_VARIABLE])


def arrays(name: str) -> dict[str, np.ndarray]:
    return dict(np.load(folder() / _FILES[name][0]))


@cache
def load(name: str) -> tuple[np.ndarray, np.ndarray | None]:
    """MNIST is on 50 PCs. Words and posts are embeddings of unit length, so Euclidean order is cosine order."""
    if name == "mnist":
        X, labels = tm.datasets.mnist()
        return tm.pca(X, 50), labels
    if name == "digits":
        X, labels = tm.datasets.digits()
        return X.astype(np.float32), labels
    if name == "hierarchical":
        X, labels = tm.datasets.hierarchical()
        return X.astype(np.float32), labels
    found = arrays(name)
    X = found["X"].astype(np.float32)
    if name == "words":
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, found.get(_FILES[name][1])


def sheet_blocks(n: int, classes: int = 40, dims: int = 4) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Known structure at any size: Gaussian classes of `dims` dimensions, in families of five, in 50-D noise."""
    random = np.random.default_rng(0)
    centres = np.repeat(random.normal(0, 1.5, (classes // 5, 50)), 5, axis=0) + random.normal(0, 0.6, (classes, 50))
    bases = random.normal(0, 0.3, (classes, dims, 50)) * np.geomspace(1, 0.25, dims)[:, None]
    for first in range(0, n, 50_000):
        labels = random.integers(classes, size=min(50_000, n - first))
        X = centres[labels] + np.einsum("id,idj->ij", random.normal(size=(len(labels), dims)), bases[labels])
        yield (X + 0.002 * random.standard_normal(X.shape, np.float32)).astype(np.float32), labels.astype(np.uint8)


def sheets(n: int) -> tuple[np.ndarray, np.ndarray]:
    X, labels = zip(*sheet_blocks(n), strict=True)
    return np.concatenate(X), np.concatenate(labels)
