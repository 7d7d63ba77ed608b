"""A figure for a paper."""

from typing import IO

from tugmap.render.raster import Rasterizer
from tugmap.runtime.memory import ensure_fits
from tugmap.view.board import Panel
from tugmap.view.export.options import Chosen
from tugmap.view.export.subject import EDITED, Subject, parked_text, scores_text, settings_text
from tugmap.view.export.tags import lettering, names_by_color

_POINTS_IN_MM = 72 / 25.4
_NARROW_MM, _WIDE_MM = 120, 180
_MANY_NAMES = 40
_BYTES_A_PIXEL = 80  # ours, and matplotlib's copies


def write_figure(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """A PNG, SVG or PDF with rasterised points. All else is vector, and text stays text."""
    from tugmap.render.sheet import Design, Heading, Sheet, drawing

    board = subject.board
    wide = board.comparison or len(board.scene.coloring.entries) > _MANY_NAMES
    width, height = chosen.size[0] or (_WIDE_MM if wide else _NARROW_MM), chosen.size[1]
    ensure_fits(int(_BYTES_A_PIXEL * width * (height or width) * (chosen.dpi / 25.4) ** 2), "A figure of this size")
    headings = [Heading(*_heading(panel, board.comparison, chosen)) for panel in board.panels]
    design = Design(
        width * _POINTS_IN_MM,
        height and height * _POINTS_IN_MM,
        chosen.dpi,
        chosen.font_size,
        subject.ground,
        names_by_color(board, chosen),
        chosen.legend,
        chosen.title if board.comparison else None,
        board.columns,
    )
    rasterizer = Rasterizer(board.scene, subject.ground, aggregate=False)
    with drawing(chosen.font):
        sheet = Sheet(design, board.scene.coloring, headings, [placement.box for placement in subject.placements])
        for frame, panel, placement in zip(sheet.frames, board.panels, subject.placements, strict=True):
            window = placement.box.widened(frame.width / frame.height)
            points = rasterizer.draw(placement, window, *frame.pixels, chosen.dpi / 96 * 0.7)
            sheet.show(frame, points)
            sheet.name(frame, lettering(board, panel, chosen, sheet.names_colors), placement.positions, window, points)
        sheet.save(file, chosen.suffix[1:])


def _heading(panel: Panel, comparison: bool, chosen: Chosen) -> tuple[str, str, str]:
    status = panel.run.status
    title = panel.title if comparison or chosen.title is None else chosen.title
    parts = [*scores_text(panel), *settings_text(panel), *parked_text(panel)]
    if not status.finished:
        parts.insert(0, f"paused at step {status.iteration:,} of {status.steps:,}")
    return title, " · ".join(parts) * bool(chosen.caption), EDITED * status.edited
