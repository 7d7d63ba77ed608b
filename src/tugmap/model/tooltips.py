"""What the tooltip and the side panel say about a row."""

import numpy as np

from tugmap.analysis.neighbors import Neighborhood
from tugmap.data.columns import Column, as_text
from tugmap.data.dataset import Dataset
from tugmap.model.captions import cut
from tugmap.model.panels import Message
from tugmap.model.view_model import ViewModel
from tugmap.render.images import image_url
from tugmap.render.scene import graph_of

_MOST_LINKS = 1000
_LETTERS_IN_SIGHT, _FIRST_LETTERS = 40, 12  # of a line in the side panel, and of a field that must differ to lead it


def describe(model: ViewModel, row: int, longest: int = 280) -> Message:
    """A row's id, fields, image and places."""
    selected = model.scene.selected
    return {
        "row": row,
        "code": int(model.scene.coloring.codes[row]),
        "title": row_title(model.dataset, row),
        "fields": [[cut(label, 40), cut(text, longest) or "–"] for label, text in _pairs(model, row)],
        "places": [panel.point(row)[1] for panel in model.panels],
        "image": row_image(model, row),
        "selected": selected is not None and bool(selected[row]),
    }


def short_texts(model: ViewModel, rows: list[int]) -> list[str]:
    """A line a row. To tell them apart, fields that mostly begin alike come last, and ids first if need be."""
    records = [dict(_pairs(model, row)) for row in rows]
    labels = list(dict.fromkeys(label for record in records for label in record))
    labels.sort(key=lambda label: 2 * len({record.get(label, "")[:_FIRST_LETTERS] for record in records}) <= len(rows))
    cells = ([" ".join(record.get(label, "")[:400].split()) for label in labels] for record in records)
    lines = [" · ".join(dict.fromkeys(filter(None, texts))) for texts in cells]
    if not all(lines) or len({line[:_LETTERS_IN_SIGHT] for line in lines}) < len(set(rows)):
        titles = [row_title(model.dataset, row) for row in rows]
        lines = [
            line if line.startswith(title) else " · ".join(filter(None, [title, line]))
            for title, line in zip(titles, lines, strict=True)
        ]
    return [cut(line, 200) for line in lines]


def row_image(model: ViewModel, row: int) -> str | None:
    """A row's image as a data URL, if rows have images."""
    images = model.encodings.images
    return None if images is None else image_url(images.take(np.array([row]))[0], model.viewport.theme)


def neighbor_links(model: ViewModel, found: Neighborhood, judged: int) -> Message:
    """Where a row's true neighbours are in every panel; and in panel `judged`, the torn ones and the false ones."""
    true, torn = found.true["row"].tolist(), found.true["torn"].tolist()
    false = found.on_map["row"][found.on_map["false"]].tolist()
    if (graph := graph_of(model.dataset)) is not None:  # a node shows all its edges, and their lengths speak
        edges = graph[[found.row]]
        true = edges.indices[np.argsort(-edges.data, kind="stable")[:_MOST_LINKS]].tolist()
        torn, false = [False] * len(true), []
    return {
        "panel": judged,
        "true": [[panel.point(row) for row in true] for panel in model.panels],
        "torn": torn,
        "false": [model.panels[judged].point(row) for row in false],
    }


def row_title(dataset: Dataset, row: int) -> str:
    """A row's id, or else its number."""
    name = str(row) if dataset.index is None else as_text(dataset.index[row])
    return f"row {row}" if name == str(row) else cut(name)


def _pairs(model: ViewModel, row: int) -> list[tuple[str, str]]:
    if model.encodings.hover is None:
        pairs = list(model.dataset.metadata.row(row).items())
    else:
        pairs = [(label, column.text(row)) for label, column in model.encodings.hover.items()]
    annotations, color = model.dataset.metadata.annotation_name, model.encodings.color
    for column in (model.encodings.names, None if color and color.name == annotations else color):
        if isinstance(column, Column) and column.kind != "color" and (column.name, column.text(row)) not in pairs:
            pairs.append((column.name, column.text(row)))
    if name := model.dataset.metadata.annotations.name_of(row):
        pairs.insert(0, (annotations, name))
    return pairs
