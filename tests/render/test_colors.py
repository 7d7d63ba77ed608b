import numpy as np
import pytest

from tugmap.data.columns import Column, infer_column
from tugmap.render.colors import FIRST_CODE, MISSING_CODE, color_by


def colors_of(coloring, theme="light"):
    return coloring.tables[theme][coloring.codes]


def test_the_legend_counts_what_the_points_show():
    coloring = color_by(Column("kind", "category", np.array([2, 0, -1, 2, 2]), ["<b>x</b>", "unused", "c"]))
    assert [(label, count) for _, label, count in coloring.entries] == [
        ("<b>x</b>", 1),
        ("c", 3),
        ("missing", 1),
    ]
    for code, _, count in coloring.entries:
        assert np.count_nonzero(coloring.codes == code) == count


@pytest.mark.parametrize("levels", [1, 8, 9, 200, 300])
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_categories_are_told_apart_and_stand_out_from_the_ground(levels, theme):
    coloring = color_by(Column("", "category", np.arange(levels), [str(level) for level in range(levels)]))
    colors = colors_of(coloring, theme).astype(int)
    assert len(np.unique(colors, axis=0)) >= min(levels, 200)
    luma = colors @ [0.299, 0.587, 0.114] / 255
    assert luma.min() > 0.45 if theme == "dark" else luma.max() < 0.78
    assert np.abs(colors - coloring.tables[theme][MISSING_CODE]).max(axis=1).min() > 10


def test_numbers_follow_viridis():
    matplotlib = pytest.importorskip("matplotlib")
    values = np.linspace(-3, 5, 50)
    expected = matplotlib.colormaps["viridis"](0.97 * (values + 3) / 8, bytes=True)[:, :3]
    assert np.abs(colors_of(color_by(infer_column("", values))).astype(int) - expected).max() < 16


@pytest.mark.parametrize("values", [[0.1, 0.93], [-1e308, 1e308], [1e9, 1e9 + 1], [1e-30, 3e-30], [1990.5, 2024.0]])
def test_ticks_sit_where_their_numbers_are(values):
    ticks = color_by(Column("", "number", np.array(values), [])).ticks
    assert 2 <= len(ticks) == len({text for _, text in ticks}) <= 6
    for share, text in ticks:
        assert share == pytest.approx(
            (float(text.replace(",", "")) / 2 - values[0] / 2) / np.ptp(np.divide(values, 2)), abs=1e-5
        )


def test_constant_and_missing_numbers():
    coloring = color_by(Column("", "number", np.array([2.5, np.nan, 2.5]), []))
    assert coloring.codes[1] == MISSING_CODE
    assert coloring.codes[0] == coloring.codes[2] >= FIRST_CODE
    assert coloring.ticks == [(0.5, "2.5")]
    assert color_by(Column("", "number", np.full(3, np.nan), [])).entries == [(MISSING_CODE, "missing", 3)]


def test_given_colours_are_kept():
    given = color_by(infer_column("", np.array(["#ff0000", "#00f", ""], object)))
    assert colors_of(given)[:2].tolist() == [[255, 0, 0], [0, 0, 255]]
    assert given.codes[2] == MISSING_CODE
    own = color_by(Column("", "category", np.array([1, 0]), ["a", "b"], ["#010203", "#a0b0c0"]))
    assert colors_of(own).tolist() == [[160, 176, 192], [1, 2, 3]]


def test_too_many_colours_are_refused():
    with pytest.raises(ValueError, match="70,000 different values"):
        color_by(Column("", "category", np.arange(70_000), [""] * 70_000))
