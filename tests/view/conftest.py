import numpy as np
import pytest
from ipywidgets import Widget

import tugmap as tm


class Browser:
    """Stands where a browser would: it records what a view sends, and sends it commands."""

    def __init__(self, view, until):
        self.view, self.messages, self._until = view, [], until
        view.comm.send = lambda data, buffers=None: self.messages.append((data, buffers or []))

    def say(self, kind, **fields):
        self.view._handle_custom_msg({"type": kind, **fields}, [])

    def ask(self, kind, **fields):
        """Put a question, and wait for its answer."""
        before = len(self.received("answer"))
        self.say(kind, id="question", **fields)
        self._until(lambda: len(self.received("answer")) > before)
        return self.received("answer")[before][0]["info"]

    def latest(self, name):
        return self.state(name).get("value")

    def received(self, kind):
        return [
            (data["content"], buffers) for data, buffers in self.messages if data.get("content", {}).get("type") == kind
        ]

    def moving_frames(self):
        updates = self.received("update")
        return [
            frame | {"data": data}
            for update, buffers in updates
            for frame, data in zip(update["frames"], buffers, strict=True)
        ]

    def state(self, name):
        """A synced trait, once the view has sent all there is."""
        self.view.wait()
        return self.view.get_state(name)[name]

    def positions(self, panel=0):
        return self.decode(self.state(f"_frame_{panel}"))

    @staticmethod
    def decode(frame):
        shares = np.frombuffer(frame["data"], frame["format"]).reshape(-1, 2) / (
            65535 if frame["format"] == "uint16" else 1
        )
        corner, opposite = np.reshape(frame["box"], (2, 2))
        return corner + shares * (opposite - corner)


@pytest.fixture(autouse=True)
def send_without_kernel(monkeypatch):
    """ipywidgets 7 sends nothing unless its comm has a kernel, so hand messages straight to a Browser's `send`."""

    def send(widget, data, buffers=None):
        if (comm := widget.comm) is not None and "send" in vars(comm):
            comm.send(data, buffers)

    monkeypatch.setattr(Widget, "_send", send)


@pytest.fixture
def opened(closing, until):
    """`opened(tm.watch(...))` gives the view's Browser."""
    return lambda view: Browser(closing(view), until)


@pytest.fixture
def watch(opened):
    return lambda *arguments, **keywords: opened(tm.watch(*arguments, **keywords))


@pytest.fixture
def compare(opened):
    return lambda *arguments, **keywords: opened(tm.compare(*arguments, **keywords))
