"""The frames of a clip: a sheet that is drawn once, and on it each frame's maps and captions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageDraw, ImageFont

from tugmap.render.sheet import Sheet
from tugmap.runtime.arrays import Array
from tugmap.runtime.compiled import kernel


class Projector:
    """For a sheet of 72 dpi, on which a point is a pixel. Use it within `drawing()`."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._line = sheet, round(sheet.line)
        sheet.pen.canvas.draw()
        self._backdrop = np.array(sheet.pen.canvas.buffer_rgba())
        self.size = self._backdrop.shape[1], self._backdrop.shape[0]
        # matplotlib would take longer over one caption than a whole map takes.
        self._font = ImageFont.truetype(str(findfont(FontProperties())), sheet.design.font_size)

    def frame(self, pictures: Sequence[Array], captions: Sequence[str], names: Sequence[Artist]) -> Array:
        """An RGBA image of each map's picture and caption, and what `Sheet.name` returned. The next overwrites it."""
        pen = self._sheet.pen
        canvas = np.asarray(pen.canvas.buffer_rgba())
        canvas[:] = self._backdrop
        for frame, picture, caption in zip(self._sheet.frames, pictures, captions, strict=True):
            left, top = round(frame.left), round(frame.top)
            _lay_over(canvas, picture, left, top)
            if caption:
                _lay_over(canvas, self._lettered(caption, frame.pixels[0]), left, top - self._line)
        for artist in sorted(names, key=Artist.get_zorder):
            pen.axes.draw_artist(artist)
            artist.remove()
        return canvas

    def _lettered(self, caption: str, width: int) -> Array:
        kept = caption
        while kept and self._font.getlength(caption) > width:
            kept = kept.rpartition(" · ")[0]
            caption = f"{kept} …"
        strip = Image.new("RGBA", (width, self._line), f"{self._sheet.pen.soft}00")
        ImageDraw.Draw(strip).text((0, self._line / 2), caption, self._sheet.pen.soft, self._font, "lm")
        return np.array(strip)


@kernel
def _lay_over(canvas: Array, picture: Array, left: int, top: int) -> None:
    """Most of a map's picture is empty. This skips that, and copies nothing."""
    for row in range(min(picture.shape[0], canvas.shape[0] - top)):
        for column in range(min(picture.shape[1], canvas.shape[1] - left)):
            alpha = picture[row, column, 3] / 255
            if alpha > 0:
                for channel in range(3):
                    under = canvas[top + row, left + column, channel]
                    canvas[top + row, left + column, channel] = (
                        alpha * picture[row, column, channel] + (1 - alpha) * under + 0.5
                    )
