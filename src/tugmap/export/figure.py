"""A model as a figure: for a paper, behind a video's frames, or as the picture that a saved notebook keeps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import IO

from tugmap.data.columns import Column
from tugmap.model.captions import EDITED, figure_caption, footnotes, preview_caption
from tugmap.model.encodings import same_values
from tugmap.model.labels import Labeler
from tugmap.model.panels import PanelViewport
from tugmap.model.titles import GridTitle
from tugmap.model.view_model import ViewModel
from tugmap.render.canvas import Canvas, PillowCanvas
from tugmap.render.colors import Theme
from tugmap.render.figure import Figure, FigureSpec, Heading, grid_columns, window_for
from tugmap.render.geometry import rows_within
from tugmap.render.labels import MANY_LABELS, MOST_WRITTEN, Labels
from tugmap.render.raster import Rasterizer, to_png
from tugmap.runtime.job import Job
from tugmap.runtime.memory import ensure_fits
from tugmap.settings import Config

_POINTS_IN_MM = 72 / 25.4
_NARROW_MM, _WIDE_MM = 120, 180
_BYTES_A_PIXEL = 80  # ours, and matplotlib's copies
_AGGREGATE_ABOVE = 1_000_000
_PREVIEW_GAP, _PREVIEW_LEGEND, _PREVIEW_ENTRIES = 16, 160, 24  # pixels, pixels and lines
_PREVIEW_VIEWPORT = PanelViewport(200, 200)  # so small that the labels of single points are far apart


def write_figure(model: ViewModel, file: IO[bytes], options: Config) -> None:
    """A PNG, SVG or PDF with rasterised points. All else is vector, and text stays text."""
    from tugmap.render.matplotlib_canvas import MatplotlibCanvas

    names = model.encodings.names
    named = len(names.levels) if isinstance(names, Column) and options.names is not False else 0
    wide = model.comparison or max(named, len(model.scene.coloring.entries)) > MANY_LABELS
    width, height = options.size[0] or (_WIDE_MM if wide else _NARROW_MM), options.size[1]
    ensure_fits(int(_BYTES_A_PIXEL * width * (height or width) * (options.dpi / 25.4) ** 2), "A figure of this size")
    spec = FigureSpec(width * _POINTS_IN_MM, height and height * _POINTS_IN_MM, options.font_size)
    model = _zoomed(model)
    canvas = MatplotlibCanvas(options.dpi, fixed_theme(options), options.font)
    captions = [figure_caption(panel) if options.caption else "" for panel in model.panels]
    figure = compose(model, canvas, with_options(model, spec, options), captions, options.title)
    _draw_maps(figure, model, printed_labels(model, figure, options), options.dpi / 96 * 0.7)
    file.write(canvas.paint(options.suffix[1:]))


def preview_png(model: ViewModel, labelers: Sequence[Labeler], job: Job) -> bytes:
    """The maps with the labels and pins that the screen has, and the legend. It needs no matplotlib."""
    coloring, columns = model.scene.coloring, model.columns or grid_columns(len(model.panels))
    if len(coloring.entries) > _PREVIEW_ENTRIES:  # the legend may be cut, and should keep the largest
        largest_first = replace(coloring, entries=sorted(coloring.entries, key=lambda entry: -entry.points))
        model = model.copy(scene=replace(model.scene, coloring=largest_first))
    width = _PREVIEW_GAP + columns * (max(160, min(480, 920 // columns)) + _PREVIEW_GAP)
    if coloring.legend != "none":
        width += _PREVIEW_LEGEND
    canvas = PillowCanvas("light")
    spec = FigureSpec(width, None, 12, legend=True, note=" · ".join(footnotes(model)), screen=True, counts=True)
    figure = compose(model, canvas, spec, [preview_caption(panel) for panel in model.panels])
    shown = (labeler.labels(_PREVIEW_VIEWPORT, job).labels[:MANY_LABELS] for labeler in labelers)
    # The picture's font is too thin to be read over points, so a label claims none of them and goes beside its cluster.
    labels = [Labels([label._replace(share=0) for label in each]) for each in shown]
    _draw_maps(figure, model, labels, 1.0, aggregate=model.dataset.n > _AGGREGATE_ABOVE)
    for rect, panel, geometry in zip(figure.rects, model.panels, model.geometries, strict=True):
        figure.draw_pins(rect, model.shown_pins(panel), geometry)
    return to_png(canvas.page, effort=3)


def compose(
    model: ViewModel, canvas: Canvas, spec: FigureSpec, captions: Sequence[str], title: str | None = None
) -> Figure:
    """Draw all but the maps. `title` goes over a comparison's panels, or takes the place of a single map's own."""
    own_title = None if model.comparison else title
    titles = model.grid_titles or [
        GridTitle("", "", panel.title if own_title is None else own_title) for panel in model.panels
    ]
    headings = [
        Heading(title.own, caption, EDITED if panel.run.status.edited else "", title.row, title.column)
        for panel, title, caption in zip(model.panels, titles, captions, strict=True)
    ]
    spec = spec._replace(
        title=title if model.comparison else None, columns=model.columns, picked=model.viewport.highlight
    )
    return Figure(canvas, spec, model.scene.coloring, headings, [geometry.box for geometry in model.geometries])


def with_options(model: ViewModel, spec: FigureSpec, options: Config) -> FigureSpec:
    """Add the user's choices to a spec that has only its measures. The view's other names come before the colours'."""
    names, of_colors = model.encodings.names, options.names
    if isinstance(names, Column) and same_values(names, model.encodings.color):
        of_colors = options.names is not False
    elif names not in (None, "auto"):
        of_colors = False
    return spec._replace(
        names=of_colors, legend=options.legend, note=" · ".join(footnotes(model)) if options.caption else ""
    )


def printed_labels(model: ViewModel, figure: Figure, options: Config) -> list[Labels]:
    """Each panel's labels: those of the view, or of the colours if the figure has no legend for them."""
    if options.names is False:
        return [Labels([]) for _ in model.panels]
    printed, picked = [], model.viewport.highlight
    for panel, rect, geometry in zip(model.panels, figure.rects, model.geometries, strict=True):
        window = window_for(rect, geometry)
        viewport = PanelViewport(2 * rect.width, 2 * rect.height, window)
        labels, omitted = Labeler(model, panel, MOST_WRITTEN).labels(viewport, of_colors=figure.labels_colors)
        in_sight = rows_within(geometry.positions[[label.row for label in labels]], window)
        lit = [labels[index] for index in in_sight if not picked or labels[index].code in (None, *picked)]
        printed.append(Labels(lit, 0 if picked else omitted))
    return printed


def fixed_theme(options: Config) -> Theme:
    """The theme of a file that cannot follow its reader's."""
    return "dark" if options.theme == "dark" else "light"


def _zoomed(model: ViewModel) -> ViewModel:
    """A copy whose maps end where the view's windows do."""
    panels = [
        replace(panel, geometry=replace(geometry, box=seen.window or geometry.box))
        for panel, geometry, seen in zip(model.panels, model.geometries, model.viewport.panels, strict=True)
    ]
    return model.copy(panels, viewport=model.viewport)


def _draw_maps(
    figure: Figure, model: ViewModel, labels: Sequence[Labels], ratio: float, aggregate: bool = False
) -> None:
    rasterizer = Rasterizer(model.scene, figure.canvas.theme, model.viewport.highlight, aggregate=aggregate)
    for rect, geometry, shown in zip(figure.rects, model.geometries, labels, strict=True):
        points = rasterizer.draw(geometry, window_for(rect, geometry), *rect.pixels, ratio)
        figure.draw_points(rect, points)
        figure.draw_labels(rect, shown, geometry, points)
