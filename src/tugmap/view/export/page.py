"""One offline HTML file. js/src/page/content.ts declares what it holds."""

import base64
import gzip
import html
import json
import struct
from dataclasses import replace
from importlib.resources import files
from typing import IO, Any

import numpy as np

from tugmap.data.field import Field
from tugmap.render.coloring import MOST_COLORS, color_by, plain_coloring
from tugmap.render.placement import place
from tugmap.render.scene import Scene
from tugmap.runtime.job import Job
from tugmap.view import frames, report
from tugmap.view.board import Board
from tugmap.view.dials import Dials
from tugmap.view.export.options import Chosen
from tugmap.view.export.reel import reel
from tugmap.view.export.replay import pose
from tugmap.view.export.subject import Subject, parked_text
from tugmap.view.export.tags import same_field
from tugmap.view.frames import Look, Message, PointEncoder, Viewport
from tugmap.view.names import Namer
from tugmap.view.options import MOST_WEBGL_POINTS
from tugmap.view.text import cut
from tugmap.view.timeline import timeline

# Compressed bytes, before base64 adds a third. Larger maps get more, in proportion, up to the greatest.
_BUDGET, _BUDGET_ROWS, _GREATEST_BUDGET = 7_000_000, 70_000, 30_000_000
_TEXT_SHARE = 0.7
_TEXT_LENGTHS = (20_000, 2000, 1000, 500, 280, 140, 70)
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
        "selected": frames.selected(board.scene, PointEncoder()),
        "colorings": _colorings(board, fields),
        "reel": reel(board, 0),
    }
    for panel in content["report"]["panels"]:
        panel["axes"] = None
    room = budget - len(_pack(content))
    # The view's own small print names columns that the page does not hold.
    content["columns"], content["report"]["notes"], used = _columns(fields, _TEXT_SHARE * room)
    content["report"]["notes"] += parked_text(board.panels[0])
    if chosen.animation:
        content["reel"] = reel(board, room - used)
    static = files("tugmap.view") / "static"
    page = _PAGE.format(
        title=html.escape(cut(chosen.title or ", ".join(panel.title for panel in board.panels), 200)),
        heading=html.escape(cut(chosen.title or "", 200)),
        style=(static / "page.css").read_text(encoding="utf-8"),
        script=(static / "page.js").read_text(encoding="utf-8"),
        content=base64.b64encode(_pack(content)).decode(),
    )
    file.write(page.encode())


def _shown_fields(board: Board, more: Any) -> list[tuple[str, Field]]:
    """What the user hovers, names and colours by, the annotations, and `fields=`: each once, with its label."""
    names = board.islands(board.panels[0]).as_field() if board.names == "islands" else board.names
    asked = [board.dataset.fields.resolve(spec) for spec in more]
    others = (names, board.color, board.dataset.fields.annotated(), *asked)
    fields = list((board.hover or {}).items())
    for field in others:
        if isinstance(field, Field) and not any(_repeats(field, known) for _, known in fields):
            fields.append((field.name, field))
    return fields


def _repeats(field: Field, known: Field) -> bool:
    return field.name in (known.name, "") and same_field(field, known)


def _colorings(board: Board, fields: list[tuple[str, Field]]) -> list[Message]:
    """The view's own, then one for each field that is not free text, then none."""
    own, scene, n = board.color, board.scene, board.dataset.n
    label = next((label for label, field in fields if own and _repeats(own, field)), "none")
    offered = [(label, own, scene)]
    for label, field in fields:
        if field.kind != "text" and len(field.levels) <= MOST_COLORS and not (own and _repeats(own, field)):
            offered.append((label, field, Scene(color_by(replace(field, name=label)))))
    if own is not None:
        offered.append(("none", None, Scene(plain_coloring(n))))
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


def _columns(fields: list[tuple[str, Field]], budget: float) -> tuple[list[Message], list[str], int]:
    """Each field as text, at the greatest length that fits; a note if any is cut; and the bytes that they take."""
    worded = [(label, field) for label, field in fields if field.kind != "color"]
    texts = [[field.shown(row) for row in range(len(field.values))] for _, field in worded]
    lengths = np.array([len(text) for column in texts for text in column], np.intp)
    for most in _TEXT_LENGTHS:
        if most > _TEXT_LENGTHS[-3] and np.minimum(lengths, most).sum() > 5 * budget:
            continue  # prose compresses to about 40%
        columns = [
            {"name": cut(label, 40), "texts": [cut(text, most) for text in column], "searched": field.kind != "number"}
            for (label, field), column in zip(worded, texts, strict=True)
        ]
        if (size := len(_pack(columns))) <= budget:
            break
    return columns, [f"texts are cut to {most:,} characters"] * bool((lengths > most).any()), size


def _pack(content: Any) -> bytes:
    blob = bytearray()

    def stow(data: bytes) -> Message:
        blob.extend(data)
        return {"$bytes": [len(blob) - len(data), len(data)]}

    header = json.dumps(content, default=stow, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    return gzip.compress(struct.pack("<I", len(header)) + header + blob, compresslevel=6, mtime=0)
