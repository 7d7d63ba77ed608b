"""What a view needs to know of the IPython kernel that it lives in. Outside one, nothing here does anything."""

import math
import time
from collections.abc import Callable
from typing import Any

from IPython import get_ipython
from IPython.display import DisplayHandle, display

# The kernel is as good as busy between the queued cells of Run All.
_GAP_SECONDS = 0.5


class Notebook:
    """Follows the running of cells, from the one that made the view onwards."""

    def __init__(self) -> None:
        shell = get_ipython()
        self._shell = shell if hasattr(shell, "kernel") else None
        request = self._request()
        self._cell = request.get("metadata", {}).get("cellId")
        self.in_cell = request.get("header", {}).get("msg_type") == "execute_request"
        self._rerun = False
        self._hooks: dict[str, Callable[[Any], None]] = {}
        self._stills: list[DisplayHandle] = []
        self.idle_since = -math.inf if self._shell is None else time.monotonic()
        # Batch runners such as nbconvert accept no input; nobody is watching them.
        self.attended = bool(request) and request.get("content", {}).get("allow_stdin", True)

    @property
    def present(self) -> bool:
        """Whether there is a kernel to show things in."""
        return self._shell is not None

    @property
    def busy(self) -> bool:
        """Whether a cell is running, in which case the browser's messages wait unread."""
        return self.in_cell or time.monotonic() - self.idle_since < _GAP_SECONDS

    @property
    def request_id(self) -> str | None:
        """Names the cell execution, or the widget event, that the kernel is handling."""
        return self._request().get("header", {}).get("msg_id")

    @property
    def wants_stills(self) -> bool:
        """Whether the view has an output that can hold its picture."""
        return bool(self._stills)

    def follow(self, on_rerun: Callable[[], None], after_cell: Callable[[bool], None]) -> None:
        """Call `on_rerun` when the view's cell starts again, and `after_cell(has it been rerun?)` after every cell."""
        if self._shell is None:
            return

        def before(info: Any) -> None:
            self.in_cell = True
            if self._cell is not None and info.cell_id == self._cell and not self._rerun:
                self._rerun = True
                self._stills.clear()
                on_rerun()

        def after(_: Any) -> None:
            self.in_cell, self.idle_since = False, time.monotonic()
            after_cell(self._rerun)

        self._hooks = {"pre_run_cell": before, "post_run_cell": after}
        for event, hook in self._hooks.items():
            self._shell.events.register(event, hook)

    def unfollow(self) -> None:
        """Stop following cells."""
        while self._shell is not None and self._hooks:
            self._shell.events.unregister(*self._hooks.popitem())

    def names(self, value: object) -> bool:
        """Whether one of the user's variables holds `value`."""
        variables = {} if self._shell is None else self._shell.user_ns
        return any(held is value and not name.startswith("_") for name, held in variables.items())

    def show(self, bundle: dict[str, Any], metadata: dict[str, Any]) -> None:
        """Display a widget, and after it an empty output for its picture.

        The picture needs an output of its own: a trusted notebook without a kernel prefers the dead widget to it.
        """
        display(bundle, metadata=metadata, raw=True)
        if self._shell is not None:
            self._stills.append(display({}, raw=True, display_id=True))

    def show_still(self, png: bytes, description: str) -> None:
        """Put a picture into the outputs that `show` left for it."""
        for handle in list(self._stills):
            handle.update({"image/png": png, "text/plain": description}, raw=True)

    def _request(self) -> dict[str, Any]:
        return {} if self._shell is None else self._shell.get_parent() or {}
