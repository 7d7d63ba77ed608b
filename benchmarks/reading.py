"""Reading a CSV file, beside pandas with pyarrow. Needs no data sets."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import table
from tugmap.io.files import read_file
from tugmap.io.load import open_data


def frames() -> Iterator[tuple[str, pd.DataFrame, dict]]:
    """Each table, with the options that pandas writes and reads it by."""
    rng, n = np.random.default_rng(0), 100_000
    labels = {"name": [f"row {row}" for row in range(n)], "kind": rng.choice(["oak", "ash", "elm, wych"], n)}
    long = pd.DataFrame(rng.normal(size=(n, 20))).add_prefix("value ").assign(**labels)
    short = pd.DataFrame(rng.normal(size=(n, 40)).round(2)).add_prefix("value ")
    yield "100,000 x 22: long numbers, and names in quotes", long, {}
    yield "100,000 x 40: two decimals", short, {}
    yield "100,000 x 40: decimal commas", short, {"sep": ";", "decimal": ","}
    yield "1,000 x 5,000: counts", pd.DataFrame(rng.poisson(1, (1000, 5000))).add_prefix("gene "), {}


def least(call: Callable[[], object]) -> np.ndarray:
    """The least CPU and wall seconds of five calls."""
    seconds = []
    for _ in range(5):
        before = np.array([time.process_time(), time.perf_counter()])
        call()
        seconds.append([time.process_time(), time.perf_counter()] - before)
    return np.min(seconds, axis=0)


def rows(path: Path) -> Iterator[tuple]:
    for label, frame, options in frames():
        frame.to_csv(path, index=False, **options)
        theirs = least(partial(pd.read_csv, path, engine="pyarrow", **options))
        ours, whole = least(partial(read_file, path)), least(partial(open_data, path))
        ratios = (f"{ratio:.2f}" for ratio in ours / theirs)
        yield label, f"{theirs[0]:.2f}", f"{ours[0]:.2f}", *ratios, f"{whole[0]:.2f}"


def main() -> None:
    heads = "File, pandas CPU s, tugmap CPU s, CPU ratio, wall ratio, with choosing and scaling columns CPU s"
    with tempfile.TemporaryDirectory() as folder:
        table(heads, rows(Path(folder, "table.csv")))
