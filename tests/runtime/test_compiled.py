import importlib.util
import sys

import numpy as np
import pytest

SOURCE = """
from tugmap.runtime.compiled import kernel

@kernel
def first(values):
    return values[0]
"""


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Each call gives the kernel as a new process would find it, with only the cache's files to go by."""
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "kernels.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("kernels", tmp_path / "kernels.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "kernels", module)
        spec.loader.exec_module(module)
        return module.first

    return load


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data[::-1]])
def test_a_damaged_cache_file_is_compiled_again_and_mended(damage, fresh_kernel, tmp_path):
    fresh_kernel()(np.ones(1))
    [file] = tmp_path.rglob("*.nb?")
    file.write_bytes(damage(file.read_bytes()))
    for hits in (0, 1):
        first = fresh_kernel()
        assert first(np.full(1, 2.5)) == 2.5
        assert first.stats.cache_hits.total() == hits


def test_signatures_share_no_file_that_two_processes_could_race_for(fresh_kernel, tmp_path):
    fresh_kernel()(np.ones(1))
    [file] = tmp_path.rglob("*.nb?")
    saved = file.read_bytes()
    file.unlink()  # the second process has not seen the first one's work
    fresh_kernel()(np.ones(1, np.int8))
    file.write_bytes(saved)
    first = fresh_kernel()
    assert (first(np.full(1, 2.5)), first(np.full(1, 3, np.int8))) == (2.5, 3)
    assert first.stats.cache_hits.total() == 2
