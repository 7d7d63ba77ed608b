"""Find the user's sequences, and stream them in batches of bounded size. Biopython parses the records."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import IO, Any

BATCH_LETTERS = 1 << 20
SUFFIXES = (".fasta", ".fa", ".fna", ".fas", ".ffn", ".frn", ".fsa", ".mfa")
_COMPRESSED = (".gz", ".bgz", ".bz2", ".xz")
_COMMENT = re.compile(r"\n[;#][^\n]*")
# Nucleotide codes in either case, or capitals, so that a protein is told what it is. Anything else must be a path.
_SEQUENCE = re.compile(r"(?i:[ACGTURYSWKMBDHVNX\s-]*)|[A-Z*\s-]+")
_TELLING_LETTERS = 256


@dataclass(frozen=True)
class Batch:
    """The next stretch of a source: `pieces[0]` continues the last record, and each further piece starts a new one."""

    names: list[str]
    pieces: list[str]
    descriptions: list[str] = field(default_factory=list)  # what each header says after the name


@dataclass(frozen=True)
class Source:
    """A file, a FASTA text, or a run of bare sequences."""

    name: str
    batches: Iterator[Batch]
    bare: bool = False  # its sequences belong to no file


def find_sources(given: Any) -> list[Source]:
    """The sources in a path, a folder, FASTA text or a sequence; in a list of these; or in a mapping of sequences."""
    if isinstance(given, Mapping) or hasattr(given, "items"):
        return [Source("the sequences", _bare_batches(given.items()), bare=True)]
    single = isinstance(given, str | bytes | os.PathLike) or not isinstance(given, Iterable) or hasattr(given, "read")
    sources = []
    for bare, run in groupby(enumerate([given] if single else given, 1), lambda item: _is_sequence(item[1])):
        if bare:
            named = [(f"sequence {number}", sequence) for number, sequence in run]
            sources.append(Source("the sequences", _bare_batches(named), bare=True))
        else:
            sources += [source for number, item in run for source in _files_or_text(item, number)]
    return sources


def _is_sequence(item: Any) -> bool:
    if not isinstance(item, str) or ">" in item:
        return False
    return bool(_SEQUENCE.fullmatch(item, endpos=_TELLING_LETTERS)) and not os.path.exists(item)


def _files_or_text(item: Any, number: int) -> list[Source]:
    if isinstance(item, str) and ("\n" in item or item.startswith(">")):
        name = f"text {number}"
        return [Source(name, _batches(io.StringIO(item.lstrip("\ufeff \t"), newline=None), name))]
    if not isinstance(item, str | os.PathLike):
        raise ValueError(f"Sequences come as paths, FASTA text or strings of letters, not as {type(item).__name__}.")
    path = Path(item).expanduser()
    if not os.path.exists(path):
        raise FileNotFoundError(f"{str(item)[:200]!r} is no file or folder, and no nucleotide sequence.")
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if _is_fasta_file(file))
        if not files:
            raise ValueError(f"The folder {str(path)!r} holds no FASTA file ({', '.join(SUFFIXES)}).")
    return [Source(_stem(file), _file_batches(file)) for file in files]


def unpacked(path: Path) -> Path:
    """The path without the extension of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def _is_fasta_file(path: Path) -> bool:
    return unpacked(path).suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


def _stem(path: Path) -> str:
    plain = unpacked(path)
    return plain.stem if plain.suffix.lower() in SUFFIXES else plain.name


def _bare_batches(records: Iterable[tuple[Any, Any]]) -> Iterator[Batch]:
    batch, letters = Batch([], [""]), 0
    for name, sequence in records:
        if not isinstance(sequence, str):
            raise ValueError(f"The sequence {name!r} must be a string, not {type(sequence).__name__}.")
        batch.names.append(name)
        batch.descriptions.append("")
        batch.pieces.append(sequence)
        letters += len(sequence)
        if letters >= BATCH_LETTERS:
            yield batch
            batch, letters = Batch([], [""]), 0
    yield batch


def _file_batches(path: Path) -> Iterator[Batch]:
    from xopen import xopen

    with xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=1) as text:  # unpacks while we count
        try:
            yield from _batches(text, path.name)
        except (ImportError, ValueError):
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise ValueError(f"{path.name} could not be read, and may be cut short or damaged: {error}") from error


def _batches(text: IO[str], name: str) -> Iterator[Batch]:
    """Parse a stretch at a time, so that a chromosome never has to fit in memory."""
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    started = False
    while stretch := text.read(BATCH_LETTERS):
        # Finish the line, so that no header is cut; but a whole genome on one line is cut anywhere.
        rest = text.readline(max(BATCH_LETTERS, 1 << 16))
        # An empty header adopts the letters that continue a record.
        stretch = "".join((">\n", stretch, rest))
        if ";" in stretch or "#" in stretch:  # the parser would read a comment's words as sequence
            stretch = _COMMENT.sub("", stretch)
        records = list(SimpleFastaParser(filter(None, stretch.split("\n"))))
        headers = [title.split(None, 1) or ["unnamed"] for title, _ in records[1:]]
        descriptions = ["".join(header[1:]).strip() for header in headers]
        batch = Batch([header[0] for header in headers], [letters for _, letters in records], descriptions)
        if not started and (stray := batch.pieces[0].lstrip()):
            hint = " It looks like FASTQ." if stray.startswith("@") else ""
            raise ValueError(f"{name} is not FASTA: it starts with {stray[:30]!r}, not with a '>' line.{hint}")
        started = started or bool(batch.names)
        yield batch
    if not started:
        raise ValueError(f"{name} holds no FASTA record.")
