"""Naming rows."""

from typing import Any

from tugmap.analysis.rows import chosen_rows
from tugmap.data.columns import Column
from tugmap.run.run import Run


def annotate(run: Run, rows: Any, name: str | None) -> Column | None:
    """Give rows a name, in place of any they had; None takes it away. Returns all the annotations as categories.

    The names belong to the data set: runs that share it, and its sub-maps, all see them.
    """
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise ValueError(f"A name must be text that is not empty, or None to remove one, not {name!r}.")
    fields = run.dataset.metadata
    fields.annotations.write(fields.n, chosen_rows(run, rows), name and name.strip())
    return fields.annotated()
