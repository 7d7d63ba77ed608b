"""The labels on a map: of annotations, of clusters or islands, and of single points."""

from weakref import WeakKeyDictionary

import numpy as np

from tugmap.analysis.islands import Islands
from tugmap.data.columns import Column
from tugmap.model.encodings import same_values
from tugmap.model.panels import Panel, PanelViewport
from tugmap.model.view_model import ViewModel
from tugmap.render.anchors import Anchor, AnchorTracker, resting_anchors
from tugmap.render.colors import FIRST_CODE
from tugmap.render.geometry import MapGeometry, rows_within, sample_rows, thinned
from tugmap.render.images import image_url
from tugmap.render.labels import Label, Labels
from tugmap.runtime.arrays import Ints
from tugmap.runtime.job import Job

_MOST_POINT_LABELS, _POINT_SPACING = 600, 8  # pixels


class Labeler:
    """Chooses one panel's labels and the rows that they are tied to, for the screen, the saved picture and exports.

    Up to about `most` categories are labelled. Whoever draws them leaves out those that would overlap.
    """

    def __init__(self, model: ViewModel, panel: Panel, most: int = 120) -> None:
        self._model, self._panel, self._most = model, panel, most
        self._trackers: WeakKeyDictionary[Column, AnchorTracker] = WeakKeyDictionary()
        self._resting: WeakKeyDictionary[MapGeometry, WeakKeyDictionary[Column, list[Anchor]]] = WeakKeyDictionary()
        self._annotated: tuple[int, Column | None] = (-1, None)
        self._islands: tuple[Islands, Column] | None = None
        self._means: dict[tuple[object, ...], str] = {}

    def labels(self, viewport: PanelViewport, job: Job | None = None, of_colors: bool = False) -> Labels:
        """What `names` asks for, the most important first. `of_colors` labels all colours, in place of a legend."""
        names, color, geometry = self._model.encodings.names, self._model.encodings.color, self._panel.geometry
        if geometry is None or (names is None and not of_colors):
            return Labels([])
        self._follow_islands(job)
        named = color.as_category() if of_colors and color else self._column("names")
        if named is None or named.kind == "color":
            labels, omitted = list[Label](), 0
        elif named.kind == "category":
            anchors, omitted = self._anchors(named, geometry, secondary=of_colors or names != "islands"), 0
            if names == "auto" and not of_colors:
                anchors = [each for each in anchors if each.clustered]
            elif not self._panel.run.status.running:  # those past `most`
                levels = int(np.count_nonzero(np.bincount(named.values + 1)[1:]))
                omitted = levels - len({each.level for each in anchors})
            labels = self._of_categories("names", named, anchors, of_colors)
        else:
            window = viewport.in_sight(geometry)
            rows = rows_within(geometry.positions, window)
            spaced = thinned(geometry.positions, rows, _POINT_SPACING * window.width / viewport.width)
            labels, omitted = (
                _of_points(named, spaced[:_MOST_POINT_LABELS]),
                len(rows) - len(spaced[:_MOST_POINT_LABELS]),
            )
        if (annotated := self._column("annotation")) is not None:
            labels = _merged(self._of_categories("annotation", annotated, self._anchors(annotated, geometry)), labels)
        return Labels(labels, omitted)

    def rows(self, group: str, level: int) -> Ints:
        """The rows of a label's `category`."""
        column = self._column(group)
        return np.empty(0, np.intp) if column is None else np.flatnonzero(column.values == level)

    def mean_image(self, label: Label) -> str | None:
        """For an island's label, the mean of its rows' images."""
        encodings, theme = self._model.encodings, self._model.viewport.theme
        if (
            encodings.images is None
            or encodings.names != "islands"
            or not label.category
            or label.category[0] != "names"
        ):
            return None
        if (key := (label.category, encodings.images, theme)) not in self._means:
            rows = self.rows(*label.category)
            self._means[key] = image_url(encodings.images.take(rows[sample_rows(len(rows))]).mean(axis=0), theme)
        return self._means[key]

    def _follow_islands(self, job: Job | None) -> None:
        if self._model.encodings.names == "islands" and not self._panel.run.status.running:
            found = self._model.islands(self._panel, job)
            if self._islands is None or self._islands[0] is not found:
                self._islands, self._means = (found, found.as_field()), {}

    def _column(self, group: str) -> Column | None:
        encodings, metadata = self._model.encodings, self._model.dataset.metadata
        if group == "annotation":
            if self._annotated[0] != metadata.annotations.revision:
                self._annotated = metadata.annotations.revision, metadata.annotated()
            return self._annotated[1]
        if encodings.names == "islands":
            return self._islands[1] if self._islands else None
        if encodings.names != "auto":
            return encodings.names if isinstance(encodings.names, Column) else None
        return (
            encodings.classes if encodings.color is not None and encodings.color.kind == "number" else encodings.color
        )

    def _of_categories(self, group: str, column: Column, anchors: list[Anchor], colored: bool = False) -> list[Label]:
        colored = colored or same_values(column, self._model.encodings.color)
        labels, seen = [], set()
        for level, row, size, _, radius in anchors:
            share, code = size / self._model.dataset.n, FIRST_CODE + level if colored else None
            labels.append(Label(column.levels[level], row, share, radius, code, (group, level), level in seen))
            seen.add(level)
        return labels

    def _anchors(self, column: Column, geometry: MapGeometry, secondary: bool = True) -> list[Anchor]:
        """A resting map's anchors are kept, since every move of the camera asks for them."""
        if self._panel.run.status.running:
            if column not in self._trackers:
                self._trackers[column] = AnchorTracker(column)
            return self._trackers[column].find(geometry.positions, moving=True)
        kept = self._resting.setdefault(geometry, WeakKeyDictionary())
        if column not in kept:
            kept[column] = resting_anchors(column, geometry.positions, self._most, secondary)
        return kept[column]


def _merged(annotations: list[Label], others: list[Label]) -> list[Label]:
    """Annotations go first. One that names a category too is written once."""
    taken = {label.text for label in others if label.category}
    return [label for label in annotations if label.text not in taken] + others


def _of_points(column: Column, rows: Ints) -> list[Label]:
    return [Label(text, row) for row in rows.tolist() if (text := column.text(row))]
