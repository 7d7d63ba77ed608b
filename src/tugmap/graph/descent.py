"""Approximate neighbours by pynndescent, in a process of its own.

pynndescent cannot be interrupted, and it uses numba's parallel layer, which aborts the process when two threads
enter it. A child can be killed and shares nothing. It is a plain script, not `multiprocessing`, which would rerun
a caller that has no `__main__` guard.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

_SCRIPT = Path(__file__).with_name("descent_child.py")
_POLL_SECONDS = 0.05
# pynndescent shares its random draws out by thread, so only a fixed count gives the same bits on every setting.
_ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def descend(points: Any, metric: str, k: int, job: Job, seed: int, queries: Any = None) -> tuple[Ints, Floats]:
    """Indices and distances, (rows, k), of the nearest `points` to each of them or of `queries`; -1 where it failed."""
    job.check()
    with tempfile.TemporaryDirectory(prefix="tugmap-") as name:
        question, answer, log = (Path(name, file) for file in ("question", "answer", "log"))
        with question.open("wb") as file:
            pickle.dump((points, queries, metric, k, seed), file, pickle.HIGHEST_PROTOCOL)
        if code := _run([str(question), str(answer)], log, job):
            said = log.read_text(errors="replace").strip()[-2000:] or "It said nothing; it may have run out of memory."
            raise RuntimeError(f"The {metric} neighbour search (pynndescent) ended with status {code}:\n{said}")
        with answer.open("rb") as reply:
            return pickle.load(reply)


def _run(arguments: list[str], log: Path, job: Job) -> int:
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-P", str(_SCRIPT), *arguments],
            stdin=subprocess.PIPE,  # the child ends when this closes, as it does if we are killed
            stdout=output,
            stderr=output,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            start_new_session=True,  # interrupting another notebook cell signals the kernel's whole process group
        ) as child,
    ):
        atexit.register(child.kill)  # a daemon thread never reaches `finally`
        try:
            while True:
                try:
                    return child.wait(_POLL_SECONDS)
                except subprocess.TimeoutExpired:
                    job.check()
        finally:
            child.kill()
            atexit.unregister(child.kill)
