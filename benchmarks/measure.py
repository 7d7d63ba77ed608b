"""Time a function in a fresh process on two threads, and print tables."""

import os
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

THREADS = 2
_POOLS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")
ENVIRONMENT = os.environ | dict.fromkeys(_POOLS, str(THREADS))
_REPEAT_UNDER = 5.0  # seconds; a shorter call is made three times, and its median reported
_WARM_UP_ROWS = 7000


@dataclass(frozen=True)
class Measured:
    result: Any
    seconds: float
    peak_mib: float  # of the whole process, its input included


def measure(function: Callable[..., Any], X: Any, warm_up: bool = True, **keywords: Any) -> Measured:
    """`function(X, **keywords)` in a child, after a call on a few rows that pays for imports and compilation."""
    with tempfile.TemporaryDirectory() as name:
        question, answer = Path(name, "question"), Path(name, "answer")
        np.save(Path(name, "X.npy"), X)
        question.write_bytes(pickle.dumps((function, warm_up, keywords)))
        subprocess.run([sys.executable, "-m", __name__, name], env=ENVIRONMENT, check=True, stdout=subprocess.DEVNULL)
        return Measured(*pickle.loads(answer.read_bytes()))


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the seconds taken in this process."""
    times: list[float] = []
    while not times or (len(times) < 3 and times[0] < _REPEAT_UNDER):
        began = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - began)
    return result, statistics.median(times)


def peak_mib(process: int | str | None = "self") -> float:
    """The most memory a process has held. On Linux, getrusage would count what its parent held at the fork."""
    status = Path(f"/proc/{process}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def table(header: str, rows: Iterable[Iterable[Any]]) -> None:
    """Print rows as they come, under comma-separated headings."""
    names = header.split(", ")
    print(f"| {' | '.join(names)} |\n|{'---|' * len(names)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float | np.floating) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def _answer(folder: Path) -> None:
    warnings.simplefilter("ignore")
    function, warm_up, keywords = pickle.loads((folder / "question").read_bytes())
    X = np.load(folder / "X.npy")
    if warm_up:
        function(X[:: max(1, len(X) // _WARM_UP_ROWS)].copy(), **(keywords | getattr(function, "briefly", {})))
    result, seconds = timed(lambda: function(X, **keywords))
    (folder / "answer").write_bytes(pickle.dumps((np.asarray(result), seconds, peak_mib())))


if __name__ == "__main__":
    _answer(Path(sys.argv[1]))
