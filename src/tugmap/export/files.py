"""`view.export`: the file's suffix chooses the writer."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import IO, Any

from tugmap.export.figure import write_figure
from tugmap.export.html import write_html
from tugmap.export.options import VIDEOS, check_options
from tugmap.export.video import write_gif, write_mp4
from tugmap.model.view_model import ViewModel
from tugmap.runtime.extras import require
from tugmap.runtime.files import replacing
from tugmap.settings import Config, reject_unknown

_FIGURE = (write_figure, ("size", "dpi", "font", "font_size", "names", "legend", "title", "caption", "theme", "whole"))
_VIDEO = ("size", "seconds", "fps", "sweep", "font", "names", "legend", "title", "caption", "theme")
_WRITERS: dict[str, tuple[Callable[[ViewModel, IO[bytes], Config], None], tuple[str, ...]]] = {
    ".html": (write_html, ("fields", "animation", "title", "theme", "whole")),
    ".png": _FIGURE,
    ".svg": _FIGURE,
    ".pdf": _FIGURE,
    ".gif": (write_gif, (*_VIDEO, "colors")),
    ".mp4": (write_mp4, _VIDEO),
}
FORMATS = tuple(_WRITERS)


def export(model: ViewModel, path: str | PathLike[str], given: Mapping[str, Any], wait: Callable[[], object]) -> Path:
    """Check the options, `wait` until the maps rest, and write them to `path`.

    The writer gets a copy with forked runs, which holds still and can be replayed without touching the user's.
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        found = f"is {path.suffix!r}" if suffix else "is missing"
        raise ValueError(f"The suffix of {path.name!r} {found}. It must be one of {', '.join(FORMATS)}.")
    write, takes = _WRITERS[suffix]
    reject_unknown(given, takes, f"A {suffix} export")
    options = check_options(model, given, suffix)
    if suffix in VIDEOS:
        require("imageio_ffmpeg", extra="clips")
    if suffix != ".html":
        require("matplotlib", extra="clips" if suffix in VIDEOS else "figures")
    with replacing(path) as file:
        wait()
        forks = [replace(each.forked(), curve=each.curve, scores=each.scores) for each in model.panels]
        seen = model.viewport
        if options.whole or suffix in VIDEOS:
            seen = replace(seen, panels=tuple(each._replace(window=None) for each in seen.panels))
        snapshot = model.copy(forks, seen)
        snapshot.arrange()
        write(snapshot, file, options)
    return path
