"""How every numba function is compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching, event

Function = Callable[..., Any]  # numba types the arguments itself, and narrower than Python's own numbers

# Fast maths, less the flags that assume away inf and NaN: a map that blows up must be noticed.
_OPTIONS = {"fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"}, "error_model": "numpy", "no_cfunc_wrapper": True}

# numba's cache notices a change only in a kernel's own file, not in the helpers that were compiled into it.
_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_HELPERS_DIGEST = zlib.crc32(b"".join(text for text in _SOURCES if b"@inline" in text or b"llvmlite" in text))


class _CacheFiles(caching.IndexDataCacheFile):
    """One checked file for each signature of a kernel, written atomically.

    numba's own files share an index that it takes no lock on, so two processes that compile at once can swap their
    signatures. Here a file that is damaged, stale or cannot be written only costs compiling again.
    """

    def save(self, key: Any, data: Any) -> None:
        content = self._dump((key, data))
        with suppress(OSError), self._open_for_write(self._path(key)) as file:
            file.write(self._checksum(content) + content)

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            stored = Path(self._path(key)).read_bytes()
            if stored[:4] == self._checksum(stored[4:]):
                stored_key, data = pickle.loads(stored[4:])
                return data if stored_key == key else None
        return None

    def _path(self, key: Any) -> str:
        return str(self._data_path(self._data_name(zlib.crc32(repr(key[:2]).encode()))))  # by types and processor

    def _checksum(self, content: bytes) -> bytes:
        """It covers numba's version and the source's time too, so that a stale file is never unpickled."""
        return zlib.crc32(content, zlib.crc32(repr((self._version, self._source_stamp)).encode())).to_bytes(4)


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL. Parallel work goes through a Job, never `prange`.

    What it uses from another file must be in one that has inline helpers or instructions, or the cache may go stale.
    """
    function.__qualname__ += f"_{_HELPERS_DIGEST:08x}"  # which names its cache file
    try:
        compiled = njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no writable folder for its cache
        return njit(nogil=True, **_OPTIONS)(function)
    if compiled is not function:  # NUMBA_DISABLE_JIT gives it back
        compiled._cache._cache_file.__class__ = _CacheFiles
    return compiled


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels that call it. Python cannot call it, which shortens compiling."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def _is_ours(happening: Any) -> bool:
    return str(happening.data["dispatcher"].py_func.__module__).startswith("tugmap")


class _Compilations(event.Listener):
    """Counts our kernels that numba is compiling right now; loading one from its cache does not count."""

    active = 0

    def on_start(self, happening: Any) -> None:
        self.active += _is_ours(happening)

    def on_end(self, happening: Any) -> None:
        self.active -= _is_ours(happening)


compilations = _Compilations()
event.register("numba:compile", compilations)
