import base64
import gzip
import json
import re
import struct

import numpy as np
import pandas as pd
import pytest

from tugmap.view.export import page
from tugmap.view.export.files import export
from tugmap.view.export.replay import pose


def unpacked(path):
    return gzip.decompress(base64.b64decode(re.search(r'octet-stream">([^<]*)', path.read_text("utf-8"))[1]))


def content_of(path):
    data = unpacked(path)
    (length,) = struct.unpack_from("<I", data)

    def revive(value):
        return data[4 + length + value["$bytes"][0] :][: value["$bytes"][1]] if "$bytes" in value else value

    return json.loads(data[4 : 4 + length], object_hook=revive)


@pytest.fixture
def table(blobs):
    frame = pd.DataFrame(blobs[0], columns=list("abcdefgh"), index=[f"private-id-{row}" for row in range(300)])
    return frame.assign(
        kind=np.array(["ant", "bee", "cat"])[blobs[1]],
        name=[f"shown {row}" for row in range(300)],
        private_column=[f"private note {row}" for row in range(300)],
        weight=np.linspace(0, 1, 300),
    )


def test_a_page_holds_only_what_was_chosen(watch, table, tmp_path):
    view = watch(table, color="kind", steps=20)
    path = export(view, tmp_path / "a.html")
    assert [column["name"] for column in content_of(path)["columns"]] == ["kind"]
    assert b"private" not in unpacked(path)
    assert b"shown 1" not in unpacked(path)

    view.hover = "name"
    view.annotate("mine", [1, 2])
    content = content_of(export(view, path, fields=["weight", "kind"]))
    assert [column["name"] for column in content["columns"]] == ["name", "kind", "annotation", "weight"]
    assert [coloring["label"] for coloring in content["colorings"]] == ["kind", "annotation", "weight", "none"]
    assert b"private" not in unpacked(path)
    with pytest.raises(ValueError, match="wieght"):
        export(view, path, fields=["wieght"])


def test_the_reel_starts_and_ends_with_the_run(watch, blobs, tmp_path):
    view = watch(blobs[0], steps=40, paused=True)
    start = view.run.positions
    view.play()
    reel = content_of(export(view, tmp_path / "a.html"))["reel"]

    def in_map(frame, shares):
        corner, opposite = np.reshape(frame["box"], (2, 2))
        return corner + shares.reshape(-1, 2) * (opposite - corner)

    (end,), (first,) = reel["ends"], reel["scenes"][0]["frames"]
    assert in_map(end, np.frombuffer(end["data"], np.float32)) == pytest.approx(pose(view.run.positions), abs=1e-5)
    low, high = np.frombuffer(first["data"], np.uint8).reshape(2, -1).astype(int)
    assert in_map(first, (low + 256 * high) / 2 / 1024) == pytest.approx(pose(start), abs=0.01)
    assert content_of(export(view, tmp_path / "a.html", animation=False))["reel"]["scenes"] == []


def test_70000_points_with_texts_stay_under_10_mb(watch, tmp_path):
    rng = np.random.default_rng(0)
    texts = rng.integers(97, 123, (70_000, 200), np.uint8).view("S200")[:, 0].astype(str)
    X = rng.normal(size=(70_000, 2))
    view = watch(X, method="umap", init="random", steps=12, color=rng.random(70_000), hover=texts)
    path = export(view, tmp_path / "a.html")
    content = content_of(path)
    assert path.stat().st_size < 10_000_000
    assert len(content["reel"]["scenes"]) >= 4
    assert content["report"]["notes"] == ["texts are cut to 70 characters"]


def test_too_many_points_are_refused(watch, blobs, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_WEBGL_POINTS", 299)
    with pytest.raises(ValueError, match="up to 299 points"):
        export(watch(blobs[0], method="pca"), tmp_path / "a.html")


def test_a_page_says_that_rows_are_parked(watch, blobs, tmp_path):
    view = watch(np.vstack([blobs[0], np.zeros(8)]), metric="cosine", steps=20)
    content = content_of(export(view, tmp_path / "a.html", animation=False))
    assert content["report"]["notes"] == ["1 unplaced row parked under the map"]
