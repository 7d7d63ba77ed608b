"""Each kind of input, and each method, with pin, rewind, place, save, compare and export.

Each works, or is refused with its reason. The inputs take the methods in turn, which meets every such pair.
"""

import itertools
from contextlib import closing

import anndata
import dask.array as da
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import zarr
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

import tugmap as tm
from tugmap.methods.registry import METHODS

N = 60
GROUPS = np.arange(N) % 3
X = np.random.default_rng(0).standard_normal((N, 5)) + 8 * np.eye(5)[GROUPS]
TABLE = pd.DataFrame(X, columns=list("abcde"), index=[f"row {i}" for i in range(N)]).assign(kind=GROUPS.astype(str))
TOPICS = ["shuttle orbit rocket launch moon", "goal puck hockey skate rink", "bread flour yeast oven dough"]
TEXTS = [" ".join(np.random.default_rng(i).choice(TOPICS[group].split(), 9)) for i, group in enumerate(GROUPS)]
PLACES = np.array([[0, 170], [70, 0], [-30, 20]])[GROUPS] + X[:, 3:]
CELLS = anndata.AnnData(sparse.csr_matrix(X), obs=TABLE[["kind"]].astype("category"))
CELLS.obsp["connectivities"] = kneighbors_graph(X, 8)
D = cdist(X, X)


def written(path, write):
    write(path)
    return path


def fasta(path):
    shares = np.array([[6, 1, 1, 2], [1, 6, 2, 1], [1, 1, 4, 4]])[GROUPS] / 10
    letters = ("".join(np.random.default_rng(i).choice(list("ACGT"), 600, p=p)) for i, p in enumerate(shares))
    path.write_text("".join(f">s{i}\n{sequence}\n" for i, sequence in enumerate(letters)))


# Given a folder: the data, its settings, and its first three rows as new rows (None if it has no distances).
INPUTS = {
    "array": lambda _: (X, {}, X[:3]),
    "reduced": lambda _: (np.tile(X, 30), {"reduce": 50}, np.tile(X[:3], 30)),
    "sparse": lambda _: (sparse.csr_array(X * (X > 0)), {"reduce": None}, sparse.csr_array(X * (X > 0))[:3]),
    "manhattan": lambda _: (X, {"metric": "manhattan"}, X[:3]),
    "places": lambda _: (PLACES, {"metric": "haversine"}, PLACES[:3]),
    "a parked row": lambda _: (X * (np.arange(N) != 9)[:, None], {"metric": "cosine"}, X[:3]),
    "pandas": lambda _: (TABLE, {}, TABLE[:3]),
    "polars": lambda _: (pl.from_pandas(TABLE), {}, pl.from_pandas(TABLE[:3])),
    "vectors": lambda _: (pd.DataFrame({"v": list(X)}), {}, pd.DataFrame({"v": list(X[:3])})),
    "CSV": lambda at: (written(at / "a.csv", TABLE.to_csv), {}, written(at / "b.csv", TABLE[:3].to_csv)),
    "Parquet": lambda at: (written(at / "a.parquet", TABLE.to_parquet), {}, TABLE[:3]),
    "FASTA": lambda at: (written(at / "a.fasta", fasta), {}, at / "a.fasta"),
    "texts": lambda _: (TEXTS, {}, TEXTS[:3]),
    "AnnData": lambda _: (CELLS, {}, CELLS[:3]),
    "Dask": lambda _: (da.from_array(X, 25), {}, da.from_array(X[:3])),
    "Zarr": lambda at: (zarr.create_array(at / "a.zarr", data=X), {}, zarr.create_array(at / "b.zarr", data=X[:3])),
    "distances": lambda _: (D, {"metric": "precomputed"}, D[:3]),
    "neighbours with data": lambda _: (tm.neighbors(X), {}, X[:3]),
    "neighbour graph": lambda _: (kneighbors_graph(X, 12, mode="distance"), {"metric": "precomputed"}, None),
    "edges": lambda _: (np.argwhere(kneighbors_graph(X, 8).toarray()), {"metric": "graph"}, None),
    "networkx": lambda _: (nx.disjoint_union(nx.caveman_graph(3, 19), nx.empty_graph(3)), {}, None),
    "AnnData's graph": lambda _: (CELLS, {"use": "connectivities"}, None),
}
# Closed forms can do little, so they come on top of each input's iterative method.
ITERATIVE = [name for name, method in METHODS.items() if method.iterative]
ON_GRAPHS = [name for name in ITERATIVE if METHODS[name].needs == "graph"]
PAIRS = [
    *zip(list(INPUTS)[:-4], itertools.cycle(ITERATIVE)),
    *zip(list(INPUTS)[-4:], itertools.cycle(ON_GRAPHS)),
    *zip(
        ["pandas", "Dask", "texts", "distances", "edges"], ["lle", "isomap", "layout", "pca", "eigenmaps"], strict=True
    ),
]


def check_pin(run):
    if not run.method.iterative:
        with pytest.raises(ValueError, match="no forces"):
            run.pin([0])
        return
    held = run.fork().pin([0, 4], [[1, 2], [3, 4]]).step(3)
    assert_allclose(held.positions[[0, 4]], [[1, 2], [3, 4]], rtol=1e-5)
    assert np.isfinite(held.unpin().step(3).positions).all()


def check_rewind(run):
    end, other = run.iteration, run.fork()
    assert_array_equal(other.rewind(end // 2).step(end - end // 2).positions, run.positions)


def check_place(run, new):
    if new is None or not (run.method.iterative or run.method.name == "pca"):
        with pytest.raises(ValueError, match=r"cannot place|[Nn]ew rows"):
            run.place(X[:3] if new is None else new)
        return None
    placed = run.place(new)[:3]
    assert_array_equal(GROUPS[cdist(placed, run.positions).argmin(axis=1)], GROUPS[:3])
    return placed


def check_save(run, new, folder):
    run.save(folder / "run.tug")
    loaded = tm.load(folder / "run.tug")
    assert_array_equal(check_place(loaded, new), check_place(run, new))
    assert_array_equal(loaded.step(3).positions, run.fork().step(3).positions)


def check_compare_and_export(run, data, settings, folder, clip):
    with closing(tm.compare(data, {"own": run, "given": run.positions}, color=GROUPS, show=False, **settings)) as view:
        scores = view.wait().scores
        assert scores["own"] == pytest.approx(scores["given"], nan_ok=True)
        assert len(Image.open(view.export(folder / "map.png", dpi=50)).getcolors(1 << 16)) > 3
        assert view.export(folder / "map.html").stat().st_size > 10_000
        if not run.method.iterative:
            with pytest.raises(ValueError, match="nothing to film"):
                view.export(folder / "map.gif")
        elif clip:
            assert Image.open(view.export(folder / "map.gif", seconds=1, fps=3, size=200)).n_frames > 1


@pytest.mark.parametrize(("form", "method"), PAIRS)
def test_every_feature_works_or_says_why_not(form, method, tmp_path):
    data, settings, new = INPUTS[form](tmp_path)
    chosen = {"layout": X[:, :2]} if method == "layout" else {"method": method}
    run = tm.Run(data, **settings, **chosen, **({"steps": 60} if method in ITERATIVE else {})).start().wait()
    check_pin(run)
    check_rewind(run)
    if form in ("Dask", "Zarr"):
        check_place(run, new)
        with pytest.raises(ValueError, match="cannot be saved"):
            run.save(tmp_path / "run.tug")
    else:
        check_save(run, new, tmp_path)
    check_compare_and_export(run, data, settings, tmp_path, clip=(form, method) in PAIRS[: len(ITERATIVE)])
