"""How every numba function is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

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
