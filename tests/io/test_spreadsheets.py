"""Every row and measurement of a file comes back, whatever things are called; or a message says what is unclear."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tugmap.io.load import encode_rows, open_data

NAMES = [
    *("myeloid", "NO2", "ID2", "foreign_aid", "sales_to_date", "shots_on_target", "cost_rank", "Total", "mean"),
    *("students per class", "refractive index", "weight (kg)", "Größe", "温度", "p-value", "% cover", "# of legs"),
    *("2019", "0.5", "NA", "x", "key", "date", "income, net", 'width 5"', "group", "No"),
]
LABELS = [
    *("Average", "Total", "Mean", "Sum", "SD", "Max", "Count", "NA", "None", "Nan", "Total Wine & More", "São Paulo"),
    *("Washington, D.C.", 'the "big" one', "#1", "3M", "a;b", "O'Hare", "TRUE", "-", "Grand Total Ltd", "北京"),
]


@pytest.fixture
def opened(tmp_path):
    def opened(content, name="table.csv", **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_data(tmp_path / name, **{"scale": False, **settings})

    return opened


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def invented_table(rng):
    n, d = rng.integers(12, 40), rng.integers(2, 7)
    kinds = [
        lambda: rng.normal(rng.choice([0, 50]), 10 ** rng.uniform(-1, 2), n).round(rng.choice([1, 2, 6])),
        lambda: rng.integers(200, 3000, n),
        lambda: rng.lognormal(8, 1, n).round(2),
    ]
    columns = {str(name): kinds[rng.integers(3)]() for name in rng.choice(NAMES, d, replace=False)}
    return pd.DataFrame(columns, index=pd.Index(rng.choice(LABELS, n), name="site"))


def saved_somehow(frame, rng, folder):
    """Save a table in one of the ways that spreadsheets, R and pandas do. Returns the path and the ways chosen."""
    separator = str(rng.choice([",", ";", "\t"]))
    ways = ("no header", "no labels", "R", "pandas", "comma", "title", "total", "mean", "note", "gap", "xlsx", "quoted")
    ways = {way for way in ways if rng.random() < 0.2}
    labelled = "no labels" not in ways
    rows = [[label, *values] for label, *values in frame.itertuples()]
    if labelled and "total" in ways:
        rows.append(["Totals", *frame.sum().round(6)])
    if labelled and "mean" in ways:
        rows += [["Mean value", *frame.mean().round(4)], ["Std", *frame.std().round(4)]]
    if "comma" in ways and separator != "," and "xlsx" not in ways:
        rows = [[row[0], *(str(value).replace(".", ",") for value in row[1:])] for row in rows]
    header = ["" if "pandas" in ways else "site", *frame.columns]
    if not labelled:
        header, rows = header[1:], [row[1:] for row in rows]
    elif "R" in ways and "xlsx" not in ways:
        header = header[1:]
    if "gap" in ways:
        rows.insert(5, [])
    rows = rows if "no header" in ways else [header, *rows]
    rows = [["Field survey"], [], *rows] if "title" in ways else rows
    rows = [*rows, [], ["Source: our own"]] if "note" in ways else rows
    if "xlsx" in ways:
        pd.DataFrame(rows).to_excel(folder / "t.xlsx", header=False, index=False)
        return folder / "t.xlsx", ways
    text = io.StringIO()
    quoting = csv.QUOTE_NONNUMERIC if "quoted" in ways else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])).writerows(rows)
    (folder / "t.csv").write_bytes(text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    return folder / "t.csv", ways


@pytest.mark.parametrize("seed", range(60))
def test_any_ordinary_form_gives_every_row_and_measurement(seed, tmp_path):
    rng = np.random.default_rng(seed)
    frame = invented_table(rng)
    path, ways = saved_somehow(frame, rng, tmp_path)
    try:
        dataset = open_data(path, scale=False)
    except ValueError as error:
        if "Pass header=True or header=False" not in str(error):
            raise
        dataset = open_data(path, scale=False, header="no header" not in ways)
    assert_allclose(dataset.matrix, frame, rtol=1e-12, err_msg=str(ways))
    if "no header" not in ways:
        # "# " at the start of a file is how NumPy marks a header.
        assert [name.removeprefix("# ") for name in dataset.feature_names] == [
            name.removeprefix("# ") for name in frame
        ]


@pytest.mark.parametrize("last", [["Average", "Average"], ["Good", "Total"], ["Mean", "SD"], ["Good", "Max"]])
def test_a_name_alone_removes_no_row(last, opened, rng):
    values = rng.integers(1, 90, (12, 3))
    labels = ["Good", "Poor"] * 5 + last
    dataset = opened(
        lines([["rating", "a", "b", "c"], *([label, *row] for label, row in zip(labels, values, strict=True))])
    )
    assert_array_equal(dataset.matrix, values)


@pytest.mark.parametrize("header", [[400, 410, 420], [2019, 2020, 2021], [1, 2, 3], [0, 1, 2], [0.1, 1, 10]])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_header_of_numbers_is_no_point(header, labelled, opened, rng):
    rows = [header, *rng.normal(size=(20, 3)).round(5)]
    text = (
        lines([f"r{place}" if place else "name", *row] for place, row in enumerate(rows)) if labelled else lines(rows)
    )
    if header[0] == 0.1 and not labelled:
        with pytest.raises(ValueError, match=r"first row \(0.1, 1, 10\).*header=True"):
            opened(text)
    dataset = opened(text, **{"header": True} if header[0] == 0.1 and not labelled else {})
    assert (dataset.n, dataset.feature_names) == (20, [str(name) for name in header])


def test_a_first_row_of_data_is_never_lost(opened, rng, tmp_path):
    values = rng.normal(size=(20, 7)).round(5)
    gap = opened(lines([["", *values[0, 1:]], *values[1:]]))
    assert_array_equal(gap.matrix[:, 1:], values[:, 1:])
    values[0].sort()
    with pytest.raises(ValueError, match="header=False"):
        opened(lines(values))
    dataset = opened(lines(values), header=False)
    assert_array_equal(dataset.matrix, values)
    assert_array_equal(encode_rows(dataset, tmp_path / "table.csv"), values)
    with pytest.raises(ValueError, match="in memory"):
        open_data(values, header=True)


def test_units_groups_and_statistics_are_left_out_and_said(opened, rng):
    values = rng.normal([170, 70], 9, (15, 2)).round(1)
    rows = [[f"p{place}", *row] for place, row in enumerate(values)]
    below = [["Mean", *values.mean(axis=0).round(1)], ["SD", *values.std(axis=0, ddof=1).round(1)]]
    dataset = opened(lines([["", "Body", "Body"], ["name", "height", "mass"], ["", "(cm)", "(kg)"], *rows, *below]))
    assert_array_equal(dataset.matrix, values)
    assert dataset.feature_names == ["height", "mass"]
    assert dataset.notes[1:3] == ["skipped a row of units: (cm), (kg)", "left out as totals or means: 'Mean', 'SD'"]
    with pytest.raises(ValueError, match="'DK' at row 0"):
        opened(lines([["name", "height", "mass"], ["ann", "DK", "DK"], *rows]))


def test_a_doubled_separator_is_named(opened):
    rows = "15.2\t0.87\t5.1\n" * 3 + "14\t\t0.83\t5.7\n" + "13.5\t0.91\t5.2\n" * 3
    with pytest.raises(ValueError, match="Row 4 has more cells than most"):
        opened(rows, "seeds.txt")
    assert opened(rows.replace("\t", " "), "seeds.txt").matrix[3].tolist() == [14, 0.83, 5.7]


def test_hours_are_numbers_but_ids_keep_their_zeros(opened):
    text = "sample,hour,load\n01,07,1.5\n02,13,2.5\n05,09,2\n"
    dataset = opened(text, id="sample")
    assert (list(dataset.index), dataset.matrix[:, 0].tolist()) == (["01", "02", "05"], [7, 13, 9])


def test_one_word_among_thousands_of_answers_is_named(opened, rng):
    answers = rng.integers(1, 6, (4000, 2)).astype(object)
    answers[2345, 1] = "DK"
    with pytest.raises(ValueError, match=r"'q2' holds 'DK' at row 2345.*exclude="):
        opened(lines([["q1", "q2"], *answers]))
    assert opened(lines([["q1", "q2"], *answers]), exclude="q2").feature_names == ["q1"]


def test_a_workbooks_typed_numbers_read_as_in_a_text_file(tmp_path):
    frame = pd.DataFrame({"a": ["1.718", "950"], "b": ["1.238,5", "2,25"], "c": [1.234, 20]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    assert_array_equal(open_data(tmp_path / "t.xlsx", scale=False).matrix, [[1718, 1238.5, 1.234], [950, 2.25, 20]])


def test_stray_quotation_marks_swallow_no_rows(opened):
    rows = [["name", "a", "b"], ['5" nail', 1, 2.5], ['"open', 2, 3.5], ["plain", 4, 1.5], ['a "b" c', 8, 0.5]]
    assert opened(lines(rows, "\t"), "t.tsv").n == 4
    with pytest.raises(ValueError, match=r"quotation mark in '\"open"):
        opened(lines(rows))
    assert opened('name, a, b\n"x, y", 1, 2.5\nz, 2, 3.5\n').n == opened('a, name\n1.5, "x, y"\n2.5, z\n').n == 2


@pytest.mark.parametrize("separator", ",;\t")
def test_long_texts_do_not_hide_the_separator(separator, opened):
    texts = ['so, then; "we"\tleft,\n' * 900 + f"topic{row}" for row in range(5)]
    dataset = opened(pd.DataFrame({"n": range(5), "body": texts}).to_csv(sep=separator, index=False), text="body")
    assert [dataset.metadata.row(row)["body"] for row in range(dataset.n)] == texts


def test_placeholders_for_units_and_a_code_fence_are_no_rows(opened):
    assert opened("```\nname,a,b\n,-,-\nx,1,2.5\ny,3,4\n```\n").matrix.tolist() == [[1, 2.5], [3, 4]]
    with pytest.raises(ValueError, match="Row 3 lacks a cell"):
        opened("a b c\n1 2 3\n4 6.5\n7 8 1\n", "t.txt")


def test_classes_are_the_same_with_spaces_around_them(opened):
    for separator in (",", " , "):
        dataset = opened(
            lines([["a", "site"], *([row + 0.5, row % 3] for row in range(9))], separator), labels=["site"]
        )
        assert dataset.feature_names == ["a"]


def test_a_late_cell_settles_the_decimal_mark_and_odd_digits_are_named(opened):
    assert opened("a;b\n" + "35.461;40.000\n" * 80 + "12.500;1.181.674\n").matrix[0].tolist() == [35461, 40000]
    with pytest.raises(ValueError, match="'３５' at row 1"):
        opened("a,b\n1,20\n2,３５\n4,7\n")


def test_uci_files(opened):
    iris = opened("5.1,3.5,1.4,setosa\n4.9,3.0,?,setosa\n6.3,3.3,6.0,virginica\n5.8,2.7,5.1,virginica\n\n", "iris.data")
    assert iris.matrix[:, 2].tolist() == [1.4, 5.1, 6, 5.1]
    cars = opened(
        '18.0   8   307.0\t"chevy malibu"\n 9.5   6    97.5\t"buick 320"\n16.0   8   304.0\t"amc"\n', "a.data"
    )
    assert cars.matrix.tolist() == [[18, 8, 307], [9.5, 6, 97.5], [16, 8, 304]]
    assert cars.metadata.row(1)["column 4"] == "buick 320"


@pytest.mark.parametrize("header", ["", "#FID\tIID\tPC1\tPC2\n"])
def test_plink_components_keep_their_scale_and_ids(header, tmp_path):
    (tmp_path / "p.eigenvec").write_text(header + "1 007 0.5 -0.001\n1 12 -0.25 0.002\n30 5 0.75 0.004\n")
    dataset = open_data(tmp_path / "p.eigenvec")
    assert (list(dataset.index), dataset.feature_names) == (["007", "12", "5"], ["PC1", "PC2"])
    assert dataset.matrix.tolist() == [[0.5, -0.001], [-0.25, 0.002], [0.75, 0.004]]
