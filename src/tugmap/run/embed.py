"""A map with no view."""

import time
import warnings
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from tugmap.methods.registry import Settings, all_settings
from tugmap.run.checks import check_savable
from tugmap.run.run import Run, as_run
from tugmap.runtime.arrays import Floats
from tugmap.runtime.files import remove_abandoned_drafts
from tugmap.runtime.messages import warn_of_changes
from tugmap.runtime.ownership import DataChangedError
from tugmap.settings import with_keywords

_QUIET_SECONDS = 0.5  # a run shorter than this shows no bar
_POLL_SECONDS = 0.1


@with_keywords(all_settings())
def embed(
    X: Any,
    *,
    progress: bool = True,
    checkpoint: str | PathLike[str] | None = None,
    checkpoint_seconds: float = 300,
    **settings: Unpack[Settings],
) -> Floats:
    """The finished map of X, with no view.

    Parameters
    ----------
    X : array, data frame, path, AnnData, texts, distances or graph
        The data, with a row for each point. It may be a Run, so
        ``embed(load(path), checkpoint=path)`` resumes one that was killed.
    progress : bool, default True
        Show a progress bar if the run takes a while.
    checkpoint : path, optional
        Where to save the run as it goes.
    checkpoint_seconds : float, default 300
        How often.
    {keywords}

    Returns
    -------
    numpy.ndarray
        (n, 2) float32, in input order.

    Examples
    --------
    >>> X, labels = tm.datasets.digits()
    >>> tm.embed(X, method="umap", min_dist=0.3).shape
    (1797, 2)
    """
    run = as_run(X, **settings)
    if checkpoint is not None:
        if not isinstance(checkpoint_seconds, Real) or not float(checkpoint_seconds) >= 0:
            raise ValueError(f"checkpoint_seconds must be a number of 0 or more, not {checkpoint_seconds!r}.")
        check_savable(run.dataset)
        checkpoint = Path(checkpoint).expanduser()
        if not checkpoint.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {checkpoint.parent} to save checkpoints in.")
        if checkpoint.exists() and run is not X:
            path = repr(str(checkpoint))
            raise FileExistsError(
                f"{path} exists. Remove it, or resume it with embed(load({path}), checkpoint={path})."
            )
        remove_abandoned_drafts(checkpoint)
    if run is not X:  # a Run has its notes to show
        warn_of_changes(run.dataset.notes)
    return finish(run, progress, checkpoint, checkpoint_seconds).positions


def finish(run: Run, progress: bool, checkpoint: Path | None = None, seconds: float = 0) -> Run:
    """Run to the end, showing the phase and its progress, and saving now and then while the steps go on."""
    bar, began = None, time.monotonic()
    saved, failing = began, False
    try:
        run.start()
        while (status := run.wait(_POLL_SECONDS).status).running:
            if progress and time.monotonic() - began > _QUIET_SECONDS:
                bar = _bar() if bar is None else bar
                bar.set_description_str(status.phase, refresh=False)
                bar.update(status.progress - bar.n)
            if checkpoint and status.ready and time.monotonic() - saved > seconds:
                failing = _save_checkpoint(run, checkpoint, failing)
                saved = time.monotonic()
    finally:
        run.pause()
        if bar is not None:
            bar.close()
    return run.wait()


def _save_checkpoint(run: Run, path: Path, failed_before: bool) -> bool:
    """Return whether it failed. A full disk must not cost the run that the checkpoints are there to protect."""
    try:
        run.save(path)
    except (OSError, MemoryError, DataChangedError) as error:
        if not failed_before:
            warnings.warn(f"The checkpoint could not be saved, and the run goes on without it. {error}", stacklevel=4)
        return True
    return False


def _bar() -> Any:
    from tqdm.auto import tqdm

    form = "{desc:<20} {percentage:3.0f}% {bar} {elapsed}"
    return tqdm(total=1.0, bar_format=form, leave=False, miniters=0, disable=None)  # None: silent in a file or a pipe
