import numpy as np

from tugmap.data.columns import Column
from tugmap.render.anchors import AnchorTracker, with_secondary_anchors


def named(labels, positions):
    field = Column("", "category", labels.astype(np.int32), list("abcd"))
    anchors = with_secondary_anchors(field, positions, AnchorTracker(field).find(positions))
    return [anchor.row for anchor in anchors if anchor.clustered]


def test_each_island_of_a_split_class_is_named_and_a_mixed_class_is_not():
    rng = np.random.default_rng(0)
    island = np.arange(3000) % 6
    positions = (rng.normal(size=(3000, 2)) + 20 * np.column_stack(np.divmod(island, 3))).astype(np.float32)
    assert sorted(island[named(island % 2, positions)]) == list(range(6))
    for n in (60, 300, 3000):
        assert named(rng.integers(2, size=n), rng.random((n, 2), np.float32)) == []
