"""One offline HTML file. js/src/export/content.ts declares what it holds, and player.ts plays its animation."""

import base64
import json
import struct
import zlib
from dataclasses import replace
from html import escape
from importlib.resources import files
from typing import IO, Any

import numpy as np

from tugmap.data.columns import Column
from tugmap.export.replay import Replay, normalized
from tugmap.model import messages
from tugmap.model.captions import cut, footnotes
from tugmap.model.encodings import same_values
from tugmap.model.fields import Fields
from tugmap.model.labels import Labeler
from tugmap.model.messages import MOST_WEBGL_POINTS
from tugmap.model.panels import Message, PanelViewport
from tugmap.model.view_model import ViewModel
from tugmap.render.colors import MOST_COLORS, color_by, plain_coloring
from tugmap.render.geometry import Box, geometry_of
from tugmap.runtime.arrays import Array
from tugmap.settings import Config

# Compressed bytes, before base64 adds a third. Larger maps get more, in proportion, up to the greatest.
_BUDGET, _BUDGET_ROWS, _GREATEST_BUDGET = 7_000_000, 70_000, 30_000_000
# Texts come before the animation, and may exceed the budget: a reader cannot search what was cut.
_TEXT_BUDGET_SHARE, _LEAST_ANIMATION_SHARE = 1.5, 0.3
_TEXT_LENGTHS = (20_000, 5000, 2000, 1000, 500, 280, 140, 70)
_VIEWPORT = PanelViewport(4000, 4000)  # so that enough single points have names for a reader who zooms in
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
<script id="keyframes" type="application/octet-stream">{keyframes}</script>
<script type="module">{script}</script>
</html>
"""
_DROPPED_BITS = 6  # of 16: a moving point is placed to a thousandth of the map
_MOST_FRAMES, _FEWEST_FRAMES = 120, 4
_USUAL_BYTES = 1.3  # a point and frame, compressed
_GZIP = 31  # zlib's code for the format that browsers can decompress


def write_html(model: ViewModel, file: IO[bytes], options: Config) -> None:
    """The view's own renderer with its data. Of the data set it holds only the columns of `shared_columns`."""
    if (points := model.dataset.n * len(model.panels)) > MOST_WEBGL_POINTS:
        raise ValueError(f"A page draws up to {MOST_WEBGL_POINTS:,} points, not {points:,}. Export a figure or a clip.")
    budget = min(_GREATEST_BUDGET, _BUDGET * max(1, model.dataset.n / _BUDGET_ROWS))
    shared = shared_columns(model, options.fields)
    # In the animation's units, which the labels must share.
    final = [geometry_of(normalized(geometry.positions)) for geometry in model.geometries]
    views = zip(model.viewport.panels, model.geometries, final, strict=True)
    windows = [seen.window and _moved(seen.window, before.box, after.box) for seen, before, after in views]
    opening = {"windows": windows, "picked": model.viewport.highlight}
    model = model.copy([replace(panel, geometry=each) for panel, each in zip(model.panels, final, strict=True)])
    content: Message = {
        "setup": messages.setup(model, {}, None) | {"analyses": []},
        "theme": options.theme or model.encodings.theme,
        "report": messages.report(model, {}, None),
        "timeline": messages.timeline(model),
        "selected": messages.selection(model.scene, "webgl"),
        "colorings": _colorings(model, shared),
        "finalFrames": [messages.point_frame(geometry, resting=True) for geometry in final],
        "opening": opening,
        "droppedBits": _DROPPED_BITS,
    }
    for panel in content["report"]["panels"]:
        panel["axes"] = None
    columns, notes = _packed_columns(shared, _TEXT_BUDGET_SHARE * budget)
    # The view's own small print names columns that the page does not hold.
    content["report"]["notes"] = notes + footnotes(model)
    parts = {"content": _pack(content), "columns": columns}
    room = budget - len(parts["content"])
    room -= min(len(columns), room * (1 - _LEAST_ANIMATION_SHARE))
    parts["keyframes"] = _packed_animation(model, room if options.animation else 0)
    static = files("tugmap") / "view" / "static"
    page = _PAGE.format(
        title=escape(cut(options.title or ", ".join(panel.title for panel in model.panels), 200)),
        heading=escape(cut(options.title or "", 200)),
        style=(static / "page.css").read_text(encoding="utf-8"),
        script=(static / "page.js").read_text(encoding="utf-8"),
        **{name: base64.b64encode(part).decode() for name, part in parts.items()},
    )
    file.write(page.encode())


def shared_columns(model: ViewModel, more: Any = ()) -> list[tuple[str, Column]]:
    """What the user hovers, names and colours by, the annotations, and `fields=`: each once, with its label."""
    encodings, metadata = model.encodings, model.dataset.metadata
    names = model.islands(model.panels[0]).as_field() if encodings.names == "islands" else encodings.names
    shared = list((encodings.hover or {}).items())
    if names == "auto" and encodings.color is not None and encodings.color.kind == "number":
        names = encodings.classes  # whose names stay on the map
    for column in (names, encodings.color, metadata.annotated(), *map(Fields(model).column, more)):
        if isinstance(column, Column) and not any(_repeats(column, known) for _, known in shared):
            shared.append((column.name, column))
    return shared


def _moved(window: Box, before: Box, after: Box) -> list[float]:
    """A window on a map, after the map has been shifted and scaled from one box to another."""
    corners = (np.reshape(window, (2, 2)) - before[:2]) * (after.width / before.width) + after[:2]
    return list(corners.ravel().tolist())


def _repeats(column: Column, known: Column) -> bool:
    return column.name in (known.name, "") and same_values(column, known)


def _colorings(model: ViewModel, shared: list[tuple[str, Column]]) -> list[Message]:
    """The view's own, then one for each column that is not free text, then none."""
    own, palette = model.encodings.color, model.encodings.palette
    title = next((title for title, column in shared if own and _repeats(own, column)), "none")
    offered = [(title, own, model.scene.coloring)]
    for title, column in shared:
        if column.kind != "text" and len(column.levels) <= MOST_COLORS and not (own and _repeats(own, column)):
            offered.append((title, column, color_by(palette.applied_to(replace(column, name=title)), palette.scale)))
    if own is not None:
        offered.append(("none", None, plain_coloring(model.dataset.n)))
    return [
        _coloring(title, model.copy(color=color, scene=replace(model.scene, coloring=colors)))
        for title, color, colors in offered
    ]


def _coloring(title: str, model: ViewModel) -> Message:
    """A page can select a label's rows only by their colour."""
    labels = [
        [
            messages.label_message(panel, label) | {"select": ["code", label.code] if label.code else None}
            for label in Labeler(model, panel).labels(_VIEWPORT).labels
        ]
        for panel in model.panels
    ]
    return {"label": cut(title) or "as given", "encoding": messages.encoding(model.scene, "webgl"), "labels": labels}


def _packed_columns(shared: list[tuple[str, Column]], budget: float) -> tuple[bytes, list[str]]:
    """Each column as text, packed: whole if that fits, or else cut, with a note that says so."""
    worded = [(label, column) for label, column in shared if column.kind != "color"]
    texts = [[column.text(row) for row in range(len(column.values))] for _, column in worded]
    lengths = np.array([len(text) for cells in texts for text in cells], np.intp)
    longest = int(lengths.max(initial=0))
    cuts = [longest, *(length for length in _TEXT_LENGTHS if length < longest)]
    bytes_a_letter = 0.1  # at best, until one try has shown how these texts compress
    for most in cuts:
        letters = np.minimum(lengths, most).sum()
        if letters * bytes_a_letter > budget and most > cuts[-1]:
            continue
        kept = texts if most == longest else [[cut(text, most) for text in cells] for cells in texts]
        packed = _pack(
            [
                {"name": cut(label, 40), "texts": cells, "searched": column.kind != "number"}
                for (label, column), cells in zip(worded, kept, strict=True)
            ]
        )
        if len(packed) <= budget:
            break
        bytes_a_letter = len(packed) / max(1, letters)
    return packed, [f"texts are cut to {most:,} characters"] if most < longest else []


def _packed_animation(model: ViewModel, budget: float) -> bytes:
    """As many moving frames as fit in `budget` bytes."""
    count = int(min(_MOST_FRAMES, budget / (_USUAL_BYTES * model.dataset.n * len(model.panels))))
    if count >= _FEWEST_FRAMES and (replay := Replay(model)).last:
        while count >= _FEWEST_FRAMES:
            packed = _pack(_keyframes(model, replay, count), prose=False)
            if len(packed) <= budget:
                return packed
            count = min(count - 1, int(0.9 * count * budget / len(packed)))
    return _pack([])


def _keyframes(model: ViewModel, replay: Replay, count: int) -> list[Message]:
    """Each frame holds the change from the one before. A panel that never moves has none."""
    keyframes: list[Message] = []
    before = np.zeros((len(model.panels), 2 * model.dataset.n), np.int16)
    for _, panels in zip(range(count), replay.frames(count + 1), strict=False):
        frames: list[Message | None] = []
        for stepped, (geometry, _), known in zip(replay.ranges, panels, before, strict=True):
            if not stepped.moves:
                frames.append(None)
                continue
            frame = messages.point_frame(geometry_of(geometry.positions), resting=False)
            coarse = (np.frombuffer(frame["data"], np.uint16) >> _DROPPED_BITS).astype(np.int16)
            frames.append(frame | {"data": _byte_planes(coarse - known), "camera": list(geometry.box)})
            known[:] = coarse
        steps, phases = [info.step for _, info in panels], [info.phase for _, info in panels]
        keyframes.append({"frames": frames, "steps": steps, "phases": phases})
    return keyframes


def _byte_planes(changes: Array) -> bytes:
    """Small changes of either sign as small numbers; all their low bytes, then all their high ones."""
    folded = ((changes << 1) ^ (changes >> 15)).view(np.uint16)
    return folded.astype(np.uint8).tobytes() + (folded >> 8).astype(np.uint8).tobytes()


def _pack(part: Any, prose: bool = True) -> bytes:
    """A length, that much JSON, and the bytes that its `{"$bytes": [start, length]}` point into, gzipped.

    Only `prose` is searched for repeated strings. Positions have none, and compress as well without.
    """
    blob = bytearray()

    def store(data: bytes) -> dict[str, list[int]]:
        blob.extend(data)
        return {"$bytes": [len(blob) - len(data), len(data)]}

    text = json.dumps(part, default=store, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    header = text.encode(errors="replace")
    packer = zlib.compressobj(5, wbits=_GZIP, strategy=zlib.Z_DEFAULT_STRATEGY if prose else zlib.Z_RLE)
    return packer.compress(struct.pack("<I", len(header)) + header) + packer.compress(blob) + packer.flush()
