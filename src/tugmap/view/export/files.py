"""`view.export`: the file's suffix chooses the writer."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tugmap.runtime.files import replacing
from tugmap.settings import reject_unknown
from tugmap.view.export.clip import write_gif, write_mp4
from tugmap.view.export.figure import write_figure
from tugmap.view.export.options import checked
from tugmap.view.export.page import write_page
from tugmap.view.export.subject import Subject

if TYPE_CHECKING:
    from tugmap.view.widget import View

_FIGURE = (write_figure, ("size", "dpi", "font", "font_size", "names", "legend", "title", "caption", "theme"))
_CLIP = ("size", "seconds", "fps", "sweep", "font", "names", "legend", "title", "caption", "theme")
_WRITERS: dict[str, tuple[Callable[..., None], tuple[str, ...]]] = {
    ".html": (write_page, ("fields", "animation", "title", "theme")),
    ".png": _FIGURE,
    ".svg": _FIGURE,
    ".pdf": _FIGURE,
    ".gif": (write_gif, (*_CLIP, "colors")),
    ".mp4": (write_mp4, _CLIP),
}
FORMATS = tuple(_WRITERS)
"""The suffixes that can be written."""


def export(view: View, path: str | PathLike[str], **options: Any) -> Path:
    """Write the view's maps to `path`, once they rest, and return the path. docs/export.md lists the options.

    The runs are left as they are. Until the new file is whole, an old one stays as it was.
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        found = f"is {path.suffix!r}" if suffix else "is missing"
        raise ValueError(f"The suffix of {path.name!r} {found}. It must be one of {', '.join(FORMATS)}.")
    write, takes = _WRITERS[suffix]
    reject_unknown(options, takes, f"A {suffix} export")
    chosen = checked(options, suffix)
    with replacing(path) as file:
        write(Subject.of(view.wait(), chosen), file, chosen)
    return path
