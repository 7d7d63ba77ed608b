"""A map's islands, with names and mean rows, and the links of a selection to them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tugmap.analysis.density_clusters import island_codes
from tugmap.analysis.features import Features, unmapped_columns
from tugmap.analysis.results import Result
from tugmap.analysis.selection import annotate, chosen_rows, map_of, points_of, sampled, true_neighbors
from tugmap.data.columns import Column, is_class_name
from tugmap.data.dataset import Dataset
from tugmap.io.text import text_columns
from tugmap.metrics.grid import Grid
from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job
from tugmap.runtime.messages import counted

_WORDS = 3
_COMMON = 0.3  # a label that fewer of an island's rows have does not name it
NEIGHBORS = 10
_MOST_ASKED = 2000  # points of the selection whose neighbours are looked up
_LEFTOVER = 0.1  # what a lasso missed of an island, if no more than this, is not another island


@dataclass(frozen=True, eq=False, repr=False)
class Islands(Result):
    """Islands, numbered from the largest. `codes` gives each row's, or -1 for a parked row."""

    run: Run = field(repr=False)
    codes: Ints = field(repr=False)
    names: list[str]
    sizes: Ints
    centres: Floats  # (islands, 2): where a name can sit, always on a point of the island

    def __len__(self) -> int:
        return len(self.names)

    def rows(self, island: int | str) -> Ints:
        """The rows of an island, given by number or name."""
        return np.flatnonzero(self.codes == self._number(island))

    def rename(self, island: int | str, name: str) -> None:
        """Name an island. This annotates its rows, so the name lasts."""
        number = self._number(island)
        annotate(self.run, self.rows(number), name)
        self.names[number] = name

    def keep(self) -> None:
        """Annotate the rows that have no annotation yet with their island's name."""
        annotated = self.run.dataset.metadata.annotated()
        free = np.ones(len(self.codes), bool) if annotated is None else annotated.values < 0
        for number, name in enumerate(self.names):
            if (rows := free & (self.codes == number)).any():
                annotate(self.run, rows, name)

    def as_field(self) -> Column:
        """The islands as categories to colour by."""
        return Column("island", "category", self.codes, _distinct(self.names))

    def means(self, job: Job | None = None) -> Any:
        """A frame of each island's mean row, in the data's own units."""
        import pandas as pd

        features = Features.of(self.run.dataset)
        means = features.group_stats(self.codes, len(self), job or Job()).means
        return pd.DataFrame(means, index=pd.Index(self.names, name="island"), columns=features.names)

    def mean_images(self, shape: tuple[int, ...], job: Job | None = None) -> Floats:
        """Each island's mean row as an image: (islands, *shape)."""
        means = self.means(job).to_numpy()
        if means.shape[1] != np.prod(shape):
            raise ValueError(f"Rows of {counted(means.shape[1], 'value')} are not images of shape {shape}.")
        return np.asarray(means.reshape(len(self), *shape))

    def summary(self) -> list[str]:
        return [f"{counted(len(self), 'island')} on the map. Noise makes islands too: check one before trusting it."]

    def tables(self) -> dict[str, Any]:
        import pandas as pd

        return {"Islands": pd.DataFrame({"island": range(len(self)), "name": self.names, "rows": self.sizes})}

    def _number(self, island: int | str) -> int:
        if island not in (self.names if isinstance(island, str) else range(len(self))):
            raise ValueError(f"There is no island {island!r}: give one of their names, or 0 to {len(self) - 1}.")
        return self.names.index(island) if isinstance(island, str) else int(island)


def islands(run: Run, *, labels: Any = None, job: Job | None = None) -> Islands:
    """The islands of the map as it is now.

    Each is named by the annotation that most of its rows have; or else by the commonest of `labels`; by its most
    telling words; or by the commonest value of the data's first column of classes.
    """
    job, dataset, positions = job or Job(run.settings.threads), run.dataset, map_of(run)
    job.stage("finding islands")
    found = island_codes(positions, job)
    sizes = np.bincount(found)
    means = np.column_stack([np.bincount(found, axis) for axis in positions.T]) / sizes[:, None]
    off_centre = np.hypot(*(positions - means[found]).T)
    least = np.full(len(sizes), np.inf)
    np.minimum.at(least, found, off_centre)
    central = np.flatnonzero(off_centre == least[found])
    centres = positions[central[np.unique(found[central], return_index=True)[1]]]
    codes = np.full(dataset.n, -1, np.int32)
    codes[dataset.usable] = found
    return Islands(run, codes, _names(dataset, codes, len(sizes), labels, job), sizes, centres)


def _names(dataset: Dataset, codes: Ints, count: int, labels: Any, job: Job) -> list[str]:
    if labels is not None:
        automatic = _commonest(dataset.metadata.resolve(labels).as_category(), codes, count, _COMMON)
    elif text_columns(dataset):
        automatic = _distinctive_words(dataset, codes, count, job)
    else:
        automatic = _commonest(_classes(dataset), codes, count, _COMMON)
    automatic = _distinct([name or f"island {number}" for number, name in enumerate(automatic)])
    chosen = _commonest(dataset.metadata.annotated(), codes, count, 0.5)
    return [own or name for own, name in zip(chosen, automatic, strict=True)]


def _classes(dataset: Dataset) -> Column | None:
    for name in sorted(unmapped_columns(dataset), key=lambda name: not is_class_name(name)):
        if (found := dataset.metadata.resolve(name)).kind == "category" and len(found.levels) > 1:
            return found
    return None


def _commonest(labels: Column | None, codes: Ints, count: int, share: float) -> list[str]:
    if labels is None or not labels.levels:
        return [""] * count
    known, width = (codes >= 0) & (labels.values >= 0), len(labels.levels)
    pairs, tallies = np.unique(codes[known].astype(np.int64) * width + labels.values[known], return_counts=True)
    sizes, names = np.bincount(codes[codes >= 0]), [""] * count
    enough = np.flatnonzero(tallies > share * sizes[pairs // width])
    for pair in pairs[enough[np.argsort(tallies[enough], kind="stable")]]:
        names[pair // width] = labels.levels[pair % width]
    return names


def _distinctive_words(dataset: Dataset, codes: Ints, count: int, job: Job) -> list[str]:
    features = Features.of(dataset)
    stats = features.group_stats(codes, count, job)
    rest = (stats.sums.sum(axis=0) - stats.sums) / np.maximum(stats.sizes.sum() - stats.sizes, 1)
    return [
        ", ".join(features.name(word) for word in np.argsort(-excess, kind="stable")[:_WORDS] if excess[word] > 0)
        for excess in stats.means - rest
    ]


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct


@dataclass(frozen=True, eq=False)
class SelectionLinks:
    """All in points. An island counts without the selection's own points."""

    points: Ints
    islands: Islands
    inside: float  # the share of the selection's true neighbours that are in it
    leads: Floats  # the share in each island
    nearest: int | None  # the island that most lead to or, if none leave, the nearest in the data
    nearest_points: Ints

    @property
    def nearest_name(self) -> str | None:
        if self.nearest is None:
            return None
        is_shared = len(self.nearest_points) < (1 - _LEFTOVER) * self.islands.sizes[self.nearest]
        name = self.islands.names[self.nearest]
        return f"the rest of {name}" if is_shared else name


def selection_links(run: Run, rows: Any, labels: Any, job: Job) -> SelectionLinks:
    """Place a selection among the islands of the map as it is now."""
    dataset = run.dataset
    points = points_of(dataset, chosen_rows(run, rows))
    if len(points) == len(dataset.usable):
        raise ValueError("Every row is selected, so there is nothing to compare with. Select one island.")
    found = islands(run, labels=labels, job=job)
    count, codes = len(found), found.codes[dataset.usable]
    codes[points] = count
    asked = sampled(points, _MOST_ASKED)
    listed = true_neighbors(run, asked, NEIGHBORS, job)
    weights = listed.data if dataset.kind == "graph" else None
    shares = np.bincount(codes[listed.indices], weights, count + 1).astype(float)
    shares /= shares.sum()
    candidates = np.bincount(codes, minlength=count + 1)[:count] > _LEFTOVER * found.sizes
    nearest = None
    if (shares[:count] * candidates).any():
        nearest = int(np.argmax(shares[:count] * candidates))
    elif candidates.any():
        others = np.flatnonzero(np.append(candidates, False)[codes])
        nearest = int(codes[_closest(run, sampled(points, 200), sampled(others, 10_000), job)])
    nearest_points = np.empty(0, np.intp) if nearest is None else np.flatnonzero(codes == nearest)
    return SelectionLinks(points, found, float(shares[count]), shares[:count], nearest, nearest_points)


def _closest(run: Run, points: Ints, others: Ints, job: Job) -> int:
    space = run.cache.space(job)
    if space.has_distances:
        return int(others[space.distances(points, others).mean(axis=0).argmin()])
    positions = map_of(run).astype(np.float64)
    centre = positions[points].mean(axis=0, keepdims=True)
    return int(others[Grid(positions[others]).near(centre, 1, skip=np.full(1, -1))[0, 0]])
