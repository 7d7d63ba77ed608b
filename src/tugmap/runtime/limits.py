"""The cores and the memory that this process may use: the machine's, or fewer in a container or a batch job."""

import math
import os
import sys

import psutil

if sys.platform == "linux":  # the only system with cgroups
    import proclimits

MEMORY_VARIABLE = "TUGMAP_MEMORY_GIB"


def usable_cores() -> int:
    """The cores that this process may run on, and has the quota for."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    return min(cores, math.ceil(proclimits.get_cpu_limit() or cores))


def available_memory() -> float:
    """The bytes that the user says there are, or else those that are left both on the machine and in the cgroup."""
    if stated := os.environ.get(MEMORY_VARIABLE):
        return _stated_bytes(stated)
    available = psutil.virtual_memory().available
    if sys.platform == "linux" and (budget := proclimits.get_memory_budget()):
        # Not `budget.available`: it counts recently read files as used, so one large mapped file would leave nothing.
        own = psutil.Process().memory_info()
        return max(0, min(available, budget.limit - (own.rss - own.shared)))
    return available


def _stated_bytes(text: str) -> float:
    try:
        gib = float(text)
    except ValueError:
        gib = math.nan
    if not gib > 0:
        raise ValueError(f"{MEMORY_VARIABLE} must be a positive number of GiB, or inf, not {text!r}.")
    return gib * 2**30
