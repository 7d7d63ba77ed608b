"""Paint a page with matplotlib. It runs in a process of its own, since fonts can be embedded only through rcParams."""

import io
import warnings
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_STYLE = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # so that text is as wide in pixels as in a PDF
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "tugmap",
    "image.composite_image": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that the same map gives the same file


class Page(NamedTuple):
    """Its size in points, and its content as calls of an Axes' methods: (name, arguments, keywords)."""

    size: tuple[float, float]
    dpi: float
    ground: str
    fonts: list[str]
    calls: list[tuple[str, tuple[Any, ...], dict[str, Any]]]


def paint(page: Page, format: str) -> tuple[bytes, list[str]]:
    """The page as "png", "svg", "pdf" or raw "rgba", and what matplotlib warned of."""
    width, height = page.size
    with (
        matplotlib.style.context(["default", _STYLE, {"font.family": page.fonts}]),
        warnings.catch_warnings(record=True, action="always") as caught,
    ):
        # matplotlib rounds its pixels down.
        figure = Figure(figsize=(width / 72 + 1e-9, height / 72 + 1e-9), dpi=page.dpi, facecolor=page.ground)
        FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, 1, 1), autoscale_on=False, xlim=(0, width), ylim=(height, 0))
        axes.set_axis_off()
        for name, arguments, keywords in page.calls:
            getattr(axes, name)(*arguments, **keywords)
        figure.savefig(file := io.BytesIO(), format=format, metadata=_UNDATED.get(format))
    return file.getvalue(), list(dict.fromkeys(str(each.message) for each in caught))
