"""How every numba function is compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event

Function = Callable[..., Any]  # numba types the arguments itself, and narrower than Python's own numbers

# Fast maths, less the flags that assume away inf and NaN: a map that blows up must be noticed.
_OPTIONS = {"fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a serial function that releases the GIL. Parallel work goes through a Job, never `prange`."""
    try:
        return njit(nogil=True, cache=True, **_OPTIONS)(function)
    except RuntimeError:  # numba found no writable folder for its cache
        return njit(nogil=True, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels that call it."""
    return njit(forceinline=True, **_OPTIONS)(function)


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
