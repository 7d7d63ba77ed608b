import base64
import gzip
import json
import re
import struct

import numpy as np
import pandas as pd
import pytest

from tugmap.export import html
from tugmap.export.replay import normalized


def parts_of(path):
    found = re.findall(r'id="(\w+)" type="application/octet-stream">([^<]*)', path.read_text("utf-8"))
    return {name: gzip.decompress(base64.b64decode(text)) for name, text in found}


def unpacked(path):
    return b"".join(parts_of(path).values())


def content_of(path):
    def read(data):
        (length,) = struct.unpack_from("<I", data)

        def revive(value):
            return data[4 + length + value["$bytes"][0] :][: value["$bytes"][1]] if "$bytes" in value else value

        return json.loads(data[4 : 4 + length], object_hook=revive)

    parts = {name: read(data) for name, data in parts_of(path).items()}
    return parts.pop("content") | parts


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
    path = view.export(tmp_path / "a.html")
    assert [column["name"] for column in content_of(path)["columns"]] == ["kind"]
    assert b"private" not in unpacked(path)
    assert b"shown 1" not in unpacked(path)

    view.hover = "name"
    view.annotate("mine", [1, 2])
    content = content_of(view.export(path, fields=["weight", "kind"]))
    assert [column["name"] for column in content["columns"]] == ["name", "kind", "annotation", "weight"]
    assert [coloring["label"] for coloring in content["colorings"]] == ["kind", "annotation", "weight", "none"]
    assert b"private" not in unpacked(path)
    with pytest.raises(ValueError, match="wieght"):
        view.export(path, fields=["wieght"])


def test_the_animation_starts_and_ends_with_the_run(watch, blobs, tmp_path):
    view = watch(blobs[0], steps=40, paused=True)
    start = view.run.positions
    view.play()
    content = content_of(view.export(tmp_path / "a.html"))

    def in_map(frame, shares):
        corner, opposite = np.reshape(frame["box"], (2, 2))
        return corner + shares.reshape(-1, 2) * (opposite - corner)

    (end,), (first,) = content["finalFrames"], content["keyframes"][0]["frames"]
    assert in_map(end, np.frombuffer(end["data"], np.float32)) == pytest.approx(
        normalized(view.run.positions), abs=1e-5
    )
    low, high = np.frombuffer(first["data"], np.uint8).reshape(2, -1).astype(int)
    assert in_map(first, (low + 256 * high) / 2 / 1024) == pytest.approx(normalized(start), abs=0.01)
    assert content_of(view.export(tmp_path / "a.html", animation=False))["keyframes"] == []


@pytest.mark.slow
def test_70000_restless_points_stay_under_10_mb(watch, tmp_path):
    rng = np.random.default_rng(0)
    view = watch(rng.normal(size=(70_000, 2)), method="umap", init="random", steps=8, color=rng.random(70_000))
    path = view.export(tmp_path / "a.html")
    assert path.stat().st_size < 10_000_000
    assert len(content_of(path)["keyframes"]) >= 4


def test_texts_are_whole_unless_they_are_far_too_large(watch, blobs, tmp_path, monkeypatch):
    texts = np.random.default_rng(0).integers(97, 123, (300, 3000), np.uint8).view("S3000")[:, 0].astype(str)
    view = watch(blobs[0], hover=texts, steps=20)
    content = content_of(view.export(tmp_path / "a.html"))
    assert (content["columns"][0]["texts"], content["report"]["notes"]) == (texts.tolist(), [])

    monkeypatch.setattr(html, "_BUDGET", 150_000)
    content = content_of(view.export(tmp_path / "a.html"))
    assert content["report"]["notes"] == ["texts are cut to 1,000 characters"]
    assert content["columns"][0]["texts"][0] == texts[0][:999] + "…"
    assert len(content["keyframes"]) >= 4


def test_too_many_points_are_refused(watch, blobs, tmp_path, monkeypatch):
    monkeypatch.setattr(html, "MOST_WEBGL_POINTS", 299)
    with pytest.raises(ValueError, match="up to 299 points"):
        watch(blobs[0], method="pca").export(tmp_path / "a.html")


def test_a_page_says_that_rows_are_parked(watch, blobs, tmp_path):
    view = watch(np.vstack([blobs[0], np.zeros(8)]), metric="cosine", steps=20)
    content = content_of(view.export(tmp_path / "a.html", animation=False))
    assert content["report"]["notes"] == ["1 unplaced row parked under the map"]
