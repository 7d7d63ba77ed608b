import math
import re
import tracemalloc

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

import tugmap as tm
from tugmap.export import replay, video
from tugmap.export.replay import Replay, dial_path, normalized
from tugmap.model.dials import dials_of
from tugmap.model.panels import Panel
from tugmap.model.view_model import ViewModel
from tugmap.render.matplotlib_canvas import MatplotlibCanvas

SHORT = {"seconds": 2, "fps": 10, "size": 400}


@pytest.fixture
def captions(monkeypatch):
    """Each drawn frame's captions."""
    seen, draw, write = [], video.Video._draw, video.Video._caption_image
    monkeypatch.setattr(video.Video, "_draw", lambda *given: seen.append([]) or draw(*given))
    monkeypatch.setattr(video.Video, "_caption_image", lambda *given: seen[-1].append(given[1]) or write(*given))
    return seen


def frames_of(path):
    if path.suffix == ".gif":
        frames = [(np.asarray(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(Image.open(path))]
        return np.array([frame for frame, _ in frames]), sum(duration for _, duration in frames) / 1000
    about, *frames = imageio_ffmpeg.read_frames(str(path))
    return np.array([np.frombuffer(f, np.uint8).reshape(*about["size"][::-1], 3) for f in frames]), about["duration"]


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_clip_shows_the_run_and_leaves_it_alone(watch, blobs, tmp_path, captions, suffix):
    view = watch(blobs[0], color=np.array(["#d02020", "#20a020", "#2020d0"])[blobs[1]], init="random", wait=True)
    before = view.run.status, view.run.timeline, view.run.positions
    frames, seconds = frames_of(view.export(tmp_path / f"a{suffix}", **SHORT | {"size": (401, 300)}))
    assert frames.shape == (20, 300, 400, 3)
    assert seconds == pytest.approx(2, abs=0.05)
    assert (view.run.status, view.run.timeline) == before[:2]
    assert np.array_equal(view.run.positions, before[2])

    def spread_of_red(frame):
        return np.argwhere(frame[..., 0].astype(int) - frame[..., 1] > 70).std(axis=0).max()

    assert spread_of_red(frames[-1]) < 0.6 * spread_of_red(frames[0])
    assert np.abs(frames[-1].astype(int) - (0x20, 0x20, 0xD0)).max(axis=2).min() < 25
    assert captions[0] == ["step 0 · early exaggeration 12 · init random"]
    assert captions[-2][0].endswith("· refining · exaggeration 1 · init random")
    scores = f"recall {tm.metrics.recall(view.run):.2f} · CPD {tm.metrics.cpd(view.run):.2f}"
    assert captions[-1][0].startswith(f"step {view.run.iteration} · {scores}")


def test_a_clip_replays_changes_and_marks_an_edit(watch, blobs, tmp_path, captions, monkeypatch):
    written, write = [], MatplotlibCanvas.write
    monkeypatch.setattr(
        MatplotlibCanvas, "write", lambda *given, **style: written.append(given[3]) or write(*given, **style)
    )
    view = watch(np.vstack([blobs[0], np.zeros(8)]), metric="cosine", paused=True, early_steps=10)
    view.run.step(30).set(dof=math.inf).step(30).pin([0], (3, 3))
    view.export(tmp_path / "a.mp4", **SHORT | {"size": 500})
    steps = [int(re.match(r"step (\d+)", caption)[1]) for (caption,) in captions]
    assert steps == sorted(steps)
    assert (steps[0], steps[-1]) == (0, 60)
    assert ["dof ∞" in caption for (caption,) in captions] == [step > 30 for step in steps]
    assert {"edited by hand", "1 unplaced row parked under the map"} <= set(written)


def test_a_sweep_turns_the_dial_of_a_copy(compare, blobs, tmp_path, captions):
    view = compare(blobs[0], ["pca", "tsne"], wait=True)
    status = view.runs["t-SNE"].status
    view.export(tmp_path / "a.mp4", sweep={"exaggeration": (30, 1)}, **SHORT)
    values = [float(re.search(r"exaggeration ([\d.]+)", caption)[1]) for _, caption in captions]
    assert values == sorted(values, reverse=True)
    assert (values[0], values[-1]) == (30, 1)
    assert len(set(values)) > 10
    assert view.runs["t-SNE"].status == status
    assert view.runs["t-SNE"].settings.exaggeration == 1


def test_a_dial_moves_on_its_own_scale(blobs):
    dials = dials_of(tm.Run(blobs[0])) | dials_of(tm.Run(blobs[0], method="umap"))
    assert dial_path(dials["exaggeration"], [16, 1, 4], 5) == pytest.approx([16, 4, 1, 2, 4])
    assert dial_path(dials["tether"], [0, 1], 3) == [0, 0.5, 1]
    assert dial_path(dials["dof"], [math.inf, 0.5], 3) == [math.inf, 1, 0.5]
    assert dial_path(dials["negative_samples"], [1, 10], 3) == [1, 3, 10]


@pytest.mark.parametrize("method", ["tsne", "umap", "forceatlas2", "pacmap", "fdp-mds"])
def test_a_replay_runs_from_the_start_to_the_very_map(blobs, method):
    run = tm.Run(blobs[0], method=method, steps=60)
    start = run.step(0).snapshot()
    run.step(60).pin([5], run.positions[6])
    frames = [panel.geometry for (panel,) in Replay(ViewModel([Panel("", run.fork())])).frames(12)]
    if start.placed is None:
        assert np.array_equal(frames[0].positions, normalized(start.positions))
    else:
        assert np.array_equal(np.isfinite(frames[0].positions[:, 0]), start.placed)
    last, (left, bottom, right, top) = frames[-1].positions, frames[-1].box
    assert np.array_equal(last, normalized(run.positions))
    assert ((last > (left, bottom)) & (last < (right, top))).all()


def test_frames_change_more_evenly_than_steps_and_the_camera_is_steady(blobs):
    run = tm.Run(blobs[0])
    by_steps = [normalized(run.step(10 * (index > 0)).positions) for index in range(41)]
    frames = [panel.geometry for (panel,) in Replay(ViewModel([Panel("", run)])).frames(41)]

    def greatest_move(maps):
        return np.linalg.norm(np.diff(maps, axis=0), axis=2).mean(axis=1).max()

    assert greatest_move([frame.positions for frame in frames]) < 0.6 * greatest_move(by_steps)
    boxes = np.array([frame.box for frame in frames])
    assert np.abs(np.diff(boxes, n=2, axis=0)).max() < 0.02 * frames[-1].box.width


def test_parked_rows_wait_for_the_last_frame(blobs):
    run = tm.Run(np.vstack([blobs[0], np.zeros((5, 8))]), metric="cosine").step(20)
    frames = [panel.geometry.positions for (panel,) in Replay(ViewModel([Panel("", run)])).frames(6)]
    assert [np.isnan(positions[:, 0]).sum() for positions in frames] == [5, 5, 5, 5, 5, 0]


def test_maps_that_are_too_large_to_keep_are_made_again(blobs, monkeypatch):
    run = tm.Run(blobs[0]).step(30)
    kept = [panel.geometry.positions for (panel,) in Replay(ViewModel([Panel("", run)])).frames(20)]
    monkeypatch.setattr(replay, "_KEPT_BYTES", 10 * 4 * len(blobs[0]))
    again = [panel.geometry.positions for (panel,) in Replay(ViewModel([Panel("", run)])).frames(20)]
    np.testing.assert_allclose(kept, again, rtol=1e-3, atol=1e-3)
    assert not np.array_equal(kept, again)


def test_memory_does_not_grow_with_the_length(watch, blobs, tmp_path):
    view = watch(blobs[0], steps=20, wait=True)
    peaks = []
    for seconds in (1, 1, 3):
        tracemalloc.start()
        view.export(tmp_path / "a.mp4", **SHORT | {"seconds": seconds})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 5 * 400 * 400 * 3


def test_a_failure_of_ffmpeg_is_reported(watch, blobs, tmp_path, monkeypatch):
    monkeypatch.setattr(video, "_H264", ["-c:v", "no_such_codec"])
    with pytest.raises(RuntimeError, match="no_such_codec"):
        watch(blobs[0], steps=20).export(tmp_path / "a.mp4", **SHORT)
    assert not list(tmp_path.iterdir())
