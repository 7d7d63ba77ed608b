import numpy as np
import pytest

import tugmap as tm
from tugmap.analysis.explain import explain
from tugmap.analysis.islands import islands
from tugmap.analysis.neighbors import neighbors


def test_explain_also_compares_with_the_nearest_island(run, table):
    answer = explain(run, table.kind == "b")
    assert answer.nearest == "a"
    best = answer.against_nearest.iloc[0]
    a, b = (table.marker[table.kind == kind] for kind in "ab")
    assert best.feature == "marker"
    assert best.effect == pytest.approx((b.mean() - a.mean()) / np.sqrt((a.var() + b.var()) / 2))
    assert (best.inside, best.outside) == pytest.approx((b.mean(), a.mean()))
    assert explain(run, table.kind == "c").against_rest.feature[0] == "shared"
    assert run.dataset.metadata.resolve(best.feature).kind == "number"


def test_texts_are_named_and_explained_by_their_words(posts):
    run = tm.Run(posts).start().wait()
    found = islands(run)
    assert found.codes[-1] == -1
    assert set(found.names[found.codes[0]].split(", ")) <= set(" ".join(posts[:60]).split())
    effects = explain(run, range(60)).against_rest
    assert set(effects.feature[effects.effect > 0]) == set(" ".join(posts[:60]).split())
    assert "no neighbours" in neighbors(run, 120).summary()[1]
    with pytest.raises(ValueError, match="no defined distances"):
        explain(run, [120])
