"""Write names on a still map, with a line from each to what it names."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.patheffects import Stroke

from tugmap.render.lettering import Lettering, lay_out
from tugmap.render.pen import Frame, Pen
from tugmap.runtime.arrays import Array, Floats

MANY_NAMES = 40
_FEW_LETTERS = 40
_SMALL = 0.72  # of the font size: 5 points by default, the least that journals take
_LONGEST = 22  # in font sizes


def write_names(
    pen: Pen, frame: Frame, names: Lettering, places: Floats, points: Array, table: Array, font_size: float, alone: bool
) -> list[Artist]:
    """Name a map whose picture is `points`, and say how many names found no room.

    `places` are those of the tags, in points from the frame's corner. A map that is `alone` has room for large names.
    """
    tags, wanted = names
    bold = len(tags) <= MANY_NAMES
    roomy = alone and sum(len(tag.text) for tag in tags) <= _FEW_LETTERS
    size = font_size * (1.5 if roomy else 1 if bold else _SMALL)
    lines = [pen.fitted(tag.text, size, min(_LONGEST * size, 0.6 * frame.width), bold) for tag in tags]
    widths = np.array([pen.measure(line, size, bold) for line in lines])
    spots = lay_out(tags, places, widths, size, points, (frame.width, frame.height))
    corner, drawn = np.array(frame[:2]), list[Artist]()
    for index, anchor, centre, end in spots:
        if end is not None:
            drawn.append(pen.line(corner + anchor, corner + end, pen.ink, size / 18))
            drawn.append(pen.dot(corner + anchor, pen.ink, size / 4.5))
        code, (x, y) = tags[index].code, corner + centre
        color = pen.ink if roomy or code is None else pen.legible(table[code])
        # An outlined text is drawn as paths, so the real text goes over it.
        for effects in ([Stroke(linewidth=0.3 * size, foreground=pen.ground, alpha=0.9)], []):
            drawn.append(pen.write(x, y, lines[index], size, color, bold, ha="center", path_effects=effects))
    if missing := wanted - sum(not tags[index].again for index, *_ in spots):
        note, small = f"{missing:,} of {wanted:,} names did not fit", _SMALL * font_size
        x, y = corner + frame[2:4]
        ground = {"color": pen.ground, "pad": 1}
        drawn.append(pen.write(x, y - small / 2, note, small, pen.soft, ha="right", bbox=ground))
    return drawn
