import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tugmap as tm
from tugmap.analysis.explain import explain
from tugmap.analysis.find import find
from tugmap.analysis.islands import islands
from tugmap.io.load import open_data


@pytest.mark.parametrize("form", [list, np.ndarray.tolist, lambda vectors: [list(row) for row in vectors]])
def test_vectors_survive_to_csv_and_a_missing_one_is_parked(form, rng, tmp_path):
    vectors = rng.normal(size=(9, 30))
    frame = pd.DataFrame({"stars": rng.integers(1, 6, 9), "embedding": [None, *form(vectors[1:])]})
    frame.to_csv(tmp_path / "t.csv")
    for given in (frame, frame["embedding"], tmp_path / "t.csv"):
        dataset = open_data(given)
        assert dataset.parked.tolist() == [0]
        assert_allclose(dataset.matrix[1:], vectors[1:], atol=1e-7)


def test_unclear_vectors_are_named(rng, tmp_path):
    frame = pd.DataFrame({"stars": [1, 5], "a": list(rng.normal(size=(2, 1536)))})
    frame.to_csv(tmp_path / "t.csv")
    for given, message in [
        (tmp_path / "t.csv", r"saved with '\.\.\.'"),
        (frame.assign(b=frame.a), "Several columns hold vectors: a, b"),
        (frame.assign(a=[[1.0, 2, 3], [1.0, 2]]), "Row 1 of 'a' is not a vector of 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            open_data(given)


@pytest.mark.parametrize(
    ("name", "head", "width"), [("w.txt", "4 3\n", 3), ("w.vec", "4 3\n", 3), ("g.txt", "", 3), ("g.txt", "", 50)]
)
def test_word_vectors(name, head, width, rng, tmp_path):
    words, vectors = ["the", '"', "nan", "1"], rng.normal(size=(4, width)).round(4)
    rows = (f"{word} {' '.join(map(str, row))} \n" for word, row in zip(words, vectors, strict=True))
    (tmp_path / name).write_text(head + "".join(rows))
    dataset = open_data(tmp_path / name)
    assert (list(dataset.index), dataset.metric) == (words, "cosine")
    assert_array_equal(dataset.matrix, vectors.astype(np.float32))


def test_vectors_are_mapped_and_their_texts_searched_named_and_explained(rng, tmp_path):
    topic = np.arange(120) % 2
    vectors = rng.normal(size=(120, 8)) + 20 * topic[:, None]
    texts = [f"a study of {('comets', 'enzymes')[each]}" for each in topic]
    frame = pd.DataFrame({"embedding": list(vectors), "abstract": texts, "year": 2000 + topic})
    run = tm.Run(frame, features="embedding", text="abstract").start().wait()
    assert_array_equal(run.positions, tm.embed(vectors))
    run.save(tmp_path / "map.tug")
    for each in (run, tm.load(tmp_path / "map.tug"), tm.Run(vectors, text=texts).start().wait()):
        assert sorted(islands(each).names) == ["comets", "enzymes"]
        assert sorted(find(each, "enzymes").rows) == np.flatnonzero(topic).tolist()
        assert set(explain(each, topic == 1).against_rest.feature[:2]) == {"comets", "enzymes"}
    assert run.place(frame[:3]).shape == (3, 2)
