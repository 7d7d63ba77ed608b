"""A chart in a notebook that someone is watching.

Its page holds BokehJS, half a megabyte. So the page goes to the browser in a widget, which is not saved, and the
notebook keeps the picture that the browser sends back.
"""

from base64 import b64decode
from importlib.resources import files
from pathlib import Path

from anywidget import AnyWidget
from traitlets import Unicode

from tugmap.view.hosts import Host


class LiveChart(AnyWidget):
    """Shows a `page` in a frame, and puts its picture into the output after it."""

    _esm = Path(__file__).with_name("live.js").read_text(encoding="utf-8")
    _css = (files("tugmap.view") / "static" / "view.css").read_text(encoding="utf-8")  # which hides that picture
    page = Unicode().tag(sync=True)
    picture = Unicode().tag(sync=True)  # a PNG, as base64

    def show(self, host: Host) -> None:
        """Display the chart."""
        self.observe(lambda change: host.show_preview(b64decode(change.new), "A chart"), "picture")
        if bundle := self._repr_mimebundle_():
            host.show(self, *bundle)
