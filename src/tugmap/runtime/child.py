"""Call a function in a process of its own, for libraries that cannot be interrupted or cannot share a process.

It is a plain script, not `multiprocessing`, which would rerun a caller that has no `__main__` guard. A child waits a
while for the next call, since pynndescent compiles for a minute and cannot keep the result on disk.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from tugmap.runtime.job import Job

Result = TypeVar("Result")

IDLE_SECONDS = 900
_POLL_SECONDS = 0.05
# Libraries share out their work, and their random draws, by thread: only a fixed count gives the same bits.
_ONE_THREAD = dict.fromkeys(("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Interrupting another notebook cell signals the kernel's whole process group or, on Windows, its console.
_APART: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0)}


def in_child(what: str, job: Job, function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, which must all pickle. Cancelling the job kills the child. Errors name `what`."""
    job.check()
    with tempfile.TemporaryDirectory(prefix="tugmap-", ignore_cleanup_errors=True) as name:
        with Path(name, "question").open("wb") as file:
            pickle.dump((function, arguments), file, pickle.HIGHEST_PROTOCOL)
        child = _Child.take()
        try:
            answer = child.ask(what, Path(name), job)
        except BaseException:
            child.end()
            raise
        child.rest()
        with answer.open("rb") as answered:
            return pickle.load(answered)


class _Child:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115  (it lasts as long as the child)
        paths = os.pathsep.join(map(str, sys.path))
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,  # the child ends when this closes, as it does if we are killed
            stdout=self._log,
            stderr=self._log,
            bufsize=0,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": paths, "PYTHONIOENCODING": "utf-8"},
            **_APART,
        )
        atexit.register(self.end)  # a daemon thread never reaches `finally`

    @classmethod
    def take(cls) -> "_Child":
        """The child that rests, if it is still alive, or a new one."""
        if (child := _resting.pop(os.getpid(), None)) is not None:
            child._timer.cancel()
            if child._process.poll() is None:
                return child
            child.end()
        return cls()

    def ask(self, what: str, folder: Path, job: Job) -> Path:
        """Have the folder's question answered, and return the answer's file."""
        self._process.stdin.write(os.fsencode(folder) + b"\n")
        while not (folder / "done").exists():
            if (code := self._process.poll()) is not None:
                self._log.seek(0)
                said = self._log.read().decode(errors="replace").strip()[-2000:]
                raise RuntimeError(f"{what} ended with status {code}:\n{said or 'It may have run out of memory.'}")
            job.check()
            time.sleep(_POLL_SECONDS)
        return folder / "answer"

    def rest(self) -> None:
        """Wait for the next call, unless another child does already."""
        self._log.seek(0)
        self._log.truncate()
        self._timer = threading.Timer(IDLE_SECONDS, dismiss)
        self._timer.daemon = True
        if _resting.setdefault(os.getpid(), self) is self:
            self._timer.start()
        else:
            self.end()

    def end(self) -> None:
        atexit.unregister(self.end)
        with self._log, self._process:
            self._process.kill()


_resting: dict[int, _Child] = {}  # by its parent, since a fork must not share it


def dismiss() -> None:
    """End the child that rests, if there is one."""
    if (child := _resting.pop(os.getpid(), None)) is not None:
        child._timer.cancel()
        child.end()


def _listen(pipe: int, folders: SimpleQueue[Path]) -> None:
    with open(pipe, "rb", buffering=0) as lines:  # a buffer's lock would hang the exit after an error
        for line in lines:
            folders.put(Path(os.fsdecode(line[:-1])))
    os._exit(1)


def _answer(folder: Path) -> None:
    with (folder / "question").open("rb") as asked, (folder / "answer").open("wb") as answer:
        function, arguments = pickle.load(asked)
        pickle.dump(function(*arguments), answer, pickle.HIGHEST_PROTOCOL)
    (folder / "done").mkdir()


def _serve() -> None:
    folders: SimpleQueue[Path] = SimpleQueue()
    # On Windows, loading NumPy's libraries hangs while a thread is reading standard input.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_listen, args=(pipe, folders), daemon=True).start()
    while True:
        _answer(folders.get())


if __name__ == "__main__":
    _serve()
