"""How every numba function is compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event

Function = Callable[..., Any]  # numba types the arguments itself, and narrower than Python's own numbers

# Fast maths, less the flags that assume away inf and NaN: a map that blows up must be noticed.
_OPTIONS = {"fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"}, "error_model": "numpy", "no_cfunc_wrapper": True}

# numba's cache notices a change only in a kernel's own file, not in the helpers that were compiled into it.
_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_HELPERS_DIGEST = zlib.crc32(b"".join(text for text in _SOURCES if b"@inline" in text or b"llvmlite" in text))


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL. Parallel work goes through a Job, never `prange`.

    What it uses from another file must be in one that has inline helpers or instructions, or the cache may go stale.
    """
    function.__qualname__ += f"_{_HELPERS_DIGEST:08x}"  # which names its cache file
    try:
        return njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no writable folder for its cache
        return njit(nogil=True, **_OPTIONS)(function)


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
