import io
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import tugmap as tm
from tugmap.run import embed
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits

GIB = 2**30
with_cgroups = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")


@with_cgroups
@pytest.mark.parametrize(("quota", "threads"), [(None, 8), (0.25, 1), (2.5, 3), (32, 8)])
def test_threads_follow_the_quota_and_the_affinity(quota, threads, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8))
    monkeypatch.setattr("proclimits.get_cpu_limit", lambda: quota)
    assert (Job().threads, Job(5).threads) == (threads, 5)


@with_cgroups
def test_memory_follows_the_cgroup_and_cached_files_count_as_free(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=500 * GIB))
    monkeypatch.setattr("proclimits.get_memory_budget", lambda: SimpleNamespace(limit=8 * GIB, available=0))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=8 * GIB, shared=6 * GIB))
    ensure_fits(6 * GIB, "this")
    with pytest.raises(MemoryError, match=r"7\.0 GiB, and 6\.0 GiB is available.*TUGMAP_MEMORY_GIB"):
        ensure_fits(7 * GIB, "this")


def test_the_memory_check_can_be_overridden(monkeypatch):
    monkeypatch.setenv("TUGMAP_MEMORY_GIB", "inf")
    ensure_fits(2**60, "this")
    monkeypatch.setenv("TUGMAP_MEMORY_GIB", "0.5")
    with pytest.raises(MemoryError, match=r"0\.5 GiB is available"):
        ensure_fits(GIB, "this")
    for text in ("8G", "-1", "nan"):
        monkeypatch.setenv("TUGMAP_MEMORY_GIB", text)
        with pytest.raises(ValueError, match=f"TUGMAP_MEMORY_GIB must be .* not '{text}'"):
            ensure_fits(1, "this")


@pytest.mark.parametrize("terminal", [True, False])
def test_the_progress_bar_shows_in_a_terminal_and_not_in_a_log(terminal, monkeypatch):
    output = io.StringIO()
    output.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", output)
    monkeypatch.setattr(embed, "_QUIET_SECONDS", -1)
    monkeypatch.setattr(embed, "_POLL_SECONDS", 1e-4)
    tm.embed(np.random.default_rng(0).normal(size=(300, 5)))
    assert bool(output.getvalue()) == terminal
