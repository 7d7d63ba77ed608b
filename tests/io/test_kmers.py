import gzip
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tugmap as tm
from tugmap.data.chaos import chaos_image, chaos_words, word_length, words
from tugmap.io import fasta
from tugmap.io.load import open_data


def dna(length, seed=0, letters="ACGT"):
    return "".join(np.random.default_rng(seed).choice(list(letters), length))


def reference(sequences, k, both=True):
    counts = Counter()
    for sequence in sequences:
        sequence = sequence.upper().replace("U", "T").replace("-", "")
        strands = [sequence, sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))][: 1 + both]
        counts.update(strand[i : i + k] for strand in strands for i in range(len(strand) - k + 1))
    row = np.array([counts[word] for word in words(k)], float)
    return row / row.sum()


def text(records, width=60):
    lines = [[f">{name} about it", *(s[i : i + width] for i in range(0, len(s), width))] for name, s in records.items()]
    return "".join(line + "\n" for record in lines for line in record)


RECORDS = {"a": dna(700, 1), "b": dna(900, 2, "ACGTacgtuU" * 4 + "NnRY-"), "c": dna(30, 3)}


@pytest.mark.parametrize("both", [True, False])
@pytest.mark.parametrize("k", range(1, 9))
def test_frequencies_equal_a_plain_count(k, both):
    table = tm.signatures(text(RECORDS), k=k, both_strands=both)
    assert list(table.index) == list(RECORDS)
    assert list(table.columns) == words(k)
    np.testing.assert_allclose(table, [reference([s], k, both) for s in RECORDS.values()], rtol=1e-12)


SPELLINGS = {
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "bom": lambda t: "\ufeff" + t,
    "blank lines": lambda t: "\n\n" + t.replace("\n", "\n\n"),
    "trailing spaces": lambda t: t.replace("\n", " \t\n"),
    "no last newline": str.rstrip,
    "comments": lambda t: ";a cat\n# GATTACA\n" + t.replace("\n", "\n;a tag > ACGT\n"),
    "odd headers": lambda t: t.replace("about it", "Bacteria;Müller #1 >x"),
}


@pytest.mark.parametrize("spelling", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("batch", [7, 1 << 20])
def test_files_as_people_save_them(spelling, batch, tmp_path, monkeypatch):
    expected = tm.signatures(RECORDS)
    monkeypatch.setattr(fasta, "BATCH_LETTERS", batch)
    content = spelling(text(RECORDS))
    (tmp_path / "x.fa").write_bytes(content.encode())
    (tmp_path / "x.fa.gz").write_bytes(gzip.compress(content.encode()))
    for source in (content, tmp_path / "x.fa", str(tmp_path / "x.fa.gz")):
        pd.testing.assert_frame_equal(tm.signatures(source), expected)


def test_a_long_record_on_one_line_is_streamed(tmp_path):
    unit = dna(10_000)
    (tmp_path / "long.fa").write_text(">long\n" + unit * 4000)
    tm.signatures(tmp_path / "long.fa")
    tracemalloc.start()
    table = tm.signatures(tmp_path / "long.fa", k=5, both_strands=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    counts = 3999 * 10_000 * reference([unit + unit[:4]], 5, False) + 9996 * reference([unit], 5, False)
    np.testing.assert_allclose(table.loc["long"], counts / counts.sum(), rtol=1e-12)
    assert peak < 20e6


def test_folders_lists_and_pooling_by_file(tmp_path):
    (tmp_path / "one.v2.fna").write_text(text(RECORDS | {"void": "NN"}))
    (tmp_path / "two.FASTA.gz").write_bytes(gzip.compress(text({"a": dna(99, 5)}).encode()))
    (tmp_path / "notes.txt").write_text("not a sequence")
    pooled = tm.signatures(tmp_path, by="file")
    assert list(pooled.index) == ["one.v2", "two"]
    np.testing.assert_allclose(pooled, [reference(RECORDS.values(), 4), reference([dna(99, 5)], 4)])
    listed = tm.signatures([tmp_path / "two.FASTA.gz", tmp_path / "one.v2.fna"])
    assert list(listed.index) == ["two:a", "one.v2:a", "one.v2:b", "one.v2:c", "one.v2:void"]
    assert listed.iloc[-1].isna().all()
    np.testing.assert_allclose(listed.iloc[0], pooled.loc["two"])


def test_strings(monkeypatch):
    monkeypatch.setattr(fasta, "BATCH_LETTERS", 800)
    expected = [reference([s], 2) for s in RECORDS.values()]
    for given in (RECORDS, pd.Series(RECORDS), list(RECORDS.values()), iter(RECORDS.values())):
        np.testing.assert_allclose(tm.signatures(given, k=2), expected)
    assert tm.signatures("aaac", k=1, both_strands=False).iloc[0].tolist() == [0.75, 0.25, 0, 0]
    mixed = tm.signatures(["ACGTT", ">x\nACGT\n>x\nAAAA\n", "GGGGG"])
    assert list(mixed.index) == ["sequence 1", "x", "x (2)", "sequence 3"]
    np.testing.assert_allclose(mixed, [reference([s], 4) for s in ("ACGTT", "ACGT", "AAAA", "GGGGG")])


PROTEIN = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQAPILSRVGDGTQDNLSGAEKAVQVKVKALPDAQFEVV"


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        (f">dna\nACGTACGT\n>p53\n{PROTEIN}\n", {}, "'p53' .* protein"),
        (f">p53\n{PROTEIN.lower()}\n", {"by": "file"}, "'p53' .* protein"),
        (PROTEIN, {}, "protein"),
        (">gap\nACNNGT\n>short\nAC\n>last", {}, "No word of 4 letters .* 'gap', 'short', 'last'"),
        ("@read\nACGT\n+\nIIII\n", {}, "FASTQ"),
        ("a,b\n1,2\n", {}, "not FASTA"),
        ("; only a comment\n", {}, "no FASTA record"),
        ([], {}, "no sequences"),
        (3, {}, "not as int"),
        ({"a": None}, {}, "must be a string"),
        ("ACGT", {"k": 0}, "from 1 to 8"),
        ("ACGT", {"k": 9}, "from 1 to 8"),
        ("ACGT", {"k": 2.0}, "whole number"),
        ("ACGT", {"by": "folder"}, "by must be"),
    ],
)
def test_bad_input_names_its_cause(given, options, message):
    with pytest.raises(ValueError, match=message):
        tm.signatures(given, **options)


def test_bad_files_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="genomes"):
        tm.signatures("genomes.fasta")
    with pytest.raises(ValueError, match="holds no FASTA file"):
        tm.signatures(tmp_path)
    files = {"void.fa": b"", "cut.fa.gz": gzip.compress(text(RECORDS).encode())[:-40], "plain.fa.gz": b">a\nACGT\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(ValueError, match=name):
            tm.signatures(tmp_path / name)


def test_a_table_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 1 << 30}))
    with pytest.raises(MemoryError, match="8-letter signatures of 10,000"):
        tm.signatures(["ACGTACGTA"] * 10_000, k=8)


def test_frequencies_are_mapped_as_they_are():
    table = tm.signatures([dna(300, seed, "AAAAAACGT") for seed in range(20)], k=2)
    np.testing.assert_allclose(open_data(table).matrix, table, rtol=1e-6)


def test_the_two_letter_image_is_laid_out_as_published():
    assert [" ".join(row) for row in chaos_words(2)] == ["CC GC CG GG", "AC TC AG TG", "CA GA CT GT", "AA TA AT TT"]


@pytest.mark.parametrize("k", [1, 3, 6])
def test_the_image_is_the_histogram_of_the_chaos_game(k):
    sequence, corners = dna(3000, 4, "AACGGGT"), {"C": (0, 0), "G": (0, 1), "A": (1, 0), "T": (1, 1)}
    point, visits = np.array([0.5, 0.5]), []
    for letter in sequence:
        point = (point + corners[letter]) / 2
        visits.append(point)
    played = np.histogram2d(*np.array(visits[k - 1 :]).T, bins=2**k, range=[(0, 1), (0, 1)])[0]
    table = tm.signatures(sequence, k=k, both_strands=False)
    row = table.iloc[0]
    for image in (chaos_image(row), chaos_image(row.to_list()), chaos_image(row[::-1]), chaos_image(table)[0]):
        np.testing.assert_allclose(image, played / played.sum())


def test_signature_columns_are_recognised():
    assert word_length(words(3)) == word_length(pd.Index(words(3)[::-1])) == 3
    for columns in (None, [], words(2)[1:], ["A", "C", "G", "G"], range(4), [*words(2), "length"]):
        assert word_length(columns) is None
    with pytest.raises(ValueError, match="4\\^k values"):
        chaos_image(np.ones(10))
    with pytest.raises(ValueError, match="must be the 4 words"):
        chaos_image(np.ones(4), list("wxyz"))
