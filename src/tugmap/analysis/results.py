"""What every answer can do: show itself in a notebook, and become plain JSON."""

import dataclasses
import html
import math
from typing import Any

import numpy as np

from tugmap.runtime.extras import is_a

_LONGEST_CELL = 80


class Result:
    """The base of the dataclasses that analyses return."""

    def summary(self) -> list[str]:
        """The answer in a few sentences."""
        raise NotImplementedError

    def tables(self) -> dict[str, Any]:
        """The data frames to show under the summary, by title."""
        return {}

    def to_json(self) -> dict[str, Any]:
        """The summary and the fields as plain lists, dicts, numbers and strings. Fields with a value a row stay out."""
        parts = [part.name for part in dataclasses.fields(self) if part.repr]  # type: ignore[arg-type]
        return {"summary": self.summary(), **{name: _plain(getattr(self, name)) for name in parts}}

    def __repr__(self) -> str:
        tables = [f"\n{title}\n{table.to_string(index=False)}" for title, table in self._shown().items()]
        return "\n".join([*self.summary(), *tables])

    def _repr_html_(self) -> str:
        text = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in self.summary())
        tables = "".join(
            f"<div><b>{html.escape(title)}</b>{table.to_html(index=False, border=0)}</div>"
            for title, table in self._shown().items()
        )
        # The classes keep MathJax from reading dollar signs in the user's text.
        row = f'<div style="display:flex;flex-wrap:wrap;gap:2em">{tables}</div>'
        return f'<div class="tex2jax_ignore mathjax_ignore">{text}{row}</div>'

    def _shown(self) -> dict[str, Any]:
        return {title: table.map(_cell) for title, table in self.tables().items() if len(table)}


def shortened(text: str, most: int = _LONGEST_CELL) -> str:
    """A text on one line, cut to `most` characters."""
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _cell(value: Any) -> str:
    return ("" if math.isnan(value) else f"{value:.3g}") if isinstance(value, float) else shortened(str(value))


def _plain(value: Any) -> Any:
    if is_a(value, "pandas", "DataFrame"):
        value = value.to_dict("records")
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
