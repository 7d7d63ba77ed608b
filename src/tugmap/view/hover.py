"""What the tooltip says about a row."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tugmap.analysis.neighbors import Neighborhood
from tugmap.data.columns import Column, as_text
from tugmap.data.dataset import Dataset
from tugmap.render.edges import graph_of
from tugmap.render.palette import Theme
from tugmap.runtime.extras import is_a
from tugmap.view.board import Board
from tugmap.view.frames import Message
from tugmap.view.images import image_url
from tugmap.view.text import cut

_MOST_FIELDS, _MOST_TIES = 12, 1000


def named_columns(X: Any, chosen: Mapping[str, Any]) -> list[Any]:
    """What `color`, `names` and `hover` were given, which the data's reader must not take for features."""
    rows = len(X) if isinstance(X, list | tuple) else (getattr(X, "shape", None) or [None])[0]
    return [chosen.get("color"), chosen.get("names"), *_specs(chosen.get("hover"), rows).values()]


def hover_fields(dataset: Dataset, hover: Any) -> dict[str, Column] | None:
    """The fields, by label, of a name, n values, a list of names, a frame, or a mapping to names or values."""
    specs = _specs(hover, dataset.n)
    if len(specs) > _MOST_FIELDS:
        raise ValueError(
            f"hover takes up to {_MOST_FIELDS} fields, or one value for each of the {dataset.n:,} rows, "
            f"but got {len(specs):,}."
        )
    fields = {label: dataset.metadata.resolve(spec) for label, spec in specs.items()}
    return (
        None
        if hover is None
        else {label or each.name: replace(each, name=label or each.name) for label, each in fields.items()}
    )


def describe(board: Board, row: int, theme: Theme = "light", longest: int = 280) -> Message:
    """A row's id, fields, image and places."""
    selected = board.scene.selected
    return {
        "row": row,
        "code": int(board.scene.coloring.codes[row]),
        "title": row_title(board.dataset, row),
        "fields": [[cut(label, 40), cut(text, longest) or "–"] for label, text in _pairs(board, row)],
        "places": [panel.spot(row)[1] for panel in board.panels],
        "picture": picture_of(board, row, theme),
        "selected": selected is not None and bool(selected[row]),
    }


def short_text(board: Board, row: int) -> str:
    """A row on one line."""
    texts = [" ".join(text[:400].split()) for _, text in _pairs(board, row) if text]
    return cut(" · ".join(dict.fromkeys(texts)) or row_title(board.dataset, row), 200)


def picture_of(board: Board, row: int, theme: Theme) -> str | None:
    """A row's image as a data URL, if rows have images."""
    return None if board.pictures is None else image_url(board.pictures.take(np.array([row]))[0], theme)


def ties(board: Board, found: Neighborhood, judged: int) -> Message:
    """Where a row's true neighbours are in every panel; and in panel `judged`, the torn ones and the false ones."""
    true, torn = found.true["row"].tolist(), found.true["torn"].tolist()
    false = found.on_map["row"][found.on_map["false"]].tolist()
    if (graph := graph_of(board.dataset)) is not None:  # a node shows all its edges, and their lengths speak
        edges = graph[[found.row]]
        true = edges.indices[np.argsort(-edges.data, kind="stable")[:_MOST_TIES]].tolist()
        torn, false = [False] * len(true), []
    return {
        "panel": judged,
        "true": [[panel.spot(row) for row in true] for panel in board.panels],
        "torn": torn,
        "false": [board.panels[judged].spot(row) for row in false],
    }


def row_title(dataset: Dataset, row: int) -> str:
    """A row's id, or else its number."""
    name = str(row) if dataset.index is None else as_text(dataset.index[row])
    return f"row {row}" if name == str(row) else cut(name)


def _pairs(board: Board, row: int) -> list[tuple[str, str]]:
    if board.hover is None:
        pairs = list(board.dataset.metadata.row(row).items())
    else:
        pairs = [(label, field.text(row)) for label, field in board.hover.items()]
    for field in (board.names, board.color):
        if isinstance(field, Column) and field.kind != "color" and (field.name, field.text(row)) not in pairs:
            pairs.append((field.name, field.text(row)))
    return pairs


def _specs(hover: Any, rows: int | None) -> dict[str, Any]:
    if hover is None:
        return {}
    if isinstance(hover, Mapping) or is_a(hover, "pandas", "DataFrame"):
        return {str(label): spec for label, spec in hover.items()}
    if isinstance(hover, list | tuple) and len(hover) != rows and all(isinstance(name, str) for name in hover):
        return {name: name for name in hover}
    return {"": hover}
