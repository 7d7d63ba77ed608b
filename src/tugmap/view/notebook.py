"""A view's life in a notebook: its outputs, its messages, and the cells that run around it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import anywidget
import traitlets

from tugmap.model.panels import Message
from tugmap.model.view_model import ViewModel
from tugmap.view.hosts import Host
from tugmap.view.inbox import Inbox
from tugmap.view.presenter import Presenter
from tugmap.view.streaming import Comm


class NotebookWidget(anywidget.AnyWidget):
    """Part of View."""

    _model: ViewModel
    _host: Host
    _presenter: Presenter
    _shown_during: str | None = None

    _waiting = traitlets.Dict().tag(sync=True)
    _picture = traitlets.Dict().tag(sync=True)

    def _connect(self, handle: Callable[[Message], None], show: bool) -> None:
        self._inbox = Inbox(self._host, self.model_id, handle, self._presenter.fail)
        self.on_msg(lambda _view, message, _buffers: self._inbox.receive(message))
        self._host.follow(self._before_cell, self._on_rerun, self._after_cell)
        self._show_waiting()
        self._presenter.begin()
        if show and self._host.present:
            self._ipython_display_()
            self._shown_during = self._host.request_id

    def _disconnect(self) -> None:
        self._presenter.close()
        self._inbox.close()
        self._host.unfollow()

    def _show_under(self, parent: "NotebookWidget") -> None:
        self._host.in_cell = parent._host.in_cell  # a thread sees the last cell's request, though it is over
        self._show_waiting()
        self._presenter.flow.expect()
        self._presenter.show_under(parent._presenter)

    def _ipython_display_(self) -> None:
        shown_during, self._shown_during = self._shown_during, None
        if shown_during is not None and shown_during == self._host.request_id:
            return  # the view has just shown itself, and is now its cell's value as well
        if self.comm is None or (bundle := self._repr_mimebundle_()) is None:
            raise RuntimeError("This view was closed. tm.watch(view.run) opens its map again.")
        if self._host.show(self, *bundle):
            self._presenter.preview.send_to(self._save_picture)
        self._presenter.flow.expect()
        self._presenter.refresh()

    def _send(self, msg: Message, buffers: Any = None) -> None:
        self._host.deliver(partial(super()._send, msg, buffers))  # ipywidgets sends all through here

    def _save_picture(self, png: bytes, description: str) -> None:
        bundle = self._host.show_preview(png, description)
        if self._host.interactive:  # for a page that was reloaded, which the line above no longer reaches
            Comm(self).store("_picture", {"value": bundle})

    def _show_waiting(self) -> None:
        if self._waiting.get("value") != self._host.waiting:
            Comm(self).store("_waiting", {"value": self._host.waiting})

    def _before_cell(self) -> None:
        self._inbox.cell_started()
        self._show_waiting()

    def _on_rerun(self) -> None:
        self._presenter.preview.send_to(None)
        self._presenter.leave()

    def _after_cell(self, rerun: bool) -> None:
        self._inbox.cell_ended()
        self._show_waiting()
        if rerun and not self._host.has_variable_for(self) and not self._presenter.flow.connected:
            self.close()  # ipywidgets would otherwise keep the view, and its data, for ever
        elif not self._host.interactive and not self._model.running:
            self._presenter.wait()  # a batch runner may save the notebook as soon as this cell ends
        elif not self._model.running:
            self._presenter.refresh()  # the cell may have annotated the data behind the view's back
