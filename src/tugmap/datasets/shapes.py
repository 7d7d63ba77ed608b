"""Generated curves and surfaces, whose true shape is known."""

import numpy as np

from tugmap.data.dataset import Example
from tugmap.datasets.sizes import require_at_least

_FACES = np.array(["bottom", "left", "right", "front", "back"])
_FACE_AXIS = np.array([2, 0, 0, 1, 1])
_FACE_LEVEL = np.array([0.0, 0.0, 1.0, 0.0, 1.0])


def circle(n: int = 7000, *, noise: float = 0.001, seed: int = 42) -> Example:
    """Points in order round a unit circle in 3-D, labelled by angle (Kobak and Linderman 2021)."""
    require_at_least(1, n=n)
    angle = 2 * np.pi * np.arange(n) / n
    X = np.random.RandomState(seed).randn(n, 3) * noise
    X[:, 0] += np.cos(angle)
    X[:, 1] += np.sin(angle)
    return Example(X, angle, "A noisy circle, after Kobak and Linderman (2021).")


def chain(n: int = 20_000, *, links: int = 20, dims: int = 50, spacing: float = 6.0, seed: int = 0) -> Example:
    """Unit Gaussians whose means lie `spacing` apart on a line, labelled in order (Böhm, Berens and Kobak 2022)."""
    require_at_least(1, links=links, dims=dims)
    require_at_least(links, n=n)
    link = np.arange(n) * links // n
    X = np.random.RandomState(seed).randn(n, dims)
    X[:, 0] += spacing * link
    return Example(X, link, "A chain of Gaussians, after Böhm, Berens and Kobak (2022).")


def branching(n: int = 3500, *, splits: int = 2, dims: int = 50, length: float = 15.0, seed: int = 0) -> Example:
    """A trajectory that forks `splits` times, like differentiating cells, labelled by branch.

    Each branch runs `length` along an axis of its own, in unit Gaussian noise. Branch b forks into 2b + 1 and
    2b + 2. The column "time" is the way travelled from the root, in branches.
    """
    require_at_least(0, splits=splits)
    branches = 2 ** (splits + 1) - 1
    require_at_least(branches, n=n, dims=dims)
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
    require_at_least(1, n=n)
    face = np.arange(n) * len(_FACES) // n
    X = np.random.RandomState(seed).rand(n, 3)
    X[np.arange(n), _FACE_AXIS[face]] = _FACE_LEVEL[face]
    return Example(X, _FACES[face], "An open box, after Lespinats, Giron and Fertil (2005).")


def two_boxes(n: int = 512, *, gap: float = 1.0, seed: int = 0) -> Example:
    """Two open boxes `gap` apart along x, one open upwards and one sideways, labelled by face.

    No single direction looks into both. The column "box" is 0 or 1.
    """
    require_at_least(2, n=n)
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
