"""A HoloViews plot that shows itself.

HoloViews' own display needs a set-up call, which either fetches BokehJS from the network or stores 6 MB in the
notebook. A Chart is a page of its own instead, with only the core of BokehJS, which cannot clash with another version.
"""

import base64
import gzip
import json
import os
from dataclasses import dataclass
from functools import cache
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh  # registers the backend, and displays nothing
from anywidget import AnyWidget
from bokeh.embed import json_item
from bokeh.models import Toolbar
from bokeh.resources import Resources
from IPython.display import display
from traitlets import Unicode

from tugmap.runtime.files import replacing
from tugmap.view.hosts import Host


@dataclass(frozen=True, eq=False, repr=False)
class Chart:
    """Shows in a notebook with no network and no set-up. `one + other` puts two side by side.

    `holoviews` is the plot itself: restyle it or overlay it, and wrap the result in a Chart to show it.
    """

    holoviews: Any

    def html(self) -> str:
        """The chart as one self-contained web page."""
        figure = hv.render(self.holoviews, backend="bokeh")
        for toolbar in figure.select({"type": Toolbar}):
            toolbar.update(logo=None, autohide=True)
        page = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
        return page.substitute(library=_packed_library(), figure=_pack(json.dumps(json_item(figure))))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the chart to an .html file that needs nothing else."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"A chart is saved as .html, not as {Path(path).name!r}. Its toolbar can save a PNG.")
        with replacing(Path(path).expanduser()) as file:
            file.write(self.html().encode())

    def __add__(self, other: "Chart") -> "Chart":
        if not isinstance(other, Chart):
            return NotImplemented
        return Chart(side_by_side([self.holoviews, other.holoviews]))

    def __repr__(self) -> str:
        return "<tugmap Chart: show it in a notebook, or save() it as .html>"

    def _ipython_display_(self) -> None:
        if (host := Host()).interactive:
            LiveChart(page=self.html()).show(host)
        else:  # no browser will send a picture
            display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)

    def _repr_html_(self) -> str:
        style = "width:100%;height:340px;border:0;display:block"
        return f'<iframe title="tugmap chart" style="{style}" srcdoc="{escape(self.html())}"></iframe>'


class LiveChart(AnyWidget):
    """A chart in a notebook that someone is watching: a `page` in a frame, and its picture in the output after it.

    The page holds BokehJS, half a megabyte. So it goes to the browser in a widget, which is not saved, and the notebook
    keeps the picture that the browser sends back.
    """

    _esm = Path(__file__).with_name("live.js").read_text(encoding="utf-8")
    _css = (files("tugmap.view") / "static" / "view.css").read_text(encoding="utf-8")  # which hides that picture
    page = Unicode().tag(sync=True)
    picture = Unicode().tag(sync=True)  # a PNG, as base64

    def show(self, host: Host) -> None:
        """Display the chart."""
        self.observe(lambda change: host.show_preview(base64.b64decode(change.new), "A chart"), "picture")
        if bundle := self._repr_mimebundle_():
            host.show(self, *bundle)


def side_by_side(panels: list[Any], columns: int = 3) -> Any:
    """Panels in rows, each with its own axes. A single panel stays as it is."""
    if len(panels) == 1:
        return panels[0]
    flat = [part for panel in panels for part in (panel.values() if isinstance(panel, hv.Layout) else [panel])]
    return hv.Layout(flat).cols(columns).opts(shared_axes=False, toolbar="right", backend="bokeh")


def _pack(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()


@cache
def _packed_library() -> str:
    return _pack("\n".join(Resources(mode="inline", components=["bokeh"], log_level="warn").js_raw))
