import gzip
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tugmap.io.load import encode_rows, open_data

CLEAN = "name,height,weight\nZürich,1.5,1200\nNA,-2.25,30\nSão Paulo,3,7\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
NUMBERS = [[1.5, 1200], [-2.25, 30], [3, 7]]

SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": SEMICOLONS.encode("cp1252"),
    "thousands points": SEMICOLONS.replace("1200", "1.200").encode(),
    "thousands commas": CLEAN.replace("1200", '"1,200"').encode(),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1).replace("30\n", "30\r").encode(),
    "title": ("Survey, 2020\n\n" + SEMICOLONS).encode(),
    "padded title": ("Survey,,\n,,\n" + CLEAN).encode(),
    "empty rows": (CLEAN.replace("30\n", "30\n,,\n  \n") + ",,\n\n").encode(),
    "empty last column": CLEAN.replace("\n", ",\n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "total": (CLEAN + "Total,2.25,1237\n").encode(),
    "total in German": (SEMICOLONS + "Summe;2,25;1237\n").encode(),
    "subtotals and means": (
        CLEAN.replace("NA", "Europe Total,1.5,1200\nNA") + "Total,2.25,1237\nMean,0.75,412\n"
    ).encode(),
    "footnotes": (CLEAN + "\nSource: a survey\n* estimated\n").encode(),
    "footnote under a total": (CLEAN + "Total,2.25,1237\nSource: a survey,,\n").encode(),
    "comments": ("# made by a tool, version 2, with options, and more\n" * 40 + CLEAN).encode(),
    "header as a comment": ("# " + CLEAN).encode(),
    "separator line": ("sep=;\n" + SEMICOLONS).encode(),
    "currency": CLEAN.replace("1200", '"$1,200"').replace("30", "$30").replace("7", "$7").encode(),
    "euros": SEMICOLONS.replace("1200", "1.200 €").replace("30", "30 €").replace("7", "7 €").encode("cp1252"),
    "percentages": CLEAN.replace("1.5", "150%").replace("2.25", "225%").replace(",3,", ",300%,").encode(),
    "accountants' minus": CLEAN.replace("-2.25", "(2.25)").encode(),
    "thousands spaces": SEMICOLONS.replace("1200", "1\u202f200").encode(),
    "accents apart": CLEAN.replace("ü", "u\u0308").encode(),
    "typographic minus": CLEAN.replace("-", "−").encode(),
}


def opened(tmp_path, content, name="table [1].CSV", **settings):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return open_data(str(tmp_path / name), **settings)


@pytest.mark.parametrize("variant", SAVED)
def test_files_as_spreadsheets_save_them(variant, tmp_path):
    dataset = opened(tmp_path, SAVED[variant], scale=False, id="name")
    assert dataset.feature_names == ["height", "weight"]
    assert_array_equal(dataset.matrix, NUMBERS)
    assert list(dataset.index) == ["Zürich", "NA", "São Paulo"]


@pytest.mark.parametrize(
    ("content", "names", "matrix"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", ["a", "b"], [[1.5, 2.5], [3.5, 4.5]]),
        ("1.5;2.5\n3.5;4.5\n", ["column 1", "column 2"], [[1.5, 2.5], [3.5, 4.5]]),
        ("ann,red,1.5\nbo,blue,2.5\n", ["column 3"], [[1.5], [2.5]]),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", ["0", "1"], [[1.5, 2.5], [3.5, 4.5]]),
        ("land,2019,2020\nx,1.5,2.5\ny,3.5,4.5\n", ["2019", "2020"], [[1.5, 2.5], [3.5, 4.5]]),
        ("a\tb\nr1\t1.5\t2.5\nr2\t3.5\t4.5\n", ["a", "b"], [[1.5, 2.5], [3.5, 4.5]]),
        ("a,b,\n1.5,2.5,x\n3.5,4.5,y\n", ["a", "b"], [[1.5, 2.5], [3.5, 4.5]]),
        ("a,a,a (2)\n1,2,3\n4,5,7\n", ["a", "a (3)", "a (2)"], [[1, 2, 3], [4, 5, 7]]),
        ("a;b\n1.234;2.345\n3.456;4.567\n", ["a", "b"], [[1.234, 2.345], [3.456, 4.567]]),
        ("a,b\n1.5,TRUE\n2.5,NA\n3.5,TRUE\n", ["a", "b"], [[1.5, 1], [2.5, 1], [3.5, 1]]),
        ("a,b\n1,5\n2,6\n4,7\n6,9\n13,27\n", ["a", "b"], [[1, 5], [2, 6], [4, 7], [6, 9]]),
        ("n,a,b\nWorld,13,27\nx,1,5\nx,2,6\nx,4,7\nx,6,9\n", ["a", "b"], [[1, 5], [2, 6], [4, 7], [6, 9]]),
        ("date,a\n20200101,1.5\n20200301,2.5\n", ["a"], [[1.5], [2.5]]),
        ("Unnamed: 0,a\n0,1.5\n1,2.5\n0,3.5\n", ["a"], [[1.5], [2.5], [3.5]]),
        ("a,b\n1,#DIV/0!\n2,4\nn/a,6\n", ["a", "b"], [[1, 5], [2, 4], [1.5, 6]]),
    ],
)
def test_headers_and_missing_values(content, names, matrix, tmp_path):
    dataset = opened(tmp_path, content, scale=False)
    assert dataset.feature_names == names
    assert_array_equal(dataset.matrix, matrix)


def test_what_was_left_out_is_stated(tmp_path):
    notes = opened(tmp_path, "Survey\n" + CLEAN.replace("30\n", "30\n,,\n") + "Total,2.25,1237\n").notes
    assert notes[:2] == ["skipped 1 row above the header", "skipped 1 empty row"]
    assert "'Total'" in notes[2]


@pytest.mark.parametrize("ids", [["007", "010", "123"], [f"12345678901234567890{last}" for last in "123"]])
def test_ids_keep_every_digit(ids, tmp_path):
    content = "sample,a\n" + "".join(f"{name},{row}.5\n" for row, name in enumerate(ids))
    assert list(opened(tmp_path, content, id="sample").index) == ids


@pytest.mark.parametrize("content", ['"a" "b"\n"r 1" 1.5 2.5\n"r 2" 3.5 4.5\n', "1.5e+00 2.5e+00\n3.5e+00 4.5e+00\n"])
def test_text_files_of_r_and_numpy(content, tmp_path):
    assert_array_equal(opened(tmp_path, content, name="table.txt").matrix, [[1.5, 2.5], [3.5, 4.5]])


@pytest.mark.parametrize("head", ["", "from to\n", "# A graph that has 4 nodes\n", "# A ring\n# from to\n"])
@pytest.mark.parametrize("nodes", ["0123", "abcd"])
def test_an_edge_list_keeps_its_first_edge_with_or_without_a_header(head, nodes, tmp_path):
    ring = "".join(f"{nodes[place]} {nodes[(place + 1) % 4]}\n" for place in range(4))
    dataset = opened(tmp_path, head + ring, name="edges.txt", metric="graph")
    assert_array_equal(dataset.matrix.toarray(), [[0, 1, 0, 1], [1, 0, 1, 0]] * 2)


def test_a_workbooks_own_numbers_keep_their_decimal_point(tmp_path):
    pd.DataFrame({"a": [1.234, 2.345], "typed": ["1,5", "2,5"]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert_array_equal(open_data(tmp_path / "t.xlsx").matrix, [[1.234, 1.5], [2.345, 2.5]])


def test_a_long_text_with_quotes_and_line_breaks_stays_whole(tmp_path):
    texts = ['she said "go";\n\nwe went, ' * 9000, "short words"]
    dataset = opened(tmp_path, pd.DataFrame({"n": [1, 2], "body": texts}).to_csv(index=False), text="body")
    assert dataset.metadata.row(0)["body"] == texts[0].strip()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "header but no rows"),
        ("a;b\n1,200;3\n4,500;6\n", "'1,200' in column 'a', data row 1, may have a decimal comma"),
        (CLEAN.replace("30", "30,9"), "Row 3 has more cells than most"),
        (CLEAN.replace("NA", '"NA'), "quotation mark"),
        (CLEAN.replace("-2.25", "about 2"), "'about 2' at row 1"),
        ("a;b\n1.200;3\n950;6\n", "'1.200' in column 'a', data row 1, may have a decimal point"),
        (CLEAN.replace("30", "$30").replace("7", "€7"), "'\\$30' at row 1"),
        ("a,b\n" + "<0.5,1\n2.5,2\n3.5,3\n" * 9, "'<0.5' at row 0"),
        (CLEAN.replace("-2.25", "-9999"), "'height' holds -9999"),
        (CLEAN.encode("utf-16-le"), "NULL byte"),
    ],
)
def test_unclear_files_are_refused_with_the_cause(content, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        opened(tmp_path, content)


def test_every_table_format_gives_the_same_data(tmp_path, rng):
    frame = pd.DataFrame({"a": rng.normal(size=9).round(12), "kind": list("xyz") * 3, "b": range(0, 18, 2)})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.tsv.gz", sep="\t", index=False)
    frame.to_csv(tmp_path / "t.csv.xz")
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True, double_precision=15)
    (tmp_path / "t.jsonl").write_text((tmp_path / "t.jsonl").read_text(), encoding="utf-8-sig")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["notes"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    expected = open_data(frame, scale=False)
    for name in ("t.parquet", "t.tsv.gz", "t.csv.xz", "t.jsonl", "t.xlsx"):
        dataset = open_data(tmp_path / name, scale=False)
        np.testing.assert_allclose(dataset.matrix, expected.matrix, rtol=1e-13)
        assert dataset.metadata.resolve("kind").levels == ["x", "y", "z"]
        assert_array_equal(encode_rows(expected, tmp_path / name), dataset.matrix)


def test_fasta_becomes_signatures_and_a_record_without_words_is_parked(tmp_path):
    dataset = opened(tmp_path, gzip.compress(b">one\nACGTACGTTT\n>none\nNN\n>two\nGGGGCCCCAT\n"), name="genes.fsa.gz")
    assert list(dataset.index) == ["one", "none", "two"]
    assert dataset.usable.tolist() == [0, 2]
    np.testing.assert_allclose(dataset.matrix[[0, 2]].sum(axis=1), 1, rtol=1e-5)


def test_fasta_headers_keep_their_descriptions(tmp_path):
    records = b">a%s\nACGTACGTTT\n>b%s\nGGGGCCCCAT\n>c\nATATATGCGC\n"
    dataset = opened(tmp_path, records % (b" Bacillus subtilis 168 ", b"\t1450"), name="genes.fa")
    assert [dataset.metadata.resolve("description").text(row) for row in range(2)] == ["Bacillus subtilis 168", "1450"]
    assert dataset.metadata.row(0)["description"] == "Bacillus subtilis 168"
    np.testing.assert_array_equal(dataset.matrix, opened(tmp_path, records % (b"", b""), name="bare.fa").matrix)


def test_other_paths_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError):
        open_data(tmp_path / "absent.csv")
    with pytest.raises(ValueError, match=r"\.parquet"):
        open_data("model.pkl")
    with pytest.raises(ValueError, match="list of files"):
        open_data(["a.fasta", "b.fasta"])
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    with pytest.raises(ValueError, match=r"objects\.npy could not be read"):
        open_data(tmp_path / "objects.npy")
    with pytest.raises(ValueError, match=r"cut\.xlsx could not be read"):
        opened(tmp_path, b"PK\x03\x04", name="cut.xlsx")


def test_a_missing_extra_gives_its_install_line(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "clevercsv", None)
    with pytest.raises(ImportError, match="pip install"):
        opened(tmp_path, CLEAN)
