"""What the tooltip says about a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tugmap.data.dataset import Dataset
from tugmap.data.field import Field, shown
from tugmap.view.board import Board
from tugmap.view.frames import Message
from tugmap.view.text import cut

_MOST_FIELDS = 12


def named_columns(X: Any, color: Any, hover: Any) -> list[str]:
    """The columns that `color` and `hover` name, which the data's reader must not take for features."""
    rows = len(X) if isinstance(X, list | tuple) else (getattr(X, "shape", None) or [None])[0]
    return [str(spec) for spec in (color, *_specs(hover, rows).values()) if isinstance(spec, str | int)]


def hover_fields(dataset: Dataset, hover: Any) -> dict[str, Field] | None:
    """The fields, by label, of a name, n values, a list of names, or a mapping from labels to names or values."""
    specs = _specs(hover, dataset.n)
    if len(specs) > _MOST_FIELDS:
        raise ValueError(
            f"hover takes up to {_MOST_FIELDS} fields, or one value for each of the {dataset.n:,} rows, "
            f"but got {len(specs):,}."
        )
    fields = {label: dataset.fields.resolve(spec) for label, spec in specs.items()}
    return None if hover is None else {label or field.name: field for label, field in fields.items()}


def describe(board: Board, row: int) -> Message:
    """A row's id, fields and places."""
    dataset, color = board.dataset, board.color
    if board.hover is None:
        pairs = list(dataset.fields.row(row).items())
    else:
        pairs = [(label, field.shown(row)) for label, field in board.hover.items()]
    if color is not None and color.kind != "color" and (color.name, color.shown(row)) not in pairs:
        pairs.append((color.name, color.shown(row)))
    name = str(row) if dataset.index is None else shown(dataset.index[row])
    places = [None if panel.placement is None else panel.placement.positions[row] for panel in board.panels]
    return {
        "row": row,
        "code": int(board.scene.coloring.codes[row]),
        "title": f"row {row}" if name == str(row) else cut(name),
        "fields": [[cut(label, 40), cut(text, 280) or "–"] for label, text in pairs],
        "places": [place.tolist() if place is not None and np.isfinite(place).all() else None for place in places],
    }


def _specs(hover: Any, rows: int | None) -> dict[str, Any]:
    if hover is None:
        return {}
    if isinstance(hover, Mapping):
        return {str(label): spec for label, spec in hover.items()}
    if isinstance(hover, list | tuple) and len(hover) != rows and all(isinstance(name, str) for name in hover):
        return {name: name for name in hover}
    return {"": hover}
