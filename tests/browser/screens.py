"""Screens of several sizes, fingers on them, and what they show."""

import io
import itertools
from base64 import b64decode

import numpy as np
from PIL import Image

DESKTOP = {"viewport": {"width": 1100, "height": 700}}
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}

_CUT_OFF = """root => {
    const parts = ".tm-title, .tm-status, .tm-statistic, .tm-entry, .tm-entry-label, .tm-button, .tm-dial, .tm-notes";
    const within = (a, b) =>
        a.left > b.left - 1 && a.right < b.right + 1 && a.top > b.top - 1 && a.bottom < b.bottom + 1;
    const fits = part => part.scrollWidth <= part.clientWidth + 1 && [".tm-entries", ".tm-card", ".tugmap"].every(
        name => !part.closest(name) || within(part.getBoundingClientRect(), part.closest(name).getBoundingClientRect())
    );
    const shown = [...root.querySelectorAll(parts)].filter(part => part.checkVisibility());
    return shown.filter(part => !fits(part)).map(part => part.ariaLabel ?? part.textContent);
}"""


def cut_off(root):
    """The titles, scores, legend entries and controls of a view that are shortened or leave their box."""
    return root.evaluate(_CUT_OFF)


def dot_at(canvas, x=0.5, y=0.5, page=None):
    """The page coordinates of a place, given as shares of the canvas or in the `page`, if a point is drawn there."""
    box = canvas.bounding_box()
    place = page or (box["x"] + x * box["width"], box["y"] + y * box["height"])
    url = canvas.evaluate("canvas => canvas.toDataURL()")
    alpha = np.asarray(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))).convert("RGBA"))[..., 3]
    row, column = int(place[1] - box["y"]), int(place[0] - box["x"])
    return place if (alpha[row - 1 : row + 2, column - 1 : column + 2] > 60).any() else None


class Fingers:
    """Touches that go through the browser's own input, as those of a touch screen do. Places are in the page."""

    def __init__(self, page):
        self._session = page.context.new_cdp_session(page)

    def drag(self, *places):
        self._touch("touchStart", [places[0]])
        for start, end in itertools.pairwise(places):
            self._slide([start], [end])
        self._touch("touchEnd", [])

    def pinch(self, starts, ends):
        self._touch("touchStart", starts[:1])
        self._touch("touchStart", starts)
        self._slide(starts, ends)
        self._touch("touchEnd", [])

    def _slide(self, starts, ends):
        for places in np.linspace(starts, ends, 5)[1:]:
            self._touch("touchMove", places.tolist())

    def _touch(self, kind, places):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        self._session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
