"""One row's neighbours in the data and on the map, side by side."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tugmap.analysis.find import describe_row
from tugmap.analysis.results import Result
from tugmap.analysis.selection import chosen_rows, points_of, sampled, true_neighbors
from tugmap.run.run import Run
from tugmap.runtime.arrays import Array, Floats, Ints
from tugmap.runtime.job import Job
from tugmap.settings import positive_count

_RANKED_AMONG = 20_000  # rows against which a rank in the data is taken


@dataclass(frozen=True, eq=False, repr=False)
class Neighborhood(Result):
    """Two frames, nearest first, of `row`, `distance`, `shared` (it is in both), `text`, and `torn` or `false`.

    A graph's true neighbours have a `weight` in place of a distance.
    """

    row: int
    text: str
    true: Any
    on_map: Any
    count: int  # of true neighbours. A graph's node may have more than are listed.
    kept: int  # of those, that are among as many nearest on the map, or the k nearest if that is more

    def summary(self) -> list[str]:
        title = f"Row {self.row}: {self.text}" if self.text else f"Row {self.row}"
        if not self.count:
            return [title, "It has no neighbours: no distance or edge ties it to another row."]
        listed = f"Of the {len(self.true)} listed, torn" if self.count > len(self.true) else "Torn"
        return [
            title,
            f"True neighbours that are also nearest on the map: {self.kept:,} of {self.count:,}. "
            f"{listed} away: {self.true.torn.sum()}. False neighbours on the map: {self.on_map['false'].sum()}.",
        ]

    def tables(self) -> dict[str, Any]:
        return {"In the data": self.true, "On the map": self.on_map}


def neighbors(
    run: Run, row: int | str, k: int = 10, *, positions: Floats | None = None, job: Job | None = None
) -> Neighborhood:
    """A row's k nearest in the data and on the map: the run's now, or `positions` (n, 2) as a view shows them.

    A neighbour on one side is torn, or false, if on the other it is not among the nearest max(5 k, n / 500) rows.
    Where the data is a graph or a neighbour list, a false one is more than two steps away.
    """
    import pandas as pd

    k, job, dataset = positive_count("k", k), job or Job(run.settings.threads), run.dataset
    if len(chosen := chosen_rows(run, row)) > 1:
        raise ValueError(f"Neighbours are listed for one row, not {len(chosen):,}.")
    text = describe_row(dataset, chosen[0])
    if chosen[0] in dataset.parked:
        none = pd.DataFrame(columns=["row", "distance", "shared", "text"])
        return Neighborhood(int(chosen[0]), text, none.assign(torn=False), none.assign(false=False), 0, 0)
    point, space = points_of(dataset, chosen), run.cache.space(job)
    positions = run.positions if positions is None else positions
    places = np.ascontiguousarray(positions if space.n == dataset.n else positions[dataset.usable], np.float32)
    flat = places.view(np.complex64).ravel()
    gaps = np.abs(flat - flat[point[0]])
    gaps[point] = np.inf
    reach = min(max(5 * k, space.n // 500), space.n - 1)
    limit = np.partition(gaps, reach - 1)[reach - 1] if reach else -1
    around = np.flatnonzero(gaps <= limit)
    mapped = around[np.argsort(gaps[around], kind="stable")[:k]]

    listed = true_neighbors(run, point, k, job)
    is_graph = space.weights is not None
    best = np.lexsort((gaps[listed.indices], -listed.data))[:k] if is_graph else slice(None)
    true, lengths = listed.indices[best], listed.data[best].astype(float) * space.unit
    false = _far_in_data(run, point, mapped, listed.indices, k, reach, job) & ~np.isin(mapped, listed.indices)
    count = len(listed.indices) if is_graph else len(true)
    nearest = mapped if count <= k else np.argpartition(gaps, count - 1)[:count]

    def frame(points: Ints, others: Ints, **columns: Array) -> Any:
        rows = dataset.usable[points]
        texts = [describe_row(dataset, each) for each in rows]
        return pd.DataFrame({"row": rows, **columns, "shared": np.isin(points, others), "text": texts})

    return Neighborhood(
        int(chosen[0]),
        text,
        frame(true, mapped, **{"weight" if is_graph else "distance": lengths}, torn=gaps[true] > limit),
        frame(mapped, listed.indices, distance=gaps[mapped].astype(float), false=false),
        count,
        int(np.isin(listed.indices if is_graph else true, nearest).sum()),
    )


def _far_in_data(run: Run, point: Ints, others: Ints, true: Ints, k: int, reach: int, job: Job) -> Array:
    space = run.cache.space(job)
    if not (space.has_distances and len(others)):
        return ~np.isin(others, true_neighbors(run, true, k, job).indices) if len(true) else np.ones(len(others), bool)
    sample = run.cache.cached("rank sample", lambda: sampled(np.arange(space.n), _RANKED_AMONG), job)
    sample = sample[sample != point[0]]
    distances = space.distances(point, np.concatenate([others, sample]))[0]
    nearer = np.searchsorted(np.sort(distances[len(others) :]), distances[: len(others)])
    return np.asarray(nearer * (space.n - 1) >= reach * len(sample))
