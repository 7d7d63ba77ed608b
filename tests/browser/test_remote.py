"""A kernel far away, and hosts whose outputs are not JupyterLab's."""

import asyncio
import threading
import time
from contextlib import contextmanager, suppress
from importlib.resources import files
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from .conftest import PRELUDE
from .lab import Lab
from .test_live import see_motion

BYTES_A_SECOND, ONE_WAY_SECONDS = 10e6 / 8, 0.05


@contextmanager
def throttling_proxy(port):
    """A loopback port that leads to `port`. Once `line.slow` is set, it notes the most bytes that were ever queued."""
    line = SimpleNamespace(slow=False, queued=0, most_queued=0, port=None)

    async def carry(reader, writer):
        loop, free = asyncio.get_running_loop(), 0.0
        chunks = asyncio.Queue()

        async def deliver():
            while (chunk := await chunks.get())[1]:
                await asyncio.sleep(chunk[0] - loop.time())
                line.queued -= len(chunk[1])
                writer.write(chunk[1])
            writer.close()

        delivery = asyncio.create_task(deliver())
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                line.queued += len(data)
                if line.slow:
                    free = max(free, loop.time()) + len(data) / BYTES_A_SECOND
                    line.most_queued = max(line.most_queued, line.queued)
                chunks.put_nowait((free + ONE_WAY_SECONDS, data))
        chunks.put_nowait((0, b""))
        await delivery

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    async def serve():
        server = await asyncio.start_server(connect, "127.0.0.1", 0)
        line.port = server.sockets[0].getsockname()[1]
        await asyncio.to_thread(done.wait)
        server.close()

    done, thread = threading.Event(), threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        while line.port is None:
            time.sleep(0.01)
        yield line
    finally:
        done.set()
        thread.join()


def test_frames_do_not_pile_up_ahead_of_a_dial_at_10_mbit_and_100_ms(lab):
    port = urlsplit(lab._url).port
    with throttling_proxy(port) as line:
        far = Lab(lab.folder, lab._url.replace(f":{port}/", f":{line.port}/"), lab._browser)
        far._numbers = lab._numbers
        notebook = far.new_notebook()
        notebook.run(PRELUDE)
        view = notebook.show("view = tm.watch(np.random.default_rng(0).normal(size=(30_000, 3)), steps=FOREVER)")
        see_motion(view)
        line.slow = True
        notebook.start(notebook.add("while view.exaggeration != 4: time.sleep(0.05)"))
        view.root.scroll_into_view_if_needed()
        see_motion(view, times=20)
        view.root.locator('[data-dial="exaggeration"]').get_by_text("UMAP").click()
        notebook.wait_for("view.exaggeration == 4")
        assert 120_000 <= line.most_queued < BYTES_A_SECOND  # a frame, and a second's worth
        notebook.close()


@pytest.mark.parametrize("output", ["output_container", "display_data"])
def test_a_live_view_hides_its_picture_in_outputs_marked_as_by_vs_code_or_colab(lab, output):
    def cell(first):
        parts = first, "picture", '<div class="tugmap-saved">note</div>', "printed"
        return "<section>" + "".join(f'<div class="{output}"><div>{part}</div></div>' for part in parts) + "</section>"

    page = lab._browser.new_page()
    page.set_content(cell('<div class="tugmap-widget">live</div>') + cell("dead"))
    page.add_style_tag(content=(files("tugmap.view") / "static" / "view.css").read_text(encoding="utf-8"))
    expect(page.locator(f".{output}:visible")).to_have_text(["live", "printed", "dead", "picture", "note", "printed"])
    page.close()
