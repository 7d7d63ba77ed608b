"""`tm.watch`."""

from typing import Any, Unpack

from tugmap.graph.cache import open_caches
from tugmap.model.encodings import color_specs
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.run.run import Run, as_run
from tugmap.view.options import Keywords, split_keywords
from tugmap.view.widget import View, open_view


def watch(X: Any, *, layout: Any = None, **keywords: Unpack[Keywords]) -> View:
    """Show the map of X as it forms. Returns at once, and the notebook stays usable.

    X is any data that can be mapped, or a Run. `layout` is a map made elsewhere, to be inspected against X. The
    keywords are the settings of a Run (`method`, `metric`, `exaggeration`...) and these:

    color: a column's name, or one value for each row.
    palette: a mapping from categories to colours, or a list of colours.
    hover: what the tooltip shows; names or values.
    names: what is written on the map: the colour's categories by default, "islands", a column or None.
    images: the shape of a row as an image, such as (28, 28), or an image for each row.
    paused: show the start and wait for Play.
    wait: animate, but return only when the map has finished.
    renderer: "webgl" or "datashader", in place of the choice by size.
    speed, theme, height, edges, springs, show_repulsion, show: see `tugmap.view.options.ViewOptions`.
    """
    options, settings = split_keywords(X, keywords)
    if layout is not None:
        settings["layout"] = layout
    if isinstance(X, Run):
        run = as_run(X, **settings)
    else:
        [(cache, settings)] = open_caches(X, [settings], color_specs(options))
        run = Run(cache, **settings)
    return open_view(ViewModel([Panel(run.method.label, run, owned=run is not X)]), **options)
