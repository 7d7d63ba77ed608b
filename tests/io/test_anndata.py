import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.neighbors import kneighbors_graph

from tugmap.io.load import open_data
from tugmap.space.matrices import dense


@pytest.fixture
def cells(rng):
    counts = rng.poisson(2, (30, 8)).astype(np.float32)
    obs = pd.DataFrame({"type": pd.Categorical(["T", "B"] * 15, ["T", "B"])}, index=[f"cell{i}" for i in range(30)])
    adata = AnnData(sparse.csr_matrix(counts), obs, pd.DataFrame(index=[f"G{i}" for i in range(8)]))
    adata.raw = adata
    adata = adata[:, :6].copy()
    adata.layers["counts"] = counts[:, :6]
    adata.X = counts[:, :6] - 2
    adata.obsm["X_pca"], adata.obsm["X_umap"] = rng.normal(size=(30, 4)), rng.normal(size=(30, 2))
    adata.varm["PCs"] = rng.normal(size=(6, 4))
    adata.obsp["distances"] = kneighbors_graph(adata.obsm["X_pca"], 5, mode="distance")
    adata.obsp["connectivities"] = kneighbors_graph(adata.obsm["X_pca"], 5)
    adata.uns["type_colors"] = ["#FF000080", "navy"]
    return adata


def test_the_matrix_is_chosen_and_named(cells):
    assert open_data(cells).notes[0] == "used X_pca (4 PCs)"
    assert_array_equal(open_data(cells).matrix, cells.obsm["X_pca"])
    assert_array_equal(open_data(cells, use="counts", scale=False).matrix, cells.layers["counts"])
    assert_array_equal(open_data(cells, features=["G3", "G1"]).matrix, cells.X[:, [3, 1]])
    assert open_data(cells, use="raw").matrix.shape == (30, 8)
    assert open_data(cells, use="distances").given.k == 5
    assert open_data(cells, use="connectivities").kind == "graph"
    del cells.obsm["X_pca"]
    assert open_data(cells).notes[0] == "used X (6 genes)"
    with pytest.raises(ValueError, match="Did you mean 'counts'"):
        open_data(cells, use="count")
    with pytest.raises(ValueError, match="does not apply to an AnnData"):
        open_data(cells, scale=True)


def test_fields_and_maps_in_memory_and_from_a_file(cells, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    for given in (cells, cells[:], tmp_path / "cells.h5ad", read_h5ad(tmp_path / "cells.h5ad", backed="r")):
        dataset = open_data(given)
        assert dataset.index.equals(cells.obs_names)
        assert dataset.metadata.resolve("type").levels == ["T", "B"]
        assert dataset.metadata.resolve("type").colors == ["#ff0000", "#000080"]
        assert dataset.metadata.resolve("G7").kind == "number"
        assert_array_equal(dataset.metadata.resolve("G0").values, cells.layers["counts"][:, 0])
        assert dataset.metadata.row(1) == {"id": "cell1", "type": "B"}
        assert_array_equal(dataset.layout("X_umap"), cells.obsm["X_umap"])
    with pytest.raises(ValueError, match="Choose from: X_pca, X_umap"):
        dataset.layout("X_tsne")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_raw_counts_are_freed_of_sequencing_depth(form, rng):
    counts = rng.poisson(rng.uniform(1, 9, (20, 1)), (20, 8))
    cells = AnnData(form(counts), var=pd.DataFrame(index=list("abcdefgh")))
    expected = np.log1p(np.median(counts.sum(axis=1)) * counts / counts.sum(axis=1, keepdims=True))
    dataset = open_data(cells, features=["c", "a"])
    assert "raw counts" in dataset.notes[0]
    np.testing.assert_allclose(dense(dataset.matrix), expected[:, [2, 0]], rtol=1e-6)
    np.testing.assert_allclose(dense(dataset.encode(cells[3:5, ::-1])), expected[3:5, [2, 0]], rtol=1e-6)
    assert_array_equal(dense(cells.X), counts)
    cells.X = expected
    assert_array_equal(open_data(cells).matrix, expected)
    with pytest.raises(ValueError, match="holds fractions"):
        dataset.encode(cells)


@pytest.mark.filterwarnings("ignore:Variable names")
def test_genes_of_one_name_are_told_apart(rng):
    cells = AnnData(rng.normal(size=(5, 3)), var=pd.DataFrame(index=["a", "b", "a"]))
    dataset = open_data(cells, features=["a", "a (2)"])
    assert_array_equal(dataset.matrix, cells.X[:, [0, 2]])
    assert_array_equal(dataset.metadata.resolve("a (2)").values, cells.X[:, 2])


def test_new_cells_are_matched_by_gene(cells):
    dataset = open_data(cells, use="X")
    assert_array_equal(dataset.encode(cells[:3, ::-1]), cells.X[:3])
    with pytest.raises(ValueError, match="lacks 1 gene: G5"):
        dataset.encode(cells[:3, :5])


def test_new_cells_with_a_pca_of_their_own_are_refused(cells):
    dataset, new = open_data(cells), cells[:3].copy()
    assert_array_equal(dataset.encode(new), cells.obsm["X_pca"][:3])
    new.varm["PCs"] = -new.varm["PCs"]
    with pytest.raises(ValueError, match="another PCA"):
        dataset.encode(new)
