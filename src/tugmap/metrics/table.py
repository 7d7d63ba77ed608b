"""The result of `tm.score`, and how it is shown."""

import math
from collections.abc import Iterator, Mapping
from html import escape

from tugmap.metrics.measures import MEASURES
from tugmap.metrics.sampling import Estimate


class Scores(Mapping[str, float]):
    """Scores by name, shown as a table.

    `errors` holds each one's standard error from sampling, which is 0 if it is exact. `space` names what the map was
    compared with. `notes` say what was sampled or left out, and why a score is NaN.
    """

    def __init__(self, estimates: Mapping[str, Estimate], space: str, notes: list[str]) -> None:
        self._values = {name: estimate.value for name, estimate in estimates.items()}
        self.errors = {name: estimate.error for name, estimate in estimates.items()}
        self.space = space
        self.notes = notes

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            raise KeyError(f"{name!r} was not computed. These were: {', '.join(self)}.")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        error_width = max((len(error) for _, _, error, _ in self._cells()), default=0)
        lines = [
            f"  {name:<{width}} {value:>6} {error:<{error_width}}  {tells}"
            for name, value, error, tells in self._cells()
        ]
        return "\n".join([f"Scores against {self.space}", *lines, *self.notes])

    def _repr_html_(self) -> str:
        left, faint = "text-align:left", "text-align:left;opacity:.7"
        rows = "".join(
            f'<tr><th style="{left}">{name}</th><td>{value}</td>'
            f'<td style="{faint}">{error}</td><td style="{faint}">{escape(tells)}</td></tr>'
            for name, value, error, tells in self._cells()
        )
        notes = "".join(f'<div style="{faint};font-size:smaller">{escape(note)}</div>' for note in self.notes)
        title = f"<div>Scores against {escape(self.space)}</div>"
        table = f'<table style="margin:.4em 0;table-layout:auto">{rows}</table>'
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}{notes}</div>'

    def _cells(self) -> Iterator[tuple[str, str, str, str]]:
        for name, value in self.items():
            error = self.errors[name]
            shown_error = f"± {max(error, 0.001):.3f}" if error > 0 else ""
            yield name, "n/a" if math.isnan(value) else f"{value:.3f}", shown_error, MEASURES[name].tells
