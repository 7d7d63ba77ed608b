"""A view's maps on a sheet, as figures and clips both have them."""

from collections.abc import Sequence

from tugmap.render.placement import Box
from tugmap.render.sheet import Design, Heading, Sheet
from tugmap.view.captions import EDITED
from tugmap.view.export.options import Chosen
from tugmap.view.export.subject import Subject
from tugmap.view.export.tags import names_by_color


def sheet_for(subject: Subject, chosen: Chosen, design: Design, captions: Sequence[str], boxes: Sequence[Box]) -> Sheet:
    """Add the words and the legend to a design that has only its measures."""
    board = subject.board
    own_title = chosen.title is not None and not board.comparison
    headings = [
        Heading(str(chosen.title) if own_title else panel.title, caption, EDITED * panel.run.status.edited)
        for panel, caption in zip(board.panels, captions, strict=True)
    ]
    design = design._replace(
        names=names_by_color(board, chosen),
        legend=chosen.legend,
        title=None if own_title else chosen.title,
        note=" · ".join(subject.notes) if chosen.caption else "",
        columns=board.columns,
    )
    return Sheet(design, board.scene.coloring, headings, boxes)
