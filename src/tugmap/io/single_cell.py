"""An AnnData, its files and 10x folders in one form, whose large matrices are read only if they are needed."""

import re
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tugmap.data.columns import HEX_COLOR, Column, infer_column, series_values, six_digit_hex
from tugmap.runtime.extras import is_a, require
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.messages import counted, listed
from tugmap.runtime.ownership import Deferred, file_check, owned
from tugmap.space.matrices import Matrix
from tugmap.space.remote import as_features

READ_WHOLE_UP_TO = 8 << 20  # bytes of a file


class Layer(NamedTuple):
    """A matrix with a row for each cell, and the frame of its genes if its columns are genes."""

    read: Callable[[], Any]
    var: Any = None
    in_memory: bool = False

    def matrix(self, name: str = "X") -> Matrix:
        """Return the matrix, read or copied. A dense Dask array stays where it is."""
        stored = self.read()
        if is_a(stored, "dask.array", "Array") and sparse.issparse(stored._meta):
            stored = stored.compute()
        return owned(as_features(stored, name)) if self.in_memory else as_features(stored, name)

    def for_colors(self) -> Any:
        """Return the matrix as it is now if it is at hand, or else a promise of it."""
        return self.matrix() if self.in_memory else Deferred(self.matrix)


@dataclass(frozen=True)
class Cells:
    """The parts of an AnnData. `layers` has X, raw, the layers proper and obsm, by the names that `use` takes."""

    obs: Any
    layers: dict[str, Layer]
    obsp: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    uns: Mapping[str, Any] = field(default_factory=dict)
    loadings: Any = None  # varm["PCs"]
    source: Any = None  # for Metadata.source

    def transposed(self) -> "Cells":
        """Return the genes of X as the rows."""
        layer = self.layers["X"]
        return Cells(layer.var, {"X": layer._replace(read=lambda: layer.read().T, var=self.obs)})


class LiveObs:
    """Reads a column of an AnnData's `obs` as it is now, without keeping the AnnData alive."""

    def __init__(self, adata: Any = None) -> None:
        self._adata = weakref.ref(adata) if adata is not None else lambda: None

    def __call__(self, name: str) -> Any:
        adata = self._adata()
        if adata is None or not is_a(obs := adata.obs, "pandas", "DataFrame") or name not in obs.columns:
            return None
        return obs_column(obs, name, adata.uns), obs.index

    def __reduce__(self) -> tuple[Any, ...]:
        return LiveObs, ()


def obs_column(obs: Any, name: str, uns: Mapping[str, Any]) -> Any:
    """Return a copy of a column, with scanpy's colours if it has them for each category."""
    series, colors = obs[name], uns.get(f"{name}_colors")
    if colors is None:
        return series_values(name, series.copy())
    values = series_values(name, series)
    column = values if isinstance(values, Column) else infer_column(name, values)
    colors = [_hex(color) for color in list(colors)[: len(column.levels)]]
    return replace(column, colors=colors if 0 < len(colors) == len(column.levels) and all(colors) else None)


def _hex(color: Any) -> str:
    """Return a colour as matplotlib, which scanpy stores them for, reads it; "" if it cannot."""
    if HEX_COLOR.fullmatch(str(color)):
        return six_digit_hex(str(color))
    try:
        return str(require("matplotlib.colors", extra="figures").to_hex(color))
    except (ImportError, ValueError):
        return ""


def is_cells(given: Any) -> bool:
    """Whether the input is an AnnData, or was read from a file of cells."""
    if is_a(given, "zarr", "Group"):
        return bool(given.attrs.get("encoding-type") == "anndata")
    return isinstance(given, Cells) or is_a(given, "anndata", "AnnData")


def as_cells(adata: Any) -> Cells:
    """Return the parts of an AnnData that is in memory, backed, lazy or in a Zarr group."""
    if isinstance(adata, Cells):
        return adata
    if is_a(adata, "zarr", "Group"):
        return _read_zarr(adata)

    def layer(stored: Any, var: Any = None) -> Layer:
        at_hand = isinstance(stored, np.ndarray) or sparse.issparse(stored) or is_a(stored, "pandas", "DataFrame")
        return Layer(partial(_in_memory, stored), var, at_hand)

    var, is_lazy = _in_memory(adata.var), hasattr(adata.obs, "to_memory")
    layers = {
        name: Layer(partial(_computed, stored)) if is_lazy else layer(stored) for name, stored in adata.obsm.items()
    }
    layers |= {name: layer(stored, var) for name, stored in adata.layers.items() if name is not None}
    for name, holder in (("raw", adata.raw), ("X", adata)):
        if holder is not None and adata.isbacked:  # it opens its file again if that was closed
            layers[name] = Layer(partial(lambda holder: _in_memory(holder.X), holder), _in_memory(holder.var))
        elif holder is not None and holder.X is not None:
            layers[name] = layer(holder.X, _in_memory(holder.var))
    obsp = {name: partial(_computed, stored) for name, stored in adata.obsp.items()}
    loadings = _computed(adata.varm["PCs"]) if "PCs" in adata.varm else None
    return Cells(_in_memory(adata.obs), layers, obsp, _computed(_settings_of(adata.uns)), loadings, LiveObs(adata))


def _in_memory(stored: Any) -> Any:
    if hasattr(stored, "to_memory"):  # a lazy frame, or a sparse matrix in a file
        return stored.to_memory()
    return stored[...] if is_a(stored, "h5py", "Dataset") else stored


def _settings_of(uns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries that bear on a map, unread if they are lazy."""
    return {name: uns[name] for name in uns if name == "neighbors" or name.endswith("_colors")}


def _computed(stored: Any) -> Any:
    if isinstance(stored, Mapping) and not hasattr(stored, "to_memory"):
        return {name: _computed(part) for name, part in stored.items()}
    return stored.compute() if is_a(stored, "dask.array", "Array") else _in_memory(stored)


def read_h5ad(path: Path) -> Cells:
    """Open an .h5ad file. It is closed between reads, so that it can be written again."""
    anndata, h5py = require("anndata", extra="anndata"), require("h5py", extra="anndata")
    path, check = path.resolve(), file_check(path.resolve())

    @contextmanager
    def opened() -> Iterator[Any]:
        check()
        with h5py.File(path, "r") as file:
            yield file

    with opened() as file:
        # Only anndata's own reader knows the layouts from before 0.8.
        if path.stat().st_size <= READ_WHOLE_UP_TO or file.attrs.get("encoding-type") != "anndata":
            return as_cells(anndata.read_h5ad(path))
    return _from_store(opened)


def _read_zarr(group: Any) -> Cells:
    """Open an AnnData in a Zarr group."""
    folder = getattr(group.store, "root", None)
    check = file_check(Path(folder, group.path, "obs")) if isinstance(folder, Path) else lambda: None

    def opened() -> Any:
        check()
        return nullcontext(group)

    return _from_store(opened)


def _from_store(opened: Callable[[], Any]) -> Cells:
    read_elem = require("anndata.io", extra="anndata").read_elem

    def read(key: str) -> Any:
        with opened() as root:
            element = root[key]
            parts = (
                [element]
                if hasattr(element, "shape")
                else [element[name] for name in ("data", "indices") if name in element]
            )
            ensure_fits(sum(part.size * part.dtype.itemsize for part in parts), f"reading {key}")
            return read_elem(element)

    with opened() as root:
        keys = {name: list(root[name]) if name in root else [] for name in ("obsm", "layers", "obsp", "varm", "uns")}
        has_raw, has_x = "raw/X" in root, "X" in root
    var = read("var")
    layers = {name: Layer(partial(read, f"obsm/{name}")) for name in keys["obsm"]}
    layers |= {name: Layer(partial(read, f"layers/{name}"), var) for name in keys["layers"]}
    if has_raw:
        layers["raw"] = Layer(partial(read, "raw/X"), read("raw/var"))
    if has_x:
        layers["X"] = Layer(partial(read, "X"), var)
    obsp = {name: partial(read, f"obsp/{name}") for name in keys["obsp"]}
    uns = {name: read(f"uns/{name}") for name in _settings_of(dict.fromkeys(keys["uns"]))}
    return Cells(read("obs"), layers, obsp, uns, read("varm/PCs") if "PCs" in keys["varm"] else None)


def matrices_of_10x(folder: Path) -> list[Path]:
    """Return the count matrices in a folder as Cell Ranger writes it. GEO puts a prefix before each name."""
    return sorted(path for path in folder.glob("*matrix.mtx*") if re.search(r"^[^.].*mtx(\.gz)?$", path.name))


def read_10x(path: Path) -> tuple[Cells, list[str]]:
    """Read a 10x folder, or its matrix with the barcodes and features beside it."""
    import pandas as pd
    from scipy.io import mmread

    if path.is_dir():
        if len(found := matrices_of_10x(path)) > 1:
            raise ValueError(f"It holds several samples. Pass one of: {listed(each.name for each in found)}.")
        path = found[0]

    def beside(*names: str) -> Any:
        prefix = path.name.partition("matrix.mtx")[0]
        for file in (path.with_name(f"{prefix}{name}.tsv{end}") for name in names for end in (".gz", "")):
            if file.exists():
                return pd.read_csv(file, sep="\t", header=None, dtype=str, keep_default_na=False)
        raise ValueError(f"There is no {prefix}{names[0]}.tsv beside it.")

    barcodes, genes, counts = beside("barcodes"), beside("features", "genes"), sparse.csr_array(mmread(path).T)
    if counts.shape != (len(barcodes), len(genes)):
        raise ValueError(f"It has {len(barcodes):,} barcodes and {len(genes):,} features, but {counts.shape} counts.")
    var, notes = pd.DataFrame({"gene_ids": genes[0].to_numpy()}, genes.get(1, genes[0]).to_numpy()), []
    if 2 in genes and 0 < (is_gene := (genes[2] == "Gene Expression").to_numpy()).sum() < len(genes):
        notes.append(f"left out {counted((~is_gene).sum(), 'feature')} of {listed(genes[2][~is_gene].unique())}")
        counts, var = counts[:, is_gene], var[is_gene]
    return Cells(pd.DataFrame(index=barcodes[0].rename("barcode")), {"X": Layer(lambda: counts, var)}), notes
