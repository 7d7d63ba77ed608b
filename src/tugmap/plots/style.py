"""How all charts look."""

from collections.abc import Mapping
from typing import Any

import holoviews as hv
from bokeh.models import PlainText

from tugmap.render.colors import as_hex, distinct_colors

WIDE = (380, 260)
SQUARE = (260, 260)
BARE: dict[str, Any] = {"xaxis": None, "yaxis": None, "show_grid": False, "padding": 0}
_LONGEST_NAME = 40


def series_colors(count: int) -> list[str]:
    """A colour for each line."""
    return as_hex(distinct_colors(count)["light"])


def named(things: Any, what: str) -> dict[str, Any]:
    """A dict of things under names of a readable length. A single thing has the name ""."""
    if not isinstance(things, Mapping):
        return {"": things}
    if not things:
        raise ValueError(f"There are no {what} to plot: the dict is empty.")
    names = [shortened(name) for name in things]
    distinct = [f"{name} ({i + 1})" if names.count(name) > 1 else name for i, name in enumerate(names)]
    return dict(zip(distinct, things.values(), strict=True))


def shortened(name: Any, longest: int = _LONGEST_NAME) -> str:
    """A name on one line, cut to fit."""
    text = " ".join(str(name).split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def legend_of(elements: Mapping[str, Any]) -> Any:
    """Elements over one another, in order, under their names."""
    return hv.NdOverlay(dict(elements), kdims="name", sort=False)


def finish(plot: Any, title: str, size: tuple[int, int], *, legend: bool = False, **options: Any) -> Any:
    """Give a plot its title, the size of its frame and the common look."""

    def polish(rendered: Any, _: Any) -> None:
        figure = rendered.state
        # HoloViews would read braces in a title as a template, and Bokeh dollar signs in any label as LaTeX.
        figure.title.update(text=PlainText(title), text_font_size="13px", text_font_style="normal")
        figure.update(outline_line_color="#dddddd", sizing_mode=None)
        figure.toolbar.active_scroll = None  # the wheel scrolls the notebook
        for axis in figure.axis:
            axis.update(axis_label_text_font_style="normal", axis_line_color=None)
            axis.update(major_tick_line_color="#bbbbbb", minor_tick_line_color=None)
            axis.axis_label = PlainText(axis.axis_label) if axis.axis_label else None
            axis.major_label_overrides = {tick: PlainText(text) for tick, text in axis.major_label_overrides.items()}
        for grid in figure.grid:
            grid.grid_line_color = "#eeeeee" if shown["show_grid"] else None
        for box in figure.legend:
            box.update(title=None, border_line_color=None, location="top", click_policy="mute")

    if isinstance(plot, hv.NdOverlay | hv.Overlay):
        options = {"legend_position": "right", **options}
    width, height = size
    shown = {"frame_width": width, "frame_height": height, "show_grid": True, "show_legend": legend} | options
    return plot.opts(**shown, title=" ", hooks=[polish], backend="bokeh")


def styled(element: Any, **options: Any) -> Any:
    """An element with Bokeh options, whichever backend the user has made current."""
    return element.opts(**options, backend="bokeh")
