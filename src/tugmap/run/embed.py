"""A map with no view."""

from typing import Any, Unpack

from tugmap.run.run import Run
from tugmap.runtime.arrays import Floats
from tugmap.settings import Settings

_QUIET_SECONDS = 0.5  # a run shorter than this shows no bar


def embed(X: Any, *, progress: bool = True, **settings: Unpack[Settings]) -> Floats:
    """The finished map of X: (n, 2) float32, in input order. `progress=False` hides the progress bar."""
    return finish(Run(X, **settings), progress).positions


def finish(run: Run, progress: bool) -> Run:
    """Run to the end, showing the phase and its progress."""
    if not progress:
        return run.start().wait()
    from tqdm.auto import tqdm

    layout = "{desc:<20} {percentage:3.0f}% {bar} {elapsed}"
    with tqdm(total=1.0, bar_format=layout, delay=_QUIET_SECONDS, leave=False, miniters=0) as bar:
        try:
            run.start()
            while (status := run.wait(timeout=0.1).status).running:
                bar.set_description_str(status.phase, refresh=False)
                bar.update(status.progress - bar.n)
        finally:
            run.pause()
    return run.wait()
