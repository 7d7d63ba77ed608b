import numpy as np
import pandas as pd
import pytest

import tugmap as tm
from tugmap.analysis.find import find
from tugmap.analysis.selection import annotate


def test_find_agrees_with_a_plain_scan():
    rng = np.random.default_rng(0)
    words = ["Straße", "<b>x</b>", "a.b", "aab", "宇宙船", "Orbit", "orbital"]
    notes = [" ".join([*rng.choice(words, 2), str(i)]) for i in range(5000)]
    frame = pd.DataFrame({"x": rng.random(5000), "note": notes, "kind": rng.choice(["red", "blue", None], 5000)})
    run = tm.Run(frame.set_axis([f"id{i}" for i in range(5000)]))
    lines = [f"id{i} {note} {kind or ''}".casefold() for i, (note, kind) in enumerate(frame.values[:, 1:])]
    for query in ["STRASSE", "<b>", "a.b", "ab", "宇宙", "orbit red", "id499", "4999", "nothing", "none"]:
        expected = [i for i, line in enumerate(lines) if all(word in line for word in query.casefold().split())]
        assert sorted(find(run, query).rows) == expected
    assert find(run, "  ").count == find(run, "orbit", within="kind").count == 0
    assert "<b>x" not in find(run, "<b>x")._repr_html_()


def test_find_puts_exact_matches_first_and_sees_annotations(run, table):
    found = find(run, "cell2")
    assert (table.index[found.rows[0]], found.exact, found.count) == ("cell2", 1, 111)
    annotate(run, [5, 7], "Odd ones")
    assert find(run, "odd").rows.tolist() == [5, 7]
    with pytest.raises(ValueError, match="no ids"):
        find(tm.Run(np.eye(3)), "x")


def test_find_reads_ids_of_any_type_and_a_column_called_id(table):
    assert find(tm.Run(table.assign(key=np.arange(300) + 7000), id="key"), "7012").rows.tolist() == [12]
    assert find(tm.Run(table.reset_index(names="id")), table.index[4]).rows[0] == 4
