import gzip
import json
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn.datasets

import tugmap as tm

GENERATORS = ["circle", "chain", "branching", "open_box", "two_boxes"]
GENERATORS += ["hierarchical", "ten_clusters", "dumbbells", "two_clusters"]


def class_means(example):
    return np.array([example.X[example.labels == label].mean(axis=0) for label in np.unique(example.labels)])


@pytest.mark.parametrize("name", GENERATORS)
def test_generators_give_the_size_asked_for_and_follow_their_seed(name):
    generate = getattr(tm.datasets, name)
    example = generate(311)
    X, labels = example
    assert {len(X), len(labels), *map(len, example.columns.values())} == {311}
    np.testing.assert_array_equal(X, generate(311).X)
    assert not np.array_equal(X, generate(311, seed=1).X)
    for bad in (0, 300.5):
        with pytest.raises(ValueError, match="n must be a whole number"):
            generate(bad)


def test_hierarchical_is_the_published_recipe():
    random, parts = np.random.RandomState(42), []
    for i, size in enumerate([2000] * 5 + [1000] * 5 + [100] * 5):
        parts.append(random.randn(size, 50))
        parts[-1][:, i] += 4 if i < 5 else 10
        parts[-1][:, 20 + i // 5] += 20
    X, labels = tm.datasets.hierarchical()
    np.testing.assert_array_equal(X, np.vstack(parts))
    scores = tm.score(X, tm.pca(X), labels, only=["recall", "class_recall", "cpd"])
    assert list(scores.values()) == pytest.approx([0.00, 1.00, 0.85], abs=0.03)  # the paper's row for PCA
    assert np.bincount(tm.datasets.hierarchical(1550).labels).tolist() == [200] * 5 + [100] * 5 + [10] * 5


def test_the_circle_is_in_order():
    X, angle = tm.datasets.circle()
    np.testing.assert_allclose(X, np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]), atol=0.006)


def test_cluster_means():
    np.testing.assert_allclose(class_means(tm.datasets.chain())[:, 0], 6 * np.arange(20), atol=0.15)
    np.testing.assert_allclose(class_means(tm.datasets.ten_clusters()), 4 * np.eye(10), atol=0.4)
    np.testing.assert_allclose(class_means(tm.datasets.two_clusters()), 5 * np.eye(2, 10), atol=0.4)
    bells = tm.datasets.dumbbells()
    halves = class_means(SimpleNamespace(X=bells.X, labels=2 * bells.labels + bells.columns["half"]))
    np.testing.assert_allclose(halves[::2] - halves[1::2], 4 * np.eye(10, 20, 10), atol=0.8)


def test_branches_are_joined_and_time_runs_along_them():
    example = tm.datasets.branching(length=1000)
    np.testing.assert_allclose(example.X.sum(axis=1) / 1000, example.columns["time"], atol=0.04)
    assert np.flatnonzero(class_means(example)[5] > 100).tolist() == [0, 2, 5]


def test_boxes_lack_one_face_each_and_face_different_ways():
    example = tm.datasets.two_boxes()
    upright, tipped = (example.X[example.columns["box"] == box] - [2 * box, 0, 0] for box in (0, 1))
    np.testing.assert_array_equal(upright, tm.datasets.open_box().X)
    for box, opening in ((upright, 2), (tipped, 1)):
        assert ((box == 0) | (box == 1)).any(axis=1).all()
        assert (box == 0).any(axis=0).all()
        assert np.flatnonzero(~(box == 1).any(axis=0)).tolist() == [opening]
    assert 0.4 < tm.metrics.recall(upright, tm.pca(upright)) < 0.6


def test_digits_are_scikit_learns_without_importing_it():
    for ours, theirs in zip(tm.datasets.digits(), sklearn.datasets.load_digits(return_X_y=True), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    code = "import sys, tugmap; tugmap.datasets.digits(); sys.exit('sklearn' in sys.modules or 'pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_cities_are_spread_over_the_continents():
    cities = tm.datasets.cities()
    counts = Counter(cities.labels)
    assert (len(counts), counts.total(), min(counts.values()), max(counts.values())) == (6, 300, 30, 70)
    names, found = list(cities.columns["name"]), tm.neighbors(cities.X, k=1, **cities.settings)
    assert names[found.indices[names.index("London"), 0]] in {"Paris", "Amsterdam"}
    assert "São Paulo" in names
    assert "CC BY 4.0" in repr(cities)


def test_rrna_rows_match_their_lineage():
    genes = tm.datasets.rrna(k=3)
    assert genes.X.shape == (1367, 64)
    assert set(genes.labels) == {"Archaea", "Bacteria", "Eukaryota"}
    assert (genes.X.index[0], genes.columns["species"][0]) == ("AY222042", "Ferroplasma acidiphilum")
    assert genes.columns["kingdom"][0] is None
    assert np.mean(genes.labels[tm.neighbors(genes.X, k=1).indices[:, 0]] == genes.labels) > 0.97


def test_pbmc():
    cells, labels = tm.datasets.pbmc68k_reduced()
    assert cells.shape == (700, 765)
    assert tm.metrics.accuracy(cells, cells.obsm["X_umap"], labels) > 0.7


def test_large_sets_from_a_folder(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"no mnist\.npz"):
        tm.datasets.mnist(tmp_path)
    np.savez(tmp_path / "mnist.npz", X=np.full((2, 784), 255, np.uint8), y=np.array([3, 7], np.uint8))
    with gzip.open(tmp_path / "texts.jsonl.gz", "wt", encoding="utf-8") as file:
        file.writelines(json.dumps({"label": label, "text": text}) + "\n" for label, text in ("aé", "bc"))
    assert tm.datasets.mnist(tmp_path).labels.tolist() == [3, 7]
    monkeypatch.setenv("TUGMAP_DATA", str(tmp_path))
    posts = tm.datasets.newsgroups()
    assert posts.X[posts.settings["text"]].tolist() == ["é", "c"]
    assert posts.labels.tolist() == ["a", "b"]


def test_large_sets_through_the_fetchers(monkeypatch):
    monkeypatch.delenv("TUGMAP_DATA", raising=False)
    digits = np.full((2, 784), 255), np.array(["3", "7"], object)
    posts = SimpleNamespace(data=["one", "two"], target=np.array([1, 0]), target_names=["a", "b"])
    monkeypatch.setattr(sklearn.datasets, "fetch_openml", lambda *_, **__: digits)
    monkeypatch.setattr(sklearn.datasets, "fetch_20newsgroups", lambda **_: posts)
    X, labels = tm.datasets.mnist()
    assert (X.dtype, X.max(), labels.tolist()) == (np.uint8, 255, [3, 7])
    assert tm.datasets.newsgroups().labels.tolist() == ["b", "a"]


def test_an_example_is_data_with_its_settings_and_labels():
    cities = tm.datasets.cities()
    np.testing.assert_array_equal(tm.pca(cities), tm.pca(cities.X, metric="haversine"))
    assert tm.score(cities, cities.X, "label", only=["accuracy"])["accuracy"] > 0.9
    row = tm.Run(cities).dataset.metadata.row(0)
    assert (row["label"], row["name"]) == (cities.labels[0], cities.columns["name"][0])
