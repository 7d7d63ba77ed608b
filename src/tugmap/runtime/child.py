"""Call a function in a process of its own, for libraries that cannot be interrupted or cannot share a process.

It is a plain script, not `multiprocessing`, which would rerun a caller that has no `__main__` guard.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from tugmap.runtime.job import Job

Result = TypeVar("Result")

_POLL_SECONDS = 0.05
# Libraries share out their work, and their random draws, by thread: only a fixed count gives the same bits.
_ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_child(what: str, job: Job, function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, which must all pickle. Cancelling the job kills the child. Errors name `what`."""
    job.check()
    with tempfile.TemporaryDirectory(prefix="tugmap-") as name:
        question, answer, log = (Path(name, file) for file in ("question", "answer", "log"))
        with question.open("wb") as file:
            pickle.dump((function, arguments), file, pickle.HIGHEST_PROTOCOL)
        if code := _run([str(question), str(answer)], log, job):
            said = log.read_text(errors="replace").strip()[-2000:] or "It said nothing; it may have run out of memory."
            raise RuntimeError(f"{what} ended with status {code}:\n{said}")
        with answer.open("rb") as answered:
            return pickle.load(answered)


def _run(arguments: list[str], log: Path, job: Job) -> int:
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *arguments],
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


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _answer(question: str, answer: str) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with open(question, "rb") as asked, open(answer, "wb") as answered:
        function, arguments = pickle.load(asked)
        pickle.dump(function(*arguments), answered, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    _answer(*sys.argv[1:])
