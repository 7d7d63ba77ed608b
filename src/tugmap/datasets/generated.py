"""Generated data, whose true shape is known. The clusters draw from NumPy's legacy generator, as their recipes do."""

import numpy as np

from tugmap.data.dataset import Example
from tugmap.runtime.arrays import Array, Ints
from tugmap.settings import number

_HEAVY_TAILS = "after Kobak, Linderman, Steinerberger, Kluger and Berens (2019)."
_FACES = np.array(["bottom", "left", "right", "front", "back"])
_FACE_AXIS = np.array([2, 0, 0, 1, 1])
_FACE_LEVEL = np.array([0.0, 0.0, 1.0, 0.0, 1.0])


def _require_at_least(least: int, **counts: int) -> None:
    for name, count in counts.items():
        number(least, whole=True)(name, count)


def hierarchical(n: int = 15_500, *, seed: int = 42) -> Example:
    """Fifteen Gaussians in 50-D that form three groups of five (Kobak and Berens 2019), labelled by class.

    The defaults are the published recipe: classes of 2,000, 1,000 and 100 points. Another `n` keeps the proportions.
    The column "group" is 0, 1 or 2.
    """
    _require_at_least(155, n=n)
    ends = np.cumsum(np.repeat([20, 10, 1], 5)) * n // 155
    labels = np.repeat(np.arange(15), np.diff(ends, prepend=0))
    group = labels // 5
    X = np.random.RandomState(seed).randn(n, 50)
    X[np.arange(n), labels] += np.where(group == 0, 4, 10)
    X[np.arange(n), 20 + group] += 20
    return Example(X, labels, "Hierarchical Gaussians, after Kobak and Berens (2019).", {"group": group})


def ten_clusters(n: int = 1000, *, seed: int = 42) -> Example:
    """Ten Gaussians in 10-D, each shifted by 4 along its own axis. Heavier tails move them further apart."""
    return Example(*_shifted(n, classes=10, dims=10, shift=4, seed=seed), f"Ten Gaussians, {_HEAVY_TAILS}")


def dumbbells(n: int = 1000, *, seed: int = 42) -> Example:
    """Ten Gaussians in 20-D, each in two halves 4 apart, which only a heavy tail separates. See the column "half"."""
    X, labels = _shifted(n, classes=10, dims=20, shift=4, seed=seed)
    half = np.arange(n) * 20 // n % 2
    X[np.arange(n), 10 + labels] += 2 - 4 * half
    return Example(X, labels, f"Ten dumbbells, {_HEAVY_TAILS}", {"half": half})


def two_clusters(n: int = 200, *, seed: int = 42) -> Example:
    """Two Gaussians in 10-D, each shifted by 5 along its own axis, for measuring separation against the tail."""
    return Example(*_shifted(n, classes=2, dims=10, shift=5, seed=seed), f"Two Gaussians, {_HEAVY_TAILS}")


def _shifted(n: int, *, classes: int, dims: int, shift: float, seed: int) -> tuple[Array, Ints]:
    _require_at_least(classes, n=n)
    labels = np.arange(n) * classes // n
    X = np.random.RandomState(seed).randn(n, dims)
    X[np.arange(n), labels] += shift
    return X, labels


def circle(n: int = 7000, *, noise: float = 0.001, seed: int = 42) -> Example:
    """Points in order round a unit circle in 3-D, labelled by angle (Kobak and Linderman 2021)."""
    _require_at_least(1, n=n)
    angle = 2 * np.pi * np.arange(n) / n
    X = np.random.RandomState(seed).randn(n, 3) * noise
    X[:, 0] += np.cos(angle)
    X[:, 1] += np.sin(angle)
    return Example(X, angle, "A noisy circle, after Kobak and Linderman (2021).")


def chain(n: int = 20_000, *, links: int = 20, dims: int = 50, spacing: float = 6.0, seed: int = 0) -> Example:
    """Unit Gaussians whose means lie `spacing` apart on a line, labelled in order (Böhm, Berens and Kobak 2022)."""
    _require_at_least(1, links=links, dims=dims)
    _require_at_least(links, n=n)
    link = np.arange(n) * links // n
    X = np.random.RandomState(seed).randn(n, dims)
    X[:, 0] += spacing * link
    return Example(X, link, "A chain of Gaussians, after Böhm, Berens and Kobak (2022).")


def branching(n: int = 3500, *, splits: int = 2, dims: int = 50, length: float = 15.0, seed: int = 0) -> Example:
    """A trajectory that forks `splits` times, like differentiating cells, labelled by branch.

    Each branch runs `length` along an axis of its own, in unit Gaussian noise. Branch b forks into 2b + 1 and
    2b + 2. The column "time" is the way travelled from the root, in branches.
    """
    _require_at_least(0, splits=splits)
    branches = 2 ** (splits + 1) - 1
    _require_at_least(branches, n=n, dims=dims)
    starts = np.zeros((branches, dims))
    for child in range(1, branches):
        parent = (child - 1) // 2
        starts[child] = starts[parent]
        starts[child, parent] += length
    random = np.random.RandomState(seed)
    branch = np.arange(n) * branches // n
    along = random.rand(n)
    X = starts[branch] + random.randn(n, dims)
    X[np.arange(n), branch] += length * along
    time = np.floor(np.log2(branch + 1)) + along
    return Example(X, branch, "A branching trajectory.", {"time": time})


def open_box(n: int = 256, *, seed: int = 0) -> Example:
    """Points spread at random over a unit box without a lid, labelled by face. It can be unfolded but not projected."""
    _require_at_least(1, n=n)
    face = np.arange(n) * len(_FACES) // n
    X = np.random.RandomState(seed).rand(n, 3)
    X[np.arange(n), _FACE_AXIS[face]] = _FACE_LEVEL[face]
    return Example(X, _FACES[face], "An open box, after Lespinats, Giron and Fertil (2005).")


def two_boxes(n: int = 512, *, gap: float = 1.0, seed: int = 0) -> Example:
    """Two open boxes `gap` apart along x, one open upwards and one sideways, labelled by face.

    No single direction looks into both. The column "box" is 0 or 1.
    """
    _require_at_least(2, n=n)
    upright, tipped = open_box(n - n // 2, seed=seed), open_box(n // 2, seed=seed + 1)
    X = np.vstack([upright.X, tipped.X[:, [0, 2, 1]] + [1 + gap, 0, 0]])
    faces = np.concatenate([upright.labels, tipped.labels])
    box = np.repeat([0, 1], [len(upright.X), len(tipped.X)])
    return Example(X, faces, "Two open boxes, after Lespinats, Giron and Fertil (2005).", {"box": box})


def trapped() -> Example:
    """A flat grid with one point above it, and a start that puts this point below. For `method="fdp-mds"`.

    The grid's springs bar the way back: the point stays trapped at `temperature=0`, and escapes when it is warm.
    """
    grid = np.mgrid[-5.5:6, 0:-5:-1].reshape(2, -1).T
    X, start = (np.vstack([[0, height], grid]) for height in (2, -6))
    labels = np.array(["trapped"] + ["grid"] * len(grid))
    return Example(
        X, labels, "A trapped prototype, after Lespinats, Giron and Fertil (2005).", settings={"init": start}
    )
