import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from tugmap.io.load import open_data
from tugmap.io.text import STOP_WORDS, word_counts, word_pattern


@pytest.fixture
def posts(rng):
    topics = np.arange(150) % 3
    texts = [" ".join(["the", *(f"{'abc'[topic]}word{i}" for i in rng.integers(60, size=25))]) for topic in topics]
    texts[4], texts[7], texts[9] = "", None, "the 123 unheard"
    return pd.DataFrame({"topic": topics, "body": texts})


def test_weights_equal_scikit_learn(posts):
    reference = TfidfVectorizer(sublinear_tf=True, stop_words=list(STOP_WORDS), min_df=2)
    expected = reference.fit_transform(posts["body"].fillna(""))
    dataset = open_data(posts, text="body")
    assert dataset.feature_names == list(reference.get_feature_names_out())
    assert_allclose(dataset.matrix.toarray(), expected.toarray(), atol=1e-6)
    assert_allclose(
        dataset.metadata.resolve("aword1").values,
        expected[:, reference.vocabulary_["aword1"]].toarray()[:, 0],
        atol=1e-6,
    )
    for texts in (list(posts["body"]), posts["body"], pl.from_pandas(posts["body"]), posts["body"].to_numpy()):
        assert_array_equal(open_data(texts).matrix.toarray(), dataset.matrix.toarray())


def test_empty_texts_are_reported_and_are_nobodys_neighbours(posts, distances_of):
    dataset = open_data(posts, text="body")
    assert dataset.metric == "cosine"
    assert dataset.notes[-1] == "3 rows with no known word parked at the map's edge: 4, 7, 9"
    topics = posts["topic"].to_numpy()[dataset.usable]
    assert (topics[distances_of(dataset).argsort(axis=1)[:, :10]] == topics[:, None]).all()


def test_new_texts_use_the_fitted_vocabulary(posts, space_of):
    dataset = pickle.loads(pickle.dumps(open_data(posts, text="body")))
    space = space_of(dataset)
    for new in (posts[2:3], [posts["body"][2] + " novel"], posts["body"][2], posts[2:40]):
        assert_allclose(
            space.project(dataset.encode(new)).points[[0]].toarray(), space.points[[2]].toarray(), atol=1e-6
        )
    assert space.project(dataset.encode(["novel", "aword1"])).rows.tolist() == [1]
    with pytest.raises(ValueError, match="made from texts"):
        dataset.encode(np.ones((2, 180)))


def test_several_columns_and_other_scripts():
    frame = pd.DataFrame({"title": ["Größe", "地图"], "body": ["नमस्ते", None]})
    assert set(open_data(frame, text=["title", "body"]).feature_names) == {"größe", "地", "图", "नमस्ते"}


def test_words_are_counted_as_the_pattern_alone_would(rng):
    signs = list("aAbé1_ .'-\n—’地图ßİ\u0301\u00a0")
    texts = ["".join(rng.choice(signs, 60)) for _ in range(50)]
    reference = CountVectorizer(token_pattern=word_pattern()).fit(texts)
    counts, words = word_counts(texts)
    assert sorted(words) == list(reference.get_feature_names_out())
    assert_array_equal(counts.toarray()[:, np.argsort(words)], reference.transform(texts).toarray())


def test_texts_without_words_are_refused():
    with pytest.raises(ValueError, match="No words to compare"):
        open_data(["", "the 12"])


def test_words_stay_whole_in_any_script():
    words = {"น้ำ", "ข้าว", "မြန်မာ", "ខ្មែរ", "שָׁלוֹם", "كِتَاب", "می‌خواهم", "བོད"}
    assert set(open_data([" ".join(words), "น้ำ!"]).feature_names) == words
