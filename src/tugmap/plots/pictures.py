"""Grids of small pictures: pairs of eigenvectors, and chaos-game images."""

from collections.abc import Sequence
from typing import Any, Unpack

import holoviews as hv
import numpy as np

from tugmap.data.chaos import chaos_image, chaos_words
from tugmap.graph.api import eigenmaps
from tugmap.methods.closed_form import PCA
from tugmap.metrics.inputs import Options, open_cache
from tugmap.plots.chart import Chart, side_by_side
from tugmap.plots.style import BARE, finish, shortened, styled
from tugmap.render.colors import FIRST_CODE, Coloring, as_hex, color_by, plain_coloring
from tugmap.render.geometry import geometry_of
from tugmap.render.raster import Rasterizer
from tugmap.render.scene import Scene
from tugmap.settings import DataSettings, positive_count

_MOST_PANELS = 36
_SIDE = 190
_SHARPNESS = 2  # image pixels to a screen pixel
_DATASHADE_ABOVE = 100_000
_LEGEND_LINES = 12
_LONGEST_HOVERED_WORD = 6


def eigenvectors(
    X: Any,
    dims: int = 12,
    *,
    color: Any = None,
    axes: Sequence[tuple[int, int]] | None = None,
    n_neighbors: int | None = None,
    seed: int = 0,
    **settings: Unpack[DataSettings],
) -> Chart:
    """The first `dims` Laplacian eigenvectors, two to a panel. Later ones hold finer splits.

    `axes` chooses the pairs instead, counted from 0 as in the setting of that name; the titles count from 1. `color`
    is a column's name or a value for each row.
    """
    if axes is None:
        dims = PCA.settings["dims"].check("dims", dims)
        axes = [(min(first, dims - 2), min(first + 1, dims - 1)) for first in range(0, dims, 2)]
    _check_count(len(axes), "pairs of eigenvectors")
    pairs = [PCA.settings["axes"].check("axes", pair) for pair in axes]
    cache, _ = open_cache(X, color, Options(**settings))
    dataset = cache.dataset
    coloring = plain_coloring(dataset.n) if color is None else color_by(dataset.metadata.resolve(color))
    vectors = eigenmaps(cache, max(map(max, pairs)) + 1, n_neighbors=n_neighbors, seed=seed)
    rasterizer = Rasterizer(Scene(coloring), "light", aggregate=dataset.n > _DATASHADE_ABOVE)
    panels = []
    for first, second in pairs:
        geometry, pixels = geometry_of(vectors[:, [first, second]]), _SIDE * _SHARPNESS
        image = rasterizer.draw(geometry, geometry.box.widened(1), pixels, pixels, _SHARPNESS)
        panels.append(finish(hv.RGB(image), f"eigenvectors {first + 1} and {second + 1}", (_SIDE, _SIDE), **BARE))
    columns = min(3, len(panels))
    if coloring.legend != "none":
        rows = [panels[first : first + columns] for first in range(0, len(panels), columns)]
        panels = [*rows[0], _legend(coloring), *(panel for row in rows[1:] for panel in [*row, hv.Empty()])]
        columns += 1
    return Chart(side_by_side(panels, columns))


def _legend(coloring: Coloring) -> Any:
    """A panel of swatches and texts, placed by line. A colour bar is a column of overlapping swatches."""
    table = as_hex(coloring.tables["light"])
    bar_length = _LEGEND_LINES - 3
    shades = table[FIRST_CODE:] if coloring.legend == "number" else []
    swatches = list(zip(np.linspace(bar_length, 0, len(shades)), shades, strict=True))
    texts = [((1 - share) * bar_length, text) for share, text in coloring.ticks]
    entries = coloring.entries
    listed = entries if len(entries) <= _LEGEND_LINES else entries[: _LEGEND_LINES - 1]
    for line, entry in enumerate(listed, _LEGEND_LINES - 1 if shades else 0):
        swatches.append((line, table[entry.code]))
        texts.append((line, shortened(entry.label, 26)))
    if len(listed) < len(entries):
        texts.append((len(listed), f"and {len(entries) - len(listed):,} more"))
    dots = hv.Points([(0.05, -line, color) for line, color in swatches], vdims="color")
    labels = hv.Labels([(0.12, -line, text) for line, text in texts])
    styled(dots, color="color", size=9, marker="square", line_color=None)
    styled(labels, text_align="left", text_font_size="12px", text_color="#444444")
    frame: dict[str, Any] = {"xlim": (0, 1), "ylim": (0.5 - _LEGEND_LINES, 0.5), "show_frame": False}
    return finish(dots * labels, shortened(coloring.title, 26), (_SIDE, _SIDE), **BARE, **frame)


def chaos(signatures: Any, *, names: Sequence[Any] | None = None, columns: int = 4) -> Chart:
    """Chaos-game images of rows of `tm.signatures`, or of one row. Darker words are commoner in that row.

    C is top left, G top right, A bottom left and T bottom right; hover names the word. The titles are `names`, or
    else the table's index.
    """
    columns = positive_count("columns", columns)
    if np.ndim(signatures) == 2:
        _check_count(len(signatures), "signatures")
    images = chaos_image(signatures)
    if images.ndim == 2:
        images, own_names = images[None], [getattr(signatures, "name", None) or ""]
    else:
        own_names = list(signatures.index) if hasattr(signatures, "iloc") else list(range(len(images)))
    titles = own_names if names is None else list(names)
    if len(titles) != len(images):
        raise ValueError(f"There are {len(titles)} names for {len(images)} signatures.")
    side = images.shape[-1]
    k = side.bit_length() - 1
    centres = np.arange(side) + 0.5
    words = {"word": np.array(chaos_words(k))[::-1]} if k <= _LONGEST_HOVERED_WORD else {}
    tooltips = [*(("word", "@word") for _ in words), ("frequency", "@image")]
    panels = []
    for title, image in zip(titles, images, strict=True):
        layers = {"frequency": image[::-1], **words}
        picture = hv.Image((centres, centres, *layers.values()), vdims=list(layers))
        # A few very common words would leave all the others pale.
        palest, darkest = np.quantile(image, [0, 0.99])
        limits = (palest, darkest) if darkest > palest else (0, image.max() or 1)
        styled(picture, cmap="gray_r", clim=limits, hover_tooltips=tooltips)
        panels.append(finish(picture, shortened(title, 28), (192, 192), **BARE))
    return Chart(side_by_side(panels, columns))


def _check_count(count: int, what: str) -> None:
    if not 1 <= count <= _MOST_PANELS:
        raise ValueError(f"A chart shows from 1 to {_MOST_PANELS} {what}, not {count:,}. Choose some.")
