"""Writing a file atomically."""

import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

MAPPING_LOCKS_FILE = os.name == "nt"  # Windows can neither replace nor remove a file that is mapped
_DRAFT = ".tug-part"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole. If writing fails, an old file stays as it was."""
    target = Path(path).expanduser().resolve()  # through a link, as a plain write would go
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent} to save in.")
    remove_abandoned_drafts(target)
    draft = target.with_name(f"{_prefix(target)}{os.getpid()}-{secrets.token_hex(4)}{_DRAFT}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove_abandoned_drafts(target: Path) -> None:
    """Remove what processes that were killed while writing this file left beside it."""
    target = target.resolve()
    for draft in target.parent.glob(f"{_prefix(target)}*{_DRAFT}"):
        with suppress(OSError, ValueError, psutil.Error):
            writer = int(draft.name.split("-")[1])
            # A container gives the same number to the process that resumes.
            if not psutil.pid_exists(writer) or psutil.Process(writer).create_time() > draft.stat().st_mtime + 1:
                draft.unlink()


def _prefix(target: Path) -> str:
    return f".{zlib.crc32(os.fsencode(target.name)):08x}-"  # the name itself may be too long to add to
