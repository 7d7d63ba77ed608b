"""The labels on a map: of annotations, of clusters or islands, and of single points."""

from weakref import WeakKeyDictionary

import numpy as np

from tugmap.analysis.islands import Islands
from tugmap.data.columns import Column
from tugmap.model.captions import cut
from tugmap.model.encodings import same_values
from tugmap.model.panels import Panel, PanelViewport
from tugmap.model.view_model import ViewModel
from tugmap.render.anchors import Anchor, AnchorTracker, all_anchors, densest_row, with_secondary_anchors
from tugmap.render.colors import FIRST_CODE
from tugmap.render.geometry import MapGeometry, rows_within, sample_rows, thinned
from tugmap.render.images import image_url
from tugmap.render.labels import Label, Labels
from tugmap.runtime.arrays import Floats, Ints
from tugmap.runtime.job import Job

_LONGEST = 32
_MOST_POINT_LABELS, _POINT_SPACING = 600, 8  # pixels
_MOST_PRINTED = 300


class Labeler:
    """Chooses one panel's labels and the rows that they are tied to, for the screen, the saved picture and exports.

    Whoever draws them leaves out those that would overlap.
    """

    def __init__(self, model: ViewModel, panel: Panel) -> None:
        self._model, self._panel = model, panel
        self._trackers: WeakKeyDictionary[Column, AnchorTracker] = WeakKeyDictionary()
        self._resting: WeakKeyDictionary[MapGeometry, WeakKeyDictionary[Column, list[Anchor]]] = WeakKeyDictionary()
        self._annotated: tuple[int, Column | None] = (-1, None)
        self._islands: tuple[Islands, Column] | None = None
        self._means: dict[tuple[object, ...], str] = {}

    def on_screen(self, viewport: PanelViewport, job: Job) -> list[Label]:
        """The labels that `names` asks for, the most important first."""
        names, geometry = self._model.encodings.names, self._panel.geometry
        if names is None or geometry is None:
            return []
        self._follow_islands(job)
        if (named := self._column("names")) is None or named.kind == "color":
            labels = []
        elif named.kind == "category":
            anchors = self._anchors(named, geometry, secondary=names != "islands")
            labels = self._of_categories(
                "names", named, [each for each in anchors if each.clustered or names != "auto"]
            )
        else:
            window = viewport.in_sight(geometry)
            rows = thinned(
                geometry.positions,
                rows_within(geometry.positions, window),
                _POINT_SPACING * window.width / viewport.width,
            )
            labels = _of_points(named, rows[:_MOST_POINT_LABELS])
        if (annotated := self._column("annotation")) is not None:
            labels = _merged(self._of_categories("annotation", annotated, self._anchors(annotated, geometry)), labels)
        return [each._replace(text=cut(" ".join(each.text[: 4 * _LONGEST].split()), _LONGEST)) for each in labels]

    def in_print(self, of_colors: bool) -> Labels:
        """Paper has room for more, and for whole texts. `of_colors` labels the colours, in place of a legend."""
        encodings, geometry = self._model.encodings, self._panel.geometry
        assert geometry is not None
        self._follow_islands(None)
        named = None if encodings.names in (None, "auto") else self._column("names")
        if of_colors and encodings.color is not None:
            named = encodings.color.as_category()
        if named is None:
            labels, wanted = list[Label](), 0
        elif named.kind == "category":
            labels = self._of_categories("names", named, _printed_anchors(named, geometry.positions), of_colors)
            wanted = len(np.unique(named.values[named.values >= 0]))
        else:
            labels, wanted = _printed_points(named.as_category(), geometry)
        if (annotated := self._column("annotation")) is not None:
            annotations = self._of_categories("annotation", annotated, _printed_anchors(annotated, geometry.positions))
            wanted += len({label.text for label in annotations} - {label.text for label in labels})
            labels = _merged(annotations, labels)
        return Labels(labels[:_MOST_PRINTED], wanted)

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
        if column not in self._trackers:
            self._trackers[column] = AnchorTracker(column)
        if self._panel.run.status.running:
            return self._trackers[column].find(geometry.positions, moving=True)
        kept = self._resting.setdefault(geometry, WeakKeyDictionary())
        if column not in kept:
            anchors = self._trackers[column].find(geometry.positions)
            kept[column] = with_secondary_anchors(column, geometry.positions, anchors) if secondary else anchors
        return kept[column]


def _merged(annotations: list[Label], others: list[Label]) -> list[Label]:
    """Annotations go first. One that names a category too is written once."""
    taken = {label.text for label in others if label.category}
    return [label for label in annotations if label.text not in taken] + others


def _of_points(column: Column, rows: Ints) -> list[Label]:
    return [Label(text, row) for row in rows.tolist() if (text := column.text(row))]


def _printed_anchors(column: Column, positions: Floats) -> list[Anchor]:
    first = all_anchors(column, positions, _MOST_PRINTED)
    anchors = with_secondary_anchors(column, positions, first)
    for index, anchor in enumerate(anchors[: len(first)]):
        members = np.flatnonzero(column.values == anchor.level)
        anchors[index] = anchor._replace(row=densest_row(positions, members, anchor.row))
    return anchors


def _printed_points(column: Column, geometry: MapGeometry) -> Labels:
    """Where points crowd, only some are labelled."""
    spaced = rows = np.flatnonzero((column.values >= 0) & np.isfinite(geometry.positions[:, 0]))
    for across in (80, 40, 20, 12):
        if len(spaced) > _MOST_PRINTED / 2:
            spaced = thinned(geometry.positions, rows, max(geometry.box.width, geometry.box.height) / across)
    return Labels(_of_points(column, spaced), len(rows))
