"""A figure for a paper."""

from typing import IO

from tugmap.data.columns import Column
from tugmap.render.raster import Rasterizer
from tugmap.runtime.memory import ensure_fits
from tugmap.view.board import Panel
from tugmap.view.captions import paused_text, settings_text
from tugmap.view.export.options import Chosen
from tugmap.view.export.subject import Subject, scored, untitled
from tugmap.view.export.tags import lettering

_POINTS_IN_MM = 72 / 25.4
_NARROW_MM, _WIDE_MM = 120, 180
_BYTES_A_PIXEL = 80  # ours, and matplotlib's copies


def write_figure(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """A PNG, SVG or PDF with rasterised points. All else is vector, and text stays text."""
    from tugmap.render.naming import MANY_NAMES
    from tugmap.render.pen import drawing
    from tugmap.render.sheet import Design
    from tugmap.view.export.layout import sheet_for

    board = subject.board
    named = len(board.names.levels) if isinstance(board.names, Column) and chosen.names is not False else 0
    wide = board.comparison or max(named, len(board.scene.coloring.entries)) > MANY_NAMES
    width, height = chosen.size[0] or (_WIDE_MM if wide else _NARROW_MM), chosen.size[1]
    ensure_fits(int(_BYTES_A_PIXEL * width * (height or width) * (chosen.dpi / 25.4) ** 2), "A figure of this size")
    size = width * _POINTS_IN_MM, height and height * _POINTS_IN_MM
    design = Design(*size, chosen.dpi, chosen.font_size, subject.ground)
    rasterizer = Rasterizer(board.scene, subject.ground, aggregate=False)
    with drawing(chosen.font):
        captions = [_caption(panel) if chosen.caption else "" for panel in board.panels]
        sheet = sheet_for(subject, chosen, design, captions, [placement.box for placement in subject.placements])
        for frame, panel, placement in zip(sheet.frames, board.panels, subject.placements, strict=True):
            window = placement.box.widened(frame.width / frame.height)
            points = rasterizer.draw(placement, window, *frame.pixels, chosen.dpi / 96 * 0.7)
            sheet.show(frame, points)
            sheet.name(frame, lettering(board, panel, chosen, sheet.names_colors), placement.positions, window, points)
        sheet.save(file, chosen.suffix[1:])


def _caption(panel: Panel) -> str:
    run = panel.run
    return " · ".join([*paused_text(run), *scored(panel), *untitled(panel, settings_text(run, run.settings))])
