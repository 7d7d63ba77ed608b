"""Values as JSON and .npy members of a ZIP archive. Only the types listed here can be written, or made by reading."""

import dataclasses
import datetime
import json
import math
import shutil
import struct
import tempfile
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from tugmap.data.columns import as_text
from tugmap.runtime.arrays import Array
from tugmap.runtime.extras import is_a
from tugmap.runtime.files import MAPPING_LOCKS_FILE
from tugmap.runtime.memory import ensure_fits
from tugmap.runtime.ownership import watched
from tugmap.settings import Config
from tugmap.space.matrices import release_pages

MATRIX = "matrix"  # the member that holds a dense input
MAPPED_ABOVE = 256 << 20  # a larger one stays on disk when it is read


@dataclasses.dataclass
class _Releasing:
    """A file that, after each piece, takes the memory-mapped array being written out of resident memory."""

    file: Any
    array: Array

    def write(self, piece: bytes) -> None:
        self.file.write(piece)
        release_pages(self.array)


class Packer:
    """Turns a value into plain JSON, and writes its arrays to the archive. An array that recurs is written once."""

    def __init__(self, archive: ZipFile, records: Mapping[str, type]) -> None:
        self._archive, self._tags = archive, {kind: tag for tag, kind in records.items()}
        self._written: dict[int, tuple[Array, dict[str, str]]] = {}  # holding an array keeps its id its own

    def pack(self, value: Any, cell: bool = False) -> Any:
        """Anything but null, a boolean, a number, a string or a list becomes {tag: content}.

        A `cell` comes from the user's table, and is kept as its text if it is of no known type.
        """
        if isinstance(value, np.generic):
            return self.pack(value.item(), cell) if cell else {"scalar": self.array(np.asarray(value))}
        if isinstance(value, float | Decimal):
            return float(value) if math.isfinite(value) else {"float": str(float(value))}
        if value is None or isinstance(value, int | str):
            return value
        if isinstance(value, np.ndarray):
            return self.array(value)
        if isinstance(value, list | tuple):
            items = [item if type(item) is str else self.pack(item, cell) for item in value]
            return items if isinstance(value, list) else {"tuple": items}
        if isinstance(value, Mapping):
            pairs = [[self.pack(key, cell), self.pack(item, cell)] for key, item in value.items()]
            return {"settings" if isinstance(value, Config) else "dict": pairs}
        if sparse.issparse(value):
            value = sparse.csr_array(value)
            return {"csr": [*map(self.array, (value.data, value.indices, value.indptr)), [*map(int, value.shape)]]}
        if is_a(value, "pandas", "Index"):
            return self._index(value)
        if type(value) in self._tags:
            parts = {saved: self.pack(getattr(value, name)) for saved, name in _saved_names(type(value)).items()}
            return {self._tags[type(value)]: parts}
        if cell:
            return {"date": value.isoformat()} if type(value) is datetime.date else as_text(value) or None
        raise TypeError(f"A {type(value).__name__} cannot be saved.")

    def array(self, array: Array, name: str | None = None) -> dict[str, str]:
        """Write an array in pieces, so that a huge or memory-mapped one is never copied."""
        if id(array) not in self._written:
            is_objects = array.dtype.kind in "OT"
            member = f"{name or f'arrays/{len(self._written)}'}.{'json' if is_objects else 'npy'}"
            self._written[id(array)] = array, {"objects" if is_objects else "array": member}
            if is_objects:
                self.json(member, self.pack(array.tolist(), cell=True))
            else:
                with self._archive.open(member, "w", force_zip64=True) as file:
                    npy.write_array(_Releasing(file, array), array, version=(1, 0), allow_pickle=False)
        return self._written[id(array)][1]

    def json(self, member: str, packed: Any) -> None:
        """Write packed values as a compressed member."""
        self._archive.writestr(ZipInfo(member), json.dumps(packed, allow_nan=False), ZIP_DEFLATED, 1)

    def _index(self, index: Any) -> dict[str, Any]:
        if is_a(index, "pandas", "MultiIndex"):
            return {"multi_index": [self._index(index.get_level_values(level)) for level in range(index.nlevels)]}
        name = self.pack(index.name, cell=True)
        if is_a(index, "pandas", "RangeIndex"):
            return {"range_index": [index.start, index.stop, index.step, name]}
        if is_a(index, "pandas", "DatetimeIndex") and index.tz:
            return {"zoned_index": [self._index(index.tz_convert(None)), str(index.tz)]}
        if is_a(index, "pandas", "IntervalIndex"):
            return {"interval_index": [self._index(index.left), self._index(index.right), index.closed, name]}
        return {"index": [self.array(index.to_numpy()), str(index.dtype), name]}


class Unpacker:
    """The inverse of a Packer."""

    def __init__(self, archive: ZipFile, records: Mapping[str, type]) -> None:
        self._archive, self._records = archive, records
        self._read: dict[str, Array] = {}

    def unpack(self, packed: Any) -> Any:
        """The value that was packed. An unknown tag is a ValueError."""
        if isinstance(packed, list):
            return [item if type(item) is str else self.unpack(item) for item in packed]
        if not isinstance(packed, dict):
            return packed
        ((tag, content),) = packed.items()
        if tag in self._records:
            names = _saved_names(self._records[tag])
            return self._records[tag](**{names[saved]: self.unpack(part) for saved, part in content.items()})
        if tag in ("array", "objects"):
            if content not in self._read:
                self._read[content] = self._array(content) if tag == "array" else self._objects(content)
            return self._read[content]
        return _built(tag, self.unpack(content))

    def json(self, member: str) -> Any:
        """The packed values of a member."""
        ensure_fits(self._archive.getinfo(member).file_size, f"Reading {member}")
        return json.loads(self._archive.read(member))

    def _objects(self, member: str) -> Array:
        items = self.unpack(self.json(member))
        return np.fromiter(items, object, len(items))

    def _array(self, member: str) -> Array:
        entry = self._archive.getinfo(member)
        with self._archive.open(entry) as file:
            npy.read_magic(file)
            shape, fortran, dtype = npy.read_array_header_1_0(file)
            header = file.tell()
            if dtype.hasobject or header + math.prod(shape) * dtype.itemsize != entry.file_size:
                raise ValueError(f"{member} is not a plain array of the size that it states")
            if member != f"{MATRIX}.npy" or entry.file_size <= MAPPED_ABOVE or entry.compress_type != ZIP_STORED:
                ensure_fits(entry.file_size, f"Reading {member}")
                file.seek(0)
                return np.asarray(npy.read_array(file, allow_pickle=False))
            if MAPPING_LOCKS_FILE:  # so map a copy, and leave the run free to be saved over its own file
                with tempfile.TemporaryFile() as copy:
                    shutil.copyfileobj(file, copy)
                    return np.memmap(copy, dtype, "r", 0, shape, "F" if fortran else "C")
            while file.read(1 << 24):  # reaching the end verifies the checksum
                pass
        raw: Any = self._archive.fp
        raw.seek(entry.header_offset + 26)  # a local header ends with the lengths of its name and extra field
        start = entry.header_offset + 30 + sum(struct.unpack("<HH", raw.read(4))) + header
        return cast(Array, watched(np.memmap(raw, dtype, "r", start, shape, "F" if fortran else "C")))


def _saved_names(record: type) -> dict[str, str]:
    """A record's fields by their names in the file, which are their own unless their metadata has "saved_as"."""
    names = {part.metadata.get("saved_as", part.name): part.name for part in dataclasses.fields(record)}
    names.pop(None, None)  # not saved at all
    return names


def _built(tag: str, content: Any) -> Any:
    match tag:
        case "float":
            return float(content)
        case "scalar":
            return content[()]
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(content)
        case "settings":
            return Config(dict(content))
        case "date":
            return datetime.date.fromisoformat(content)
        case "csr":
            matrix = sparse.csr_array(tuple(content[:3]), shape=tuple(content[3]))
            matrix.check_format()
            return matrix
    return _built_index(tag, content)


def _built_index(tag: str, content: Any) -> Any:
    import pandas as pd

    match tag:
        case "index":
            return pd.Index(content[0], dtype=content[1], name=content[2], tupleize_cols=False)
        case "range_index":
            return pd.RangeIndex(*content[:3], name=content[3])
        case "multi_index":
            return pd.MultiIndex.from_arrays(content)
        case "zoned_index":
            return content[0].tz_localize("UTC").tz_convert(content[1])
        case "interval_index":
            return pd.IntervalIndex.from_arrays(*content[:3], name=content[3])
    raise ValueError(f"it holds a value of the unknown type {tag!r}")
