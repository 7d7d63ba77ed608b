"""The traits by which a user changes a view. Each is checked, and handed to the model or to the runs."""

import difflib
import threading
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import traitlets

from tugmap.methods.registry import all_settings
from tugmap.model.dials import SharedSettings
from tugmap.model.fields import Fields
from tugmap.model.selection import as_mask
from tugmap.model.undo import Memento, UndoHistory
from tugmap.model.view_model import ViewModel
from tugmap.render.images import RowImages
from tugmap.render.scene import graph_of
from tugmap.run.run import Run
from tugmap.runtime.arrays import Ints
from tugmap.settings import Setting
from tugmap.view.options import VIEW_SETTINGS, chosen_renderer
from tugmap.view.overlays import MOST_SPRING_ROWS, has_springs
from tugmap.view.presenter import Presenter

# Assigned in this order, so that their validators set the model up. Hex colours look for labels in hover and names.
FIRST_VALUES = {"hover": None, "names": "auto", "color": None, "images": None, "selection": None, "renderer": "auto"}


class _Option(traitlets.TraitType):
    """A keyword of `watch`. Unlike traitlets.Any, it passes None to its validator too."""

    def __init__(self, name: str) -> None:
        self._setting = VIEW_SETTINGS.get(name, Setting(""))
        super().__init__(self._setting.default, help=self._setting.doc)

    def validate(self, owner: traitlets.HasTraits | None, value: Any) -> Any:
        return self._setting.check(str(self.name), value)


class ViewTraits(traitlets.HasTraits):
    """Part of View."""

    _model: ViewModel
    _presenter: Presenter

    color: Any = _Option("color")
    palette: Any = _Option("palette")
    hover: Any = _Option("hover")
    names: Any = _Option("names")
    images: Any = _Option("images")
    edges: Any = _Option("edges")
    springs: Any = _Option("springs")
    selection: Any = _Option("selection")
    renderer: Any = _Option("renderer")
    speed: Any = _Option("speed")
    theme: Any = _Option("theme").tag(sync=True)
    show_repulsion = traitlets.CBool(False).tag(sync=True)

    @traitlets.validate("color", "palette", "hover", "names", "images", "edges", "renderer", "speed", "theme")
    def _apply(self, proposal: Any) -> Any:
        model, presenter, value = self._model, self._presenter, proposal.value
        match proposal.trait.name:
            case "color":
                presenter.colors.set_color(value)
            case "palette":
                presenter.colors.set_palette(value)
            case "hover":
                model.update(hover=Fields(model).for_hover(value))
            case "names":
                model.update(names=Fields(model).for_names(value))
                presenter.colors.label_hex_colors()
            case "images":
                model.update(images=RowImages.of(model.dataset, value))
            case "edges":
                model.update(graph=graph_of(model.dataset) if value else None)
            case "renderer":
                presenter.use_renderer(chosen_renderer(value, model.dataset.n, len(model.panels)))
            case "speed":
                presenter.pacer.speed = value
            case "theme":
                model.update(theme=value)
        return value

    @traitlets.validate("springs")
    def _show_springs(self, proposal: Any) -> bool:
        if proposal.value and not any(map(has_springs, self._model.runs)):
            raise ValueError(
                f"Springs are drawn for the spring methods, such as fdp-mds, on up to {MOST_SPRING_ROWS:,} rows."
            )
        self._model.update(springs=bool(proposal.value))
        return bool(proposal.value)

    @traitlets.validate("show_repulsion")
    def _show_repulsion(self, proposal: Any) -> bool:
        if proposal.value and not any("exaggeration" in run.dials for run in self._model.runs):
            raise ValueError("show_repulsion needs a method that has an exaggeration, such as t-SNE.")
        return bool(proposal.value)

    @traitlets.validate("selection")
    def _select(self, proposal: Any) -> Ints:
        mask = as_mask(self._model.dataset, proposal.value)
        rows = np.flatnonzero(mask)
        rows.flags.writeable = False
        before = self._model.scene.selected
        if mask.any() if before is None else not np.array_equal(mask, before):
            self._model.history.record("the selection", "selection", self._selection_memento)
        self._model.select(mask)
        return rows

    def _selection_memento(self) -> Memento:
        mask = self._model.scene.selected
        return Memento(partial(self.set_trait, "selection", mask), 0 if mask is None else mask.nbytes)

    @traitlets.observe("speed")
    def _show_speed(self, _change: Any) -> None:
        self._presenter.refresh()


def why_unassignable(name: str, runs: list[Run], live: Iterable[str]) -> str:
    """Why a view of these runs, with these live settings, has no trait of this name."""
    if any(name in run.dials for run in runs):
        return f"The panels differ in {name}. To change one, use view.runs[title].set({name}=...)."
    if name in VIEW_SETTINGS or any(name in run.settings for run in runs):
        return f"{name} is fixed when a view is made. Make another, with {name}=..."
    if name in all_settings():
        return f"{name} is no setting of {' or '.join(dict.fromkeys(run.method.label for run in runs))}."
    names = [*ViewTraits.class_trait_names(), *live]
    close = difflib.get_close_matches(name, names, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"These can be assigned: {', '.join(names)}."
    return f"A view has no trait {name!r}. {hint}"


class LiveSetting(traitlets.TraitType):
    """A live setting of the runs as a trait, so that it can be assigned, observed and linked."""

    def __init__(self, settings: SharedSettings, history: UndoHistory, value: Any) -> None:
        super().__init__(value)
        self._settings, self._history, self._following = settings, history, threading.local()

    def validate(self, owner: traitlets.HasTraits | None, value: Any) -> Any:
        # traitlets validates the default too, when it is first read; that must not undo a later change.
        if owner is None or self.name is None or not owner.trait_has_value(self.name):
            return value
        value = self._settings.declarations[self.name].check(self.name, value)
        if not getattr(self._following, "on", False):
            with self._history.together():
                self._settings.set(self.name, value)
        return value

    def follow(self, owner: traitlets.HasTraits, value: Any) -> None:
        """Take a value that was set on the runs directly, without setting it again."""
        if self.get(owner) != value:
            self._following.on = True
            try:
                self.set(owner, value)
            finally:
                self._following.on = False
