"""One offline HTML file. js/src/page/content.ts declares what it holds."""

import base64
import html
from dataclasses import replace
from importlib.resources import files
from typing import IO, Any

import numpy as np

from tugmap.data.columns import Column
from tugmap.render.coloring import MOST_COLORS, color_by, plain_coloring
from tugmap.render.placement import place
from tugmap.runtime.job import Job
from tugmap.view import frames, report, styling
from tugmap.view.board import Board
from tugmap.view.dials import Dials
from tugmap.view.export.options import Chosen
from tugmap.view.export.packing import pack
from tugmap.view.export.reel import DROPPED_BITS, packed_scenes, resting_frames
from tugmap.view.export.replay import pose
from tugmap.view.export.subject import Subject
from tugmap.view.export.tags import same_field
from tugmap.view.frames import Look, Message, PointEncoder, Viewport
from tugmap.view.names import Namer
from tugmap.view.options import MOST_WEBGL_POINTS
from tugmap.view.text import cut
from tugmap.view.timeline import timeline

# Compressed bytes, before base64 adds a third. Larger maps get more, in proportion, up to the greatest.
_BUDGET, _BUDGET_ROWS, _GREATEST_BUDGET = 7_000_000, 70_000, 30_000_000
# Texts come before the animation, and may exceed the budget: a reader cannot search what was cut.
_TEXT_BUDGET_SHARE, _LEAST_ANIMATION_SHARE = 1.5, 0.3
_TEXT_LENGTHS = (20_000, 5000, 2000, 1000, 500, 280, 140, 70)
_VIEWPORT = Viewport(4000, 4000)  # so that enough single points have names for a reader who zooms in
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
<h1>{heading}</h1>
<main><noscript>This map needs JavaScript.</noscript></main>
<script id="content" type="application/octet-stream">{content}</script>
<script id="columns" type="application/octet-stream">{columns}</script>
<script id="scenes" type="application/octet-stream">{scenes}</script>
<script type="module">{script}</script>
</html>
"""


def write_page(subject: Subject, file: IO[bytes], chosen: Chosen) -> None:
    """The view's own renderer with its data. Of the data set it holds only the fields of `_shown_fields`."""
    board = subject.board
    if (points := board.dataset.n * len(board.panels)) > MOST_WEBGL_POINTS:
        raise ValueError(f"A page draws up to {MOST_WEBGL_POINTS:,} points, not {points:,}. Export a figure or a clip.")
    budget = min(_GREATEST_BUDGET, _BUDGET * max(1, board.dataset.n / _BUDGET_ROWS))
    fields = _shown_fields(board, chosen.fields)
    for panel, placement in zip(board.panels, subject.placements, strict=True):
        panel.placement = place(pose(placement.positions))  # the animation's units, which the names must share
    content: Message = {
        "setup": report.setup(board, Dials([]), None),
        "theme": subject.theme,
        "report": report.report(board, {}, None, False),
        "timeline": timeline(board),
        "selected": frames.selected(board.scene, PointEncoder()) | styling.edges(board.scene),
        "colorings": _colorings(board, fields),
        "ends": resting_frames(board),
        "droppedBits": DROPPED_BITS,
    }
    for panel in content["report"]["panels"]:
        panel["axes"] = None
    columns, notes = _columns(fields, _TEXT_BUDGET_SHARE * budget)
    # The view's own small print names columns that the page does not hold.
    content["report"]["notes"] = notes + subject.notes
    parts = {"content": pack(content), "columns": columns}
    room = budget - len(parts["content"])
    room -= min(len(columns), room * (1 - _LEAST_ANIMATION_SHARE))
    parts["scenes"] = packed_scenes(board, room * chosen.animation)
    static = files("tugmap.view") / "static"
    page = _PAGE.format(
        title=html.escape(cut(chosen.title or ", ".join(panel.title for panel in board.panels), 200)),
        heading=html.escape(cut(chosen.title or "", 200)),
        style=(static / "page.css").read_text(encoding="utf-8"),
        script=(static / "page.js").read_text(encoding="utf-8"),
        **{name: base64.b64encode(part).decode() for name, part in parts.items()},
    )
    file.write(page.encode())


def _shown_fields(board: Board, more: Any) -> list[tuple[str, Column]]:
    """What the user hovers, names and colours by, the annotations, and `fields=`: each once, with its label."""
    names = board.islands(board.panels[0]).as_field() if board.names == "islands" else board.names
    asked = [board.dataset.metadata.resolve(spec) for spec in more]
    others = (names, board.color, board.dataset.metadata.annotated(), *asked)
    fields = list((board.hover or {}).items())
    for field in others:
        if isinstance(field, Column) and not any(_repeats(field, known) for _, known in fields):
            fields.append((field.name, field))
    return fields


def _repeats(field: Column, known: Column) -> bool:
    return field.name in (known.name, "") and same_field(field, known)


def _colorings(board: Board, fields: list[tuple[str, Column]]) -> list[Message]:
    """The view's own, then one for each field that is not free text, then none."""
    own, scene, n = board.color, board.scene, board.dataset.n
    label = next((label for label, field in fields if own and _repeats(own, field)), "none")
    offered = [(label, own, scene)]
    for label, field in fields:
        if field.kind != "text" and len(field.levels) <= MOST_COLORS and not (own and _repeats(own, field)):
            coloring = color_by(board.palette.painted(replace(field, name=label)), board.palette.scale)
            offered.append((label, field, replace(scene, coloring=coloring)))
    if own is not None:
        offered.append(("none", None, replace(scene, coloring=plain_coloring(n))))
    look, job, colorings = Look((_VIEWPORT,) * len(board.panels)), Job(), []
    for label, board.color, painted in offered:
        names = [Namer(board, panel).names(look, index, job) for index, panel in enumerate(board.panels)]
        paint = frames.paint(painted, PointEncoder())
        colorings.append({"label": cut(label) or "as given", "paint": paint, "names": [*map(_for_page, names)]})
    board.color = own
    return colorings


def _for_page(names: list[Message]) -> list[Message]:
    """A page can select a name's rows only by their colour, and holds no images."""
    return [name | {"select": name["code"] and ["code", name["code"]], "picture": None} for name in names]


def _columns(fields: list[tuple[str, Column]], budget: float) -> tuple[bytes, list[str]]:
    """Each field as text, packed: whole if that fits, or else cut, with a note that says so."""
    worded = [(label, field) for label, field in fields if field.kind != "color"]
    texts = [[field.text(row) for row in range(len(field.values))] for _, field in worded]
    lengths = np.array([len(text) for column in texts for text in column], np.intp)
    longest = int(lengths.max(initial=0))
    cuts = [longest, *(length for length in _TEXT_LENGTHS if length < longest)]
    bytes_a_letter = 0.1  # at best, until one try has shown how these texts compress
    for most in cuts:
        letters = np.minimum(lengths, most).sum()
        if letters * bytes_a_letter > budget and most > cuts[-1]:
            continue
        kept = texts if most == longest else [[cut(text, most) for text in column] for column in texts]
        packed = pack(
            [
                {"name": cut(label, 40), "texts": column, "searched": field.kind != "number"}
                for (label, field), column in zip(worded, kept, strict=True)
            ]
        )
        if len(packed) <= budget:
            break
        bytes_a_letter = len(packed) / max(1, letters)
    return packed, [f"texts are cut to {most:,} characters"] * (most < longest)
