import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData, read_h5ad
from anndata.experimental import read_lazy
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmwrite
from sklearn.neighbors import kneighbors_graph
from xopen import xopen

import tugmap as tm
from tugmap.data.subset import subset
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
    assert "raw counts" in dataset.notes[1]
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


def test_the_matrix_is_the_one_that_scanpy_found_neighbours_in(cells, rng):
    cells.obsm["X_pca_harmony"] = rng.normal(size=(30, 4))
    cells.uns["neighbors"] = {"params": {"use_rep": "X_pca_harmony"}}
    assert_array_equal(open_data(cells).matrix, cells.obsm["X_pca_harmony"])
    cells.uns["neighbors"]["params"]["n_pcs"] = 3
    assert_array_equal(open_data(cells).encode(cells[:2]), cells.obsm["X_pca_harmony"][:2, :3])


def test_the_guess_about_counts_is_said_and_can_be_settled(rng):
    def normalised(X, **settings):
        dataset = open_data(AnnData(X), **settings)
        assert settings or any("counts=" in note for note in dataset.notes)
        return not np.array_equal(dataset.matrix, X)

    counts, copies = rng.poisson(2, (30, 8)).astype(float), rng.integers(1, 5, (30, 8)).astype(float)
    counts[0, 0] = 1.5
    assert [normalised(counts), normalised(counts, counts=False)] == [True, False]
    assert [normalised(copies), normalised(copies, counts=True)] == [False, True]
    with pytest.raises(ValueError, match="holds raw counts"):
        open_data(AnnData(np.log1p(counts))).encode(AnnData(counts))


def test_genes_colours_and_maps_as_scanpy_has_them(cells, rng):
    cells.var["highly_variable"], cells.var["symbol"] = [True, False, True] * 2, list("abcdef")
    cells.var_names = [*cells.var_names[:5], "added"]
    cells.obsm["X_diffmap"], cells.uns["type_colors"] = rng.normal(size=(30, 5)), ["tab:red", "C0"]
    assert open_data(cells, use="X").feature_names == ["G0", "G2", "G3", "added"]
    for features in (cells.var.symbol < "c", [True, True] + [False] * 4, ["a", "b"]):
        assert_array_equal(open_data(cells, features=features).matrix, cells.X[:, :2])
    assert open_data(cells, features="highly_variable", exclude=["a"]).feature_names == ["G2", "G3", "added"]
    dataset = open_data(cells)
    for metadata in (dataset.metadata, subset(dataset, np.arange(30)).metadata):
        assert_array_equal(metadata.resolve("added").values, cells.X[:, 5])
        assert_array_equal(metadata.resolve("b").values, cells.layers["counts"][:, 1])
    assert dataset.metadata.resolve("type").colors == ["#d62728", "#1f77b4"]
    assert_array_equal(dataset.layout("X_diffmap"), cells.obsm["X_diffmap"][:, 1:3])
    part = subset(dataset, np.array([4, 1]))
    for levels in ("xyz", "pqr"):
        cells.obs["leiden"] = pd.Categorical(list(levels) * 10)
        assert [dataset.metadata.resolve("leiden").text(2), part.metadata.resolve("leiden").text(0)] == [
            levels[2],
            levels[1],
        ]


@pytest.mark.filterwarnings("ignore:.*zarr")
@pytest.mark.parametrize("form", ["h5ad", "backed", "zarr", "dask", "lazy"])
def test_genes_are_read_only_when_they_are_needed(form, rng, tmp_path):
    X = sparse.csr_matrix(rng.random((500, 2000), np.float32))
    cells = AnnData(X, obsm={"X_pca": rng.normal(size=(500, 3))}, layers={"other": X} if form != "backed" else None)
    cells.uns["neighbors"] = {"params": {"n_pcs": 2}}
    given = tmp_path / f"cells.{'zarr' if form == 'zarr' else 'h5ad'}"
    (cells.write_zarr if form == "zarr" else cells.write_h5ad)(given)
    if form == "backed":
        given = read_h5ad(given, backed="r")
    elif form == "lazy":
        given = read_lazy(given)
    elif form == "dask":
        given = AnnData(pytest.importorskip("dask.array").from_array(X, chunks=(100, -1)), obsm=cells.obsm)
    tm.Run(given, method="pca")  # imports take memory too
    tracemalloc.start()
    run = tm.Run(given, method="pca")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.data.nbytes / 2
    run.save(tmp_path / "map.tug")
    for dataset in (run.dataset, tm.load(tmp_path / "map.tug").dataset):
        assert_array_equal(dataset.metadata.resolve("7").values, X[:, 7].toarray().ravel())
    assert_array_equal(dense(open_data(given, use="X").matrix), X.toarray())


@pytest.mark.parametrize(("prefix", "genes", "end"), [("", "features", ".gz"), ("GSM1_", "genes", "")])
def test_a_10x_folder(prefix, genes, end, rng, tmp_path):
    counts = rng.poisson(2, (9, 5))
    with xopen(tmp_path / f"{prefix}matrix.mtx{end}", "wb") as file:
        mmwrite(text := io.BytesIO(), sparse.coo_array(counts.T))
        file.write(text.getvalue())
    features = {"id": [f"ENSG{i}" for i in range(5)], "symbol": ["A", "NA", "A", "B", "CD3"]}
    features["type"] = ["Gene Expression"] * 4 + ["Antibody Capture"]
    pd.DataFrame(features).to_csv(tmp_path / f"{prefix}{genes}.tsv{end}", sep="\t", header=False, index=False)
    pd.Series([f"AAC-{i}" for i in range(9)]).to_csv(tmp_path / f"{prefix}barcodes.tsv{end}", header=False, index=False)
    dataset = open_data(tmp_path)
    assert (dataset.feature_names, dataset.index[8]) == (["A", "NA", "A (2)", "B"], "AAC-8")
    assert_array_equal(dense(dataset.matrix), dense(open_data(AnnData(counts[:, :4])).matrix))
    assert_array_equal(dataset.metadata.resolve("ENSG3").values, counts[:, 3])
    assert dataset.notes[0] == "left out 1 feature of Antibody Capture"
