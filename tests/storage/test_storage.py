import datetime
import io
import json
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.analysis.export import to_frame
from tugmap.analysis.selection import annotate, remap
from tugmap.methods.registry import METHODS
from tugmap.run import packing, storage

X = np.random.default_rng(0).standard_normal((90, 120))
TABLE = pd.DataFrame(X[:, :3] * [1, 1, 500], columns=["a", "b", "c"], index=[f"r{i}" for i in range(90)]).assign(
    kind=pd.Categorical(["p", None, "<b>"] * 30),
    mixed=[1, "two", None, pd.NA, datetime.date(2020, 1, 1), float("nan")] * 15,
    when=pd.date_range("2020", periods=90),
)
TEXTS = [" ".join(f"w{'abcdefghij'[j]}" for j in np.argsort(row[:10])[:4]) for row in X[:89]] + [""]
CELLS = anndata.AnnData(sparse.csr_matrix(np.abs(X)), obs=TABLE[["kind"]], obsm={"X_pca": X[:, :5]})
INPUTS = {  # the data, its settings, and new rows
    "wide": (X, {}, X[:3] + 0.1),
    "sparse": (sparse.csr_array(X * (X > 1)), {"reduce": None, "metric": "cosine"}, X[:3]),
    "table": (TABLE.assign(a=TABLE.a.mask(TABLE.a > 1)), {}, TABLE[:3].assign(b=np.nan)),
    "polars": (pl.DataFrame({"v": X[:, :4], "key": range(90)}), {"features": "v", "id": "key"}, X[:3, :4]),
    "texts": (TEXTS, {}, ["wa wb", "unknown"]),
    "anndata": (CELLS, {}, CELLS[:3].copy()),
    "distances": (cdist(X, X), {"metric": "precomputed"}, cdist(X[:3] + 0.1, X)),
    "neighbors": (tm.neighbors(X), {}, X[:3]),
    "lists": (kneighbors_graph(X, 8, mode="distance"), {"metric": "precomputed"}, None),
    "networkx": (nx.grid_2d_graph(6, 6), {}, None),
    "layout": (X, {"layout": X[:, :2]}, None),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.tug"


def reopened(run, path):
    run.save(path)
    return tm.load(path)


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def header(**changes):
    return lambda content: json.dumps(json.loads(content) | changes)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_resumes_and_rewinds_bit_for_bit(method, path):
    run = tm.Run(X, method=method).step(45)
    if run.method.iterative:
        run.pin([1, 2], (0.5, 0.5)).step(4).unpin([1]).step(4)
    if run.dials:
        run.set(**{run.dials[0]: (1, 2) if run.dials[0] == "axes" else 0.5}).step(3)
    loaded = reopened(reopened(run, path), path)
    assert (loaded.timeline, loaded.status.iteration, loaded.status.edited) == (
        run.timeline,
        run.iteration,
        run.status.edited,
    )
    assert np.array_equal(loaded.step(25).positions, run.step(25).positions)
    assert (loaded.status.edited, loaded.pinned.tolist()) == (run.status.edited, run.pinned.tolist())
    step = min(47, run.iteration)
    assert np.array_equal(loaded.rewind(step).step(9).positions, run.rewind(step).step(9).positions)


@pytest.mark.parametrize("form", INPUTS)
def test_every_input_keeps_its_fields_and_places_new_rows(form, path):
    data, settings, new = INPUTS[form]
    run = tm.Run(data, **settings).step(15)
    annotate(run, [2, 3], "some")
    loaded = reopened(run, path)
    pd.testing.assert_frame_equal(to_frame(loaded.step(5)), to_frame(run.step(5)), check_exact=True)
    assert loaded.notes == run.notes
    names = run.dataset.metadata.names()[:9]
    for row in range(6):
        assert loaded.dataset.metadata.row(row, names) == run.dataset.metadata.row(row, names)
    if new is not None:
        assert np.array_equal(loaded.place(new), run.place(new))


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(10, 190, 2, name="n"),
        pd.MultiIndex.from_product([["a", "b"], range(45)], names=["x", None]),
        pd.date_range("2020", periods=90, tz="Europe/Paris", name="t"),
        pd.period_range("2020", periods=90, freq="M"),
        pd.interval_range(0, 90),
        pd.CategoricalIndex(["a", "b"] * 45),
        pd.Index(range(90), dtype="Int64"),
    ],
    ids=lambda index: type(index).__name__,
)
def test_an_index_comes_back_as_it_was(index, path):
    loaded = reopened(tm.Run(TABLE.set_axis(index)), path)
    pd.testing.assert_index_equal(loaded.dataset.index, index)


def test_an_unstarted_sub_map(path):
    part = remap(tm.Run(TABLE), range(30, 70))
    loaded = reopened(part, path)
    assert loaded.dataset.parent_rows.tolist() == list(range(30, 70))
    assert np.array_equal(loaded.step(9).positions, part.step(9).positions)


def test_neighbours_and_components_are_not_computed_again(path, monkeypatch):
    run = tm.Run(X).step(3)
    run.save(path)
    monkeypatch.setattr("tugmap.graph.cache.find_neighbors", None)
    monkeypatch.setattr("tugmap.data.space.leading_axes", None)
    assert np.array_equal(tm.load(path).step(3).positions, run.step(3).positions)


def test_an_engine_with_another_row_order_shows_the_same_map(path, monkeypatch):
    run = tm.Run(X).step(30).pin([7]).step(2)
    run.save(path)
    monkeypatch.setattr("tugmap.methods.tsne.local_order", lambda graph: np.arange(90)[::-1])
    loaded = tm.load(path)
    assert np.array_equal(loaded.positions, run.positions)
    assert (loaded.pinned.tolist(), loaded.timeline.earliest) == ([7], 32)
    assert np.array_equal(loaded.step(5).positions[7], run.positions[7])


@pytest.mark.parametrize("change", [header(engine=0), header(method="retired")])
def test_another_engines_file_opens_as_a_finished_map(change, path):
    run = tm.Run(TEXTS).step(30).pin([7])
    run.save(path)
    rewrite(path, "tugmap.json", change)
    with pytest.warns(UserWarning, match="finished map"):
        loaded = tm.load(path)
    assert np.array_equal(loaded.positions, run.positions)
    assert loaded.status.edited


def test_the_version_1_file_opens():
    path = Path(__file__).with_name("version1.tug")
    run = tm.load(path)
    assert np.array_equal(run.positions, np.load(path)["map"])
    assert (run.iteration, run.settings.dof, run.pinned.tolist()) == (18, 0.5, [4])
    assert to_frame(run).annotation.dropna().index.tolist() == ["row0", "row1"]
    assert np.isfinite(run.step(5).place([[0, 0, 50]])).all()


def test_foreign_newer_and_damaged_files(path):
    tm.Run(X).step(3).save(path)
    whole = path.read_bytes()
    flipped = whole[:20_000] + bytes([whole[20_000] ^ 1]) + whole[20_001:]
    for content in [flipped, *(whole[:size] for size in (50, len(whole) // 2, len(whole) - 1))]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="cut short or damaged"):
            tm.load(path)
    other = io.BytesIO()
    np.savez(other, X=X)
    for content in [b"", b"a,b\n1,2\n", other.getvalue()]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a run saved by tugmap"):
            tm.load(path)
    path.write_bytes(whole)
    rewrite(path, "tugmap.json", header(format=storage.FORMAT_VERSION + 1))
    with pytest.raises(ValueError, match="newer tugmap"):
        tm.load(path)


def test_a_file_can_hold_no_pickle_and_name_no_code(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    for member, content, message in [
        ("matrix.npy", pickled.getvalue(), "not a plain array"),
        ("data.json", '{"builtins.print": ["hello"]}', "unknown type"),
    ]:
        tm.Run(X).save(path)
        rewrite(path, member, lambda _, content=content: content)
        with pytest.raises(ValueError, match=message):
            tm.load(path)


def test_a_failed_save_leaves_the_old_file_whole(path):
    run = tm.Run(X).step(3)
    run.save(path)
    before = path.read_bytes()
    run.cache.dataset = replace(run.dataset, notes=[object()])
    with pytest.raises(TypeError, match="cannot be saved"):
        run.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_large_matrix_is_streamed_and_stays_on_disk(path, monkeypatch):
    source = np.lib.format.open_memmap(path.with_name("X.npy"), "w+", np.float32, (400_000, 64))
    source[::1000] = X[0, :64]
    run = tm.Run(source)
    monkeypatch.setattr(packing, "MAPPED_ABOVE", 1 << 20)
    tracemalloc.start()
    loaded = reopened(run, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < source.nbytes / 2
    assert np.array_equal(loaded.dataset.matrix, source)


@pytest.mark.parametrize("locks", {packing.MAPPING_LOCKS_FILE, True})
def test_a_run_with_a_mapped_matrix_resumes_into_its_own_file(locks, path, monkeypatch):
    monkeypatch.setattr(packing, "MAPPED_ABOVE", 0)
    monkeypatch.setattr(packing, "MAPPING_LOCKS_FILE", locks)
    settings = {"steps": 30, "early_steps": 10}
    loaded = reopened(tm.Run(X, **settings).step(5), path)
    assert isinstance(loaded.dataset.matrix, np.memmap)
    finished = tm.embed(loaded, checkpoint=path, checkpoint_seconds=0)
    loaded.save(path)
    assert np.array_equal(finished, tm.embed(X, **settings))
    assert np.array_equal(tm.load(path).positions, finished)
    assert np.array_equal(tm.load(path).dataset.matrix, loaded.dataset.matrix)


@pytest.mark.parametrize(
    ("name", "affinity"),
    [("uniform",) * 2, ("perplexity", "gaussian"), ("umap", "fuzzy"), ("forceatlas2", "uniform"), ("graph", "given")],
)
def test_a_run_of_format_1_replays_with_the_affinities_that_it_had(name, affinity):
    run = tm.load(Path(__file__).with_name(f"version1-{name}.tug"))
    saved = run.positions
    assert (run.settings.affinity, run.settings.duplicates, run.timeline.earliest) == (affinity, "keep", 0)
    np.testing.assert_allclose(run.rewind(10).step(3).positions, saved, atol=0.01 * saved.std())
