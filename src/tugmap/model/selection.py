"""Choosing rows, and dragging them while the forces run."""

from typing import Any, NamedTuple

import numpy as np

from tugmap.analysis.selection import by_ids
from tugmap.data.dataset import Dataset
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.render.geometry import MapGeometry, rows_inside
from tugmap.run.checks import row_positions
from tugmap.runtime.arrays import Array, Floats, Ints

_MOST_PREVIEWED = 1500


def as_mask(dataset: Dataset, spec: Any) -> Array:
    """A new mask from row positions, ids, a mask (a Series aligns by its index) or None."""
    given = [] if spec is None else list(spec) if isinstance(spec, set) else spec
    if np.asarray(given).dtype == np.bool_ and np.shape(given) == (dataset.n,):
        places = dataset.metadata.align(given, "A selection mask")
        return np.array(given) if places is None else np.asarray(given)[places]
    mask = np.zeros(dataset.n, np.bool_)
    mask[row_positions(by_ids(dataset, given), dataset.n)] = True
    return mask


def lassoed(model: ViewModel, geometry: MapGeometry, outline: Floats, mode: str) -> Array | None:
    """The selection after a lasso in "replace", "add" or "subtract" mode. Rows that the legend greys are left alone."""
    inside, before = rows_inside(geometry.positions, outline), model.scene.selected
    if picked := model.viewport.highlight:
        inside &= np.isin(model.scene.coloring.codes, picked)
    if mode == "replace" or before is None:
        return None if mode == "subtract" else inside
    return np.asarray(before | inside if mode == "add" else before & ~inside)


class _Drag(NamedTuple):
    panel: Panel
    rows: Ints
    unpinned: Ints  # those that were not pinned before
    to_middle: Floats  # from the row under the pointer, as the panel is turned
    series: object  # so that all of it is undone at once


class DragController:
    """Holds rows of one panel by pinning them at each place that the pointer reaches."""

    def __init__(self, model: ViewModel) -> None:
        self._model = model
        self._drag: _Drag | None = None
        self._moved = False

    def grab(self, panel: Panel, row: int, selection: bool) -> Floats:
        """Take hold of a row, or of the selection by that row. Returns some of the rows' offsets from it."""
        self.drop()
        if panel.geometry is None:
            return np.empty((0, 2))
        positions, selected = panel.geometry.positions, self._model.scene.selected
        rows = np.flatnonzero(selected) if selection and selected is not None else np.array([row])
        rows = rows[~np.isin(rows, panel.run.parked)] if len(rows) > 1 else rows
        offsets = positions[rows] - positions[row]
        shown = np.isfinite(offsets[:, 0])
        rows, offsets = rows[shown], offsets[shown]
        if len(rows):
            unpinned = rows[~np.isin(rows, panel.run.pinned)]
            self._drag, self._moved = _Drag(panel, rows, unpinned, offsets.mean(axis=0), object()), False
            self._model.set_held(panel)
        return offsets[:: 1 + len(offsets) // _MOST_PREVIEWED]

    def move(self, to: tuple[float, float]) -> None:
        """Carry the row that was grabbed to a place in the panel."""
        if (drag := self._drag) is None:
            return
        run = drag.panel.run
        with self._model.history.together(drag.series):
            run.pin(drag.rows, drag.panel.transform.undo(np.array([to]) + drag.to_middle)[0])
        self._moved = True
        run.start()

    def drop(self, pin: bool = False) -> None:
        """Let go. Rows that were pinned stay so, and with `pin` the others too."""
        drag, self._drag = self._drag, None
        self._model.set_held(None)
        if drag is not None and self._moved and not pin and len(drag.unpinned):
            with self._model.history.together(drag.series):
                drag.panel.run.unpin(drag.unpinned)
