"""The one way in: whatever a user brings becomes a checked Dataset here."""

from collections.abc import Sequence
from typing import Any, Unpack

from scipy import sparse

from tugmap.data.dataset import Dataset
from tugmap.data.features import open_array
from tugmap.data.metric import metric_name
from tugmap.data.neighbor_lists import open_neighbor_graph, open_neighbors
from tugmap.data.neighbors import Neighbors
from tugmap.data.precomputed import open_distances
from tugmap.settings import DATA_SETTINGS, DataSettings, reject_unknown


def open_data(X: Any, *, labels: Sequence[str] = (), **settings: Unpack[DataSettings]) -> Dataset:
    """Check X and describe it as a Dataset. Nothing is reduced and no thread starts."""
    reject_unknown(settings, DATA_SETTINGS, "Reading data")
    if isinstance(X, Dataset):
        return X
    if isinstance(X, Neighbors):
        return open_neighbors(X)
    metric = metric_name(settings.get("metric") or "euclidean")
    if metric == "precomputed":
        return open_neighbor_graph(X) if sparse.issparse(X) else open_distances(X)
    return open_array(X, metric, settings.get("reduce", "auto"))
