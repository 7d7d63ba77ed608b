"""The saved file: a ZIP archive of JSON and .npy members. docs/format.md describes it."""

import os
import warnings
import zlib
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from tugmap.data.annotations import Annotations, AnnotationStore
from tugmap.data.columns import Column
from tugmap.data.dataset import Dataset
from tugmap.data.metadata import Metadata
from tugmap.engine.loop import State
from tugmap.graph.affinities import NEIGHBORS_PER_PERPLEXITY
from tugmap.graph.cache import DatasetCache
from tugmap.io.anndata import AnnDataEncoder
from tugmap.io.arrays import ArrayEncoder
from tugmap.io.dataframes import TableEncoder
from tugmap.io.distances import DistanceEncoder
from tugmap.io.text import TextEncoder
from tugmap.io.vectors import VectorEncoder
from tugmap.methods.closed_form import GIVEN
from tugmap.methods.method import Method
from tugmap.methods.registry import METHODS
from tugmap.run.checks import check_savable, has_distances
from tugmap.run.commands import Pin, Set, Unpin
from tugmap.run.history import History
from tugmap.run.optimizer import RowOrder, SavedState
from tugmap.run.packing import MATRIX, Packer, Unpacker
from tugmap.runtime.files import replacing
from tugmap.settings import Config
from tugmap.space.projection import Projection
from tugmap.space.space import Neighbors

FORMAT_VERSION = 2  # raise it when an older tugmap could not read the data or the map
ENGINE_VERSION = 1  # raise it when a saved state can no longer be stepped: such files then open as finished maps

RECORDS: dict[str, type] = {
    "dataset": Dataset,
    "fields": Metadata,
    "field": Column,
    "annotations": Annotations,
    "ledger": AnnotationStore,
    "projection": Projection,
    "neighbors": Neighbors,
    "array_encoder": ArrayEncoder,
    "table_encoder": TableEncoder,
    "text_encoder": TextEncoder,
    "vector_encoder": VectorEncoder,
    "anndata_encoder": AnnDataEncoder,
    "distance_encoder": DistanceEncoder,
    "state": State,
    "history": History,
    "arrangement": RowOrder,
    "set": Set,
    "pin": Pin,
    "unpin": Unpin,
}

Saved = tuple[DatasetCache, str, Config, SavedState | None]

_HEADER = "tugmap.json"
_NAME_AT = 30  # where a ZIP file has the name of its first member
_DAMAGE = (BadZipFile, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


def write_run(saved: Saved, path: str | os.PathLike[str]) -> None:
    """Write what `Driver.__getstate__` returns. Until the new file is whole, an old one stays as it was."""
    cache, method, settings, past = saved
    check_savable(cache.dataset)
    results, dataset = cache.__getstate__()["_results"], cache.dataset.for_saving()
    if "space" in results:
        dataset = replace(dataset, projection=results["space"].projection)
    header = {
        "format": FORMAT_VERSION,
        "engine": ENGINE_VERSION,
        "tugmap": version("tugmap"),
        "method": method,
        "rows": dataset.n,
        "step": int(past.state.step) if past else None,
        "edited": bool(past and past.state.edited),
    }
    with replacing(path) as file, ZipFile(file, "w") as archive:
        packer = Packer(archive, RECORDS)
        packer.json(_HEADER, header)
        if past:
            packer.array(past.row_order.positions(past.state.positions), "map")
            packer.array(past.row_order.inner, "order")
        if isinstance(dataset.matrix, np.ndarray):
            packer.array(dataset.matrix, MATRIX)
        packer.json("data.json", packer.pack(dataset))
        packer.json("run.json", packer.pack([settings, cache.reserved, dict(cache.searches), past]))


def read_run(path: str | os.PathLike[str]) -> Saved:
    """What `write_run` wrote. A foreign, damaged or newer file is a ValueError that says which it is."""
    path = Path(path).expanduser()
    with path.open("rb") as file:
        if not file.read(_NAME_AT + len(_HEADER)).endswith(_HEADER.encode()):
            raise ValueError(f"{path} is not a run saved by tugmap.")
        try:
            with ZipFile(file) as archive:
                unpacker = Unpacker(archive, RECORDS)
                header = unpacker.json(_HEADER)
                if header["format"] <= FORMAT_VERSION:
                    return _read(unpacker, header)
        except _DAMAGE as error:
            raise ValueError(f"{path} is cut short or damaged ({error}).") from error
    raise ValueError(
        f"{path} was saved by a newer tugmap ({header.get('tugmap')}), in format {header['format']}; this one reads "
        f"up to format {FORMAT_VERSION}. Upgrade tugmap to open it."
    )


def _read(unpacker: Unpacker, header: dict[str, Any]) -> Saved:
    dataset = unpacker.unpack(unpacker.json("data.json"))
    cache, method = DatasetCache(dataset), {GIVEN.name: GIVEN, **METHODS}.get(header["method"])
    if method is None or header["engine"] != ENGINE_VERSION:
        return _as_finished_map(cache, unpacker, header, method)
    settings, reserved, searches, past = unpacker.unpack(unpacker.json("run.json"))
    n, old = len(dataset.usable), header["format"] == 1
    cache.reserve(reserved)
    cache.searches = {(n, key) if old else key: found for key, found in searches.items()}
    for (rows, _), found in cache.searches.items():
        for _, lists in found:  # compiled code trusts these
            if len(lists.indices) != rows or ((lists.indices < 0) | (lists.indices >= rows)).any():
                raise ValueError("its neighbour lists do not fit its data")

    def completed(saved: Config) -> Config:
        """Settings that were added after the file was written take their defaults."""
        return Config({**method.default_settings(), **(_from_format_1(saved, method, dataset) if old else saved)})

    if past:
        state, history, row_order = past
        if len(row_order.inner) != dataset.n or state.positions.shape != (row_order.inner.max() + 1, 2):
            raise ValueError("its map does not fit its data")
        history.checkpoints = [replace(kept, settings=completed(kept.settings)) for kept in history.checkpoints]
        past = SavedState(replace(state, settings=completed(state.settings)), history, row_order)
    return cache, method.name, completed(settings), past


def _from_format_1(saved: Config, method: Method, dataset: Dataset) -> dict[str, Any]:
    """The settings that give the affinities which a run of format 1 had without naming them."""
    named: dict[str, Any] = {"duplicates": "keep", "affinity": "fuzzy" if method.name == "umap" else "uniform"}
    if dataset.kind == "graph":
        named.update(affinity="given", perplexity=None, n_neighbors=method.default_settings().get("n_neighbors"))
    elif saved.get("perplexity"):  # it was cut to a third of the neighbours that there were
        listed = dataset.given.k if dataset.given and not has_distances(dataset) else len(dataset.usable) - 1
        perplexity = tuple(min(value, max(1, listed / NEIGHBORS_PER_PERPLEXITY)) for value in saved.perplexity)
        named.update(affinity="gaussian", perplexity=perplexity, n_neighbors=None)
    return {**saved, **{name: value for name, value in named.items() if name in method.uses}}


def _as_finished_map(cache: DatasetCache, unpacker: Unpacker, header: dict[str, Any], method: Method | None) -> Saved:
    cause = f"This {header['method']} run was saved by tugmap {header['tugmap']} and cannot be resumed by this version"
    if header["step"] is None:
        warnings.warn(f"{cause}. It had not started, so it opens with default settings.", stacklevel=5)
        method = method or METHODS["tsne"]
        return cache, method.name, method.default_settings(), None
    warnings.warn(f"{cause}, so it opens as a finished map. To go on, pass its positions as init=.", stacklevel=5)
    dataset = cache.dataset
    positions = dataset.layout(unpacker.unpack({"array": "map.npy"}))
    settings = Config({**GIVEN.default_settings(), "method": GIVEN.name, "init": positions})
    state = State(positions[dataset.usable].astype(np.float32), settings, end=0, edited=header["edited"])
    return (
        cache,
        GIVEN.name,
        settings,
        SavedState(
            state, History([state]), RowOrder.of(dataset.n, dataset.usable, np.arange(len(dataset.usable)), 1.0)
        ),
    )
