"""`tm.watch`."""

from typing import Any, Unpack

from tugmap.graph.cache import open_caches
from tugmap.methods.registry import all_settings
from tugmap.model.encodings import color_specs
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.run.run import Run, as_run
from tugmap.settings import with_keywords
from tugmap.view.options import VIEW_SETTINGS, Keywords, split_keywords
from tugmap.view.widget import View, open_view


@with_keywords(VIEW_SETTINGS | all_settings())
def watch(X: Any, *, layout: Any = None, **keywords: Unpack[Keywords]) -> View:
    """Show the map of X as it forms. Returns at once, and the notebook stays usable.

    Parameters
    ----------
    X : array, data frame, path, AnnData, texts, distances or graph
        The data, with a row for each point; or a Run.
    layout : array, two column names or a stored map's name, optional
        A map made elsewhere, to be inspected against X.
    {keywords}

    Returns
    -------
    View
        The live widget. Its dials are attributes, as in ``view.exaggeration = 4``.

    Examples
    --------
    >>> X, labels = tm.datasets.digits()
    >>> view = tm.watch(X, color=labels, perplexity=30)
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
