"""The traits that say how a view's maps look. Each validator checks a value and hands it to the board."""

from typing import Any

import numpy as np
import traitlets

from tugmap.render.edges import graph_of
from tugmap.render.pictures import Pictures
from tugmap.runtime.arrays import Ints
from tugmap.view import options
from tugmap.view.board import Board
from tugmap.view.frames import PointEncoder, RasterEncoder
from tugmap.view.hover import hover_fields
from tugmap.view.names import checked_names
from tugmap.view.presenter import Presenter
from tugmap.view.selection import as_mask
from tugmap.view.springs import MOST_ROWS, has_springs

# Assigned in this order, so that their validators set the board up. Hex colours look for labels in hover and names.
FIRST_VALUES = {"hover": None, "names": "auto", "color": None, "images": None, "selection": None, "renderer": "auto"}


class _Checked(traitlets.TraitType[Any, Any]):
    """Any value. Unlike traitlets.Any, it passes None to its validator too."""

    default_value = None


class Traits(traitlets.HasTraits):
    """Part of View."""

    _board: Board
    _presenter: Presenter

    color: Any = _Checked()
    palette: Any = _Checked()
    hover: Any = _Checked()
    names: Any = _Checked("auto")
    images: Any = _Checked()
    edges: Any = _Checked(True)
    springs: Any = _Checked(False)
    selection: Any = _Checked()
    renderer: Any = _Checked("auto")
    speed: Any = _Checked(1.0)
    theme: Any = _Checked("auto").tag(sync=True)
    show_repulsion = traitlets.CBool(False).tag(sync=True)

    @traitlets.validate("color")
    def _recolor(self, proposal: Any) -> Any:
        self._presenter.styler.color(proposal.value)
        return proposal.value

    @traitlets.validate("palette")
    def _repaint(self, proposal: Any) -> Any:
        self._presenter.styler.use_palette(proposal.value)
        return proposal.value

    @traitlets.validate("hover")
    def _set_hover(self, proposal: Any) -> Any:
        self._board.hover = hover_fields(self._board.dataset, proposal.value)
        return proposal.value

    @traitlets.validate("names")
    def _set_names(self, proposal: Any) -> Any:
        self._board.names = checked_names(self._board, proposal.value)
        self._presenter.styler.label_hex_colors()
        self._presenter.refresh()
        return proposal.value

    @traitlets.validate("images")
    def _set_images(self, proposal: Any) -> Any:
        self._board.pictures = Pictures.of(self._board.dataset, proposal.value)
        self._presenter.refresh()
        return proposal.value

    @traitlets.validate("edges")
    def _show_edges(self, proposal: Any) -> bool:
        if not isinstance(proposal.value, bool | np.bool_):
            raise ValueError('edges must be True or False. To map a graph, pass its edges as X, with metric="graph".')
        self._presenter.styler.restyle(graph=graph_of(self._board.dataset) if proposal.value else None)
        return bool(proposal.value)

    @traitlets.validate("springs")
    def _show_springs(self, proposal: Any) -> bool:
        if proposal.value and not any(map(has_springs, self._board.runs)):
            raise ValueError(f"Springs are drawn for the spring methods, such as fdp-mds, on up to {MOST_ROWS:,} rows.")
        self._board.springs = bool(proposal.value)
        self._presenter.refresh()
        return self._board.springs

    @traitlets.validate("selection")
    def _select(self, proposal: Any) -> Ints:
        mask = as_mask(self._board.dataset, proposal.value)
        rows = np.flatnonzero(mask)
        rows.flags.writeable = False
        self._presenter.styler.restyle(selected=mask if len(rows) else None, dims=True)
        return rows

    @traitlets.validate("renderer")
    def _choose_renderer(self, proposal: Any) -> Any:
        chosen = options.chosen_renderer(proposal.value, self._board.dataset.n, len(self._board.panels))
        self._presenter.stream.encoder = PointEncoder() if chosen == "webgl" else RasterEncoder()
        self._presenter.styler.restyle()
        return proposal.value

    @traitlets.validate("speed")
    def _set_speed(self, proposal: Any) -> float:
        self._presenter.pacer.speed = options.checked_speed(proposal.value)
        return self._presenter.pacer.speed

    @traitlets.validate("theme")
    def _set_theme(self, proposal: Any) -> str:
        return options.checked_theme(proposal.value)

    @traitlets.observe("speed")
    def _show_speed(self, _change: Any) -> None:
        self._presenter.refresh()
