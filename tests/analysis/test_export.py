import anndata
import numpy as np
import pandas as pd
import pytest

import tugmap as tm
from tugmap.analysis.export import coloring, to_anndata, to_frame
from tugmap.analysis.selection import annotate, remap


@pytest.fixture
def adata(table):
    return anndata.AnnData(table.iloc[:, :5].to_numpy(), obs=table[["kind"]].astype("category"))


def test_a_frame_waits_and_keeps_the_index(table):
    run = tm.Run(table).start()
    annotate(run, [3], "odd")
    frame = to_frame(run)
    assert list(frame) == ["x", "y", "kind", "annotation", "recall", "trustworthiness"]
    assert frame.index.equals(table.index)
    assert np.array_equal(frame[["x", "y"]], tm.embed(table))
    assert (frame.kind == table.kind).all()
    assert frame.annotation.dropna().to_dict() == {table.index[3]: "odd"}
    assert np.array_equal(to_frame(tm.Run(table)).x, frame.x)


def test_edits_and_parked_rows_are_marked():
    X = np.random.default_rng(0).random((40, 3))
    X[7] = 0
    run = tm.Run(X, metric="cosine").step(5).pin([0], (1, 1))
    frame = to_frame(run, pd.Series(np.arange(40) % 2, name="x"))
    assert frame.edited_by_hand.all()
    assert frame.index[frame.parked].tolist() == frame.index[frame.recall.isna()].tolist() == [7]
    assert frame.x_label.tolist() == ["0", "1"] * 20
    assert frame.attrs["tugmap"]["step"] == 5


def test_cells_are_matched_by_name_and_the_result_can_be_written(adata, tmp_path):
    run = tm.Run(adata, perplexity=20).start()
    annotate(run, [0], "odd")
    to_anndata(run, adata[::-1].copy()).write_h5ad(tmp_path / "cells.h5ad")
    back = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert np.array_equal(back.obsm["X_tsne"], run.positions[::-1])
    assert back.obs.tsne_annotation.iloc[-1] == "odd"
    assert back.uns["tsne"]["params"]["method"] == "tsne"
    with pytest.raises(ValueError, match="lacks cell"):
        to_anndata(run, adata[5:].copy())


@pytest.mark.parametrize("named", [True, False])
def test_a_sub_map_lands_on_its_own_cells(adata, named):
    part = remap(tm.Run(adata if named else adata.X), range(100, 150))
    placed = to_anndata(part, adata).obsm["X_tsne_sub"]
    assert np.array_equal(placed[100:150], part.positions)
    assert np.isnan(placed).any(axis=1).sum() == 250


def test_a_pca_map_leaves_scanpys_components_alone(adata):
    adata.obsm["X_pca"] = adata.X[:, :4]
    to_anndata(tm.Run(adata, method="pca"), adata)
    assert (adata.obsm["X_pca"].shape[1], adata.obsm["X_tugmap_pca"].shape[1]) == (4, 2)


def test_a_map_made_elsewhere_survives_the_default_key():
    cells = anndata.AnnData(np.random.default_rng(0).normal(size=(30, 4)))
    run = tm.Run(cells).step(5)
    to_anndata(run, to_anndata(run, cells, scores=False), scores=False)
    assert list(cells.obsm) == ["X_tsne"]
    cells.obsm["X_tsne"], cells.uns["tsne"] = np.ones((30, 2)), {"params": {}}
    to_anndata(run, cells, scores=False)
    assert (cells.obsm["X_tsne"] == 1).all()
    np.testing.assert_array_equal(cells.obsm["X_tugmap_tsne"], run.positions)


def test_colourings(run):
    for name in ("recall", "trustworthiness"):
        assert coloring(run, name).values.mean() == pytest.approx(tm.score(run)[name], abs=1e-5)
    X = np.random.default_rng(0).random((4000, 2)) * 2
    assert np.median(coloring(tm.Run(X, layout=X), "density").values) == pytest.approx(3, abs=0.05)
