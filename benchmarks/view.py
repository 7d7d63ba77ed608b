"""What the view costs, and how soon it answers: python benchmarks/view.py DATA

Streaming and dragging are measured on a real kernel, with a client that confirms each frame at once. The rest is
timed inside the page, in JupyterLab and Chromium.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from jupyter_client.manager import start_new_kernel

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "browser"))
from lab import open_lab

REPEATS = 3

MNIST = """
import time, numpy as np, tugmap as tm
data = np.load({path!r})
X, y = tm.pca(data["X"][:{rows}], 50), data["y"][:{rows}]
tm.watch(X[:20_000], color=y[:20_000], wait=True)
"""

CLOUD = """
import numpy as np, pandas as pd, tugmap as tm
random = np.random.default_rng(0)
y = random.integers(10, size={rows})
Y = (4 * np.column_stack([np.cos(0.628 * y), np.sin(0.628 * y)]) + random.normal(size=({rows}, 2))).astype(np.float32)
ids = {{"id": np.char.add("cell", np.arange({rows}).astype(str))}} if {with_ids} else None
view = tm.watch(Y, layout=Y, color=y, hover=ids, renderer="datashader", height=600, wait=True)
"""

# Every raster passes through createImageBitmap on its way to the screen.
COUNT_RASTERS = """
window.rasters = [];
const decode = createImageBitmap;
window.createImageBitmap = async (blob) => {
  const image = await decode(blob);
  rasters.push(blob.size);
  return image;
};
"""

TIME_ANSWERS = """async (root) => {
  const map = root.querySelector(".tm-map"), box = map.getBoundingClientRect();
  const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const text = (selector) => () => root.querySelector(selector).textContent;
  const point = (type, x, y, more) => map.dispatchEvent(new PointerEvent(type, {
    clientX: box.x + box.width / 2 + x, clientY: box.y + box.height / 2 + y, pointerId: 1, ...more }));
  async function timed(act, read) {
    const before = read(), began = performance.now();
    act();
    while (read() === before && performance.now() - began < 20000) await rest(1);
    return performance.now() - began;
  }
  const times = { hover: [], "lasso, to the count": [], "lasso, to the picture": [], search: [] };
  for (let i = 0; i < 8; i++) {
    times.hover.push(await timed(() => point("pointermove", 130, 9 * i), text(".tm-tooltip")));
    await rest(i ? 200 : 1500);
  }
  for (let i = 0; i < 8; i++) {
    point("pointerdown", 0, 0, { shiftKey: true });
    for (let angle = 0.7 * i; angle < 0.7 * i + 0.6; angle += 0.006) {
      point("pointermove", 250 * Math.cos(angle), 250 * Math.sin(angle), { buttons: 1 });
    }
    const drawn = timed(() => {}, () => rasters.length);
    times["lasso, to the count"].push(await timed(() => point("pointerup", 0, 0), text(".tm-selection")));
    times["lasso, to the picture"].push(await drawn);
    await rest(300);
  }
  root.querySelector('[aria-label="Search"]').click();
  const input = root.querySelector('[aria-label="Find"]');
  for (let i = 1; i <= 8; i++) {
    input.value = `cell${i}23`;
    times.search.push(await timed(() => input.dispatchEvent(new Event("input")), text(".tm-side-panel-content")));
    await rest(500);
  }
  return times;
}"""

ROAM = """async (root, seconds) => {
  const map = root.querySelector(".tm-map"), box = map.getBoundingClientRect();
  const first = rasters.length, began = performance.now();
  for (let now = 0; now < 1000 * seconds; now = performance.now() - began) {
    const [x, y] = [box.x + box.width * (0.5 + 0.2 * Math.sin(now / 300)), box.y + box.height / 2];
    const at = (type, dx, more) => new PointerEvent(type, { clientX: x + dx, clientY: y, pointerId: 1, ...more });
    const [dx, deltaY] = [4 * Math.sign(Math.cos(now / 400)), -2 * Math.sin(now / 450)];
    map.dispatchEvent(new WheelEvent("wheel", { clientX: x, clientY: y, ctrlKey: true, deltaY }));
    const pan = [at("pointerdown", 0), at("pointermove", dx, { buttons: 1 }), at("pointerup", dx)];
    for (const event of pan) map.dispatchEvent(event);
    await new Promise(requestAnimationFrame);
  }
  return rasters.slice(first);
}"""


class Client:
    """A browser that draws in no time."""

    def __init__(self) -> None:
        self._manager, self._client = start_new_kernel()
        self._comm = ""

    def run(self, code: str) -> str:
        printed: list[str] = []
        reply = self._client.execute_interactive(
            code, output_hook=lambda message: printed.append(message["content"].get("text", "")), allow_stdin=False
        )
        if reply["content"]["status"] != "ok":
            raise RuntimeError(reply["content"])
        return "".join(printed)

    def watch(self, code: str) -> int:
        """Run a cell that opens a view, follow it until its saved picture comes, and count its moving frames."""
        self._client.execute(code, allow_stdin=True)
        frames = 0
        for message in self._messages():
            if message["msg_type"] == "update_display_data":
                return frames
            frames += bool(_content(message).get("frames"))
        raise AssertionError

    def drag(self, row: int, place: list[float], before: np.ndarray) -> float:
        """The seconds from a drag to the first frame in which another point has moved by a tenth of a pixel."""
        self.say(type="grab", id="grab", panel=0, row=row, selection=False)
        next(message for message in self._messages() if _content(message).get("id") == "grab")
        began = time.perf_counter()
        self.say(type="drag", id="drag", to=place)
        for message in self._messages():
            for frame, data in zip(_content(message).get("frames", []), message["buffers"], strict=False):
                arrived, (low, high) = time.perf_counter(), np.reshape(frame["box"], (2, 2))
                moved = np.abs(low + np.frombuffer(data, np.uint16).reshape(-1, 2) / 0xFFFF * (high - low) - before)
                if np.delete(moved, row, axis=0).max() > (high - low).max() / 7000:
                    self.say(type="drop", to=None, pin=False)
                    return arrived - began
        raise AssertionError

    def say(self, **content: Any) -> None:
        data = {"comm_id": self._comm, "data": {"method": "custom", "content": content}}
        self._client.shell_channel.send(self._client.session.msg("comm_msg", data))

    def close(self) -> None:
        self._manager.shutdown_kernel(now=True)

    def _messages(self) -> Iterator[dict[str, Any]]:
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            if message["msg_type"] == "comm_open" and "_setup" in message["content"]["data"]["state"]:
                self._comm = message["content"]["comm_id"]
                self.say(type="hello", viewer="benchmark")
            if _content(message).get("confirm"):
                self.say(type="drawn", serial=_content(message)["report"]["serial"])
            yield message


def _content(message: dict[str, Any]) -> dict[str, Any]:
    return message["content"].get("data", {}).get("content", {})


def report(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def streaming(folder: Path, rows: int) -> None:
    client = Client()
    try:
        client.run(MNIST.format(path=str(folder.resolve() / "mnist.npz"), rows=rows))
        alone, watched, frames = [], [], []
        for _ in range(REPEATS):
            alone.append(
                float(client.run("t = time.process_time(); tm.Run(X).start().wait(); print(time.process_time() - t)"))
            )
            frames.append(client.watch("t = time.process_time(); view = tm.watch(X, color=y)"))
            watched.append(float(client.run("print(time.process_time() - t)")))
        added = median(watched) / median(alone) - 1
        seconds = f"{median(watched):.2f} s against {median(alone):.2f} s, {median(frames)} frames"
        report(f"CPU added by watching {rows:,} points", f"{added:.0%} ({seconds})")

        delays = []
        with tempfile.TemporaryDirectory() as name:
            path = Path(name, "positions.npy")
            for row in range(6):
                client.run(f"view.speed = 1e9; view.wait(); view.speed = 1; np.save({str(path)!r}, view.run.positions)")
                client.say(type="drawn", serial=10**9)
                time.sleep(0.6)  # just after a cell, frames are paced as for a busy kernel
                before = np.load(path)
                delays.append(1000 * client.drag(row, (0.5 * before[row]).tolist(), before))
        report(f"Drag to the first reacting frame, {rows:,} points", summary(delays))
    finally:
        client.close()


def summary(milliseconds: list[float]) -> str:
    first, *later = milliseconds
    return f"median {median(later):.0f} ms, worst {max(later):.0f} ms; the first time {first:.0f} ms"


def in_the_browser(answering: int, roaming: int) -> None:
    with tempfile.TemporaryDirectory() as name, open_lab(Path(name)) as lab:
        notebook = lab.new_notebook(before_load=COUNT_RASTERS)
        view = notebook.show(CLOUD.format(rows=answering, with_ids=True))
        view.settled()
        for what, times in view.root.evaluate(TIME_ANSWERS).items():
            report(f"{what.capitalize()}, {answering:,} points", summary(times))
        notebook.run("view.close()")
        notebook.clear()

        view, seconds = notebook.show(CLOUD.format(rows=roaming, with_ids=False)), 6
        view.settled()
        sizes = view.root.evaluate(ROAM, seconds)
        figure = f"{len(sizes) / seconds:.1f} fresh frames a second, {median(sizes) / 1000:,.0f} kB a frame"
        report(f"Panning and zooming {roaming:,} points in 10 colours", figure)
        notebook.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds mnist.npz")
    parser.add_argument("--shrink", type=int, default=1, help="divide every size by this, to try the script")
    options = parser.parse_args()
    print("| Measure | Result |\n|---|---|")
    streaming(options.folder, 70_000 // options.shrink)
    in_the_browser(1_000_000 // options.shrink, 5_000_000 // options.shrink)


if __name__ == "__main__":
    main()
