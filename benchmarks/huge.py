"""Twenty million generated rows of 50 columns, from a .npy file, with checkpoints."""

import tempfile
import time
from pathlib import Path

import numpy as np

import tugmap as tm
from benchmarks import data
from benchmarks.measure import THREADS, peak_mib, table

ROWS = 20_000_000


def main(rows: int = ROWS) -> None:
    with tempfile.TemporaryDirectory() as name:
        source, checkpoint, labels = Path(name, "X.npy"), Path(name, "run.tug"), []
        with source.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (rows, 50)})
            for block, classes in data.sheet_blocks(rows):
                block.tofile(file)
                labels.append(classes)
        began, phases = time.perf_counter(), {}
        run = tm.Run(source, threads=THREADS)
        run.subscribe(lambda: phases.setdefault(run.status.phase, time.perf_counter() - began))
        tm.embed(run, checkpoint=checkpoint)
        minutes, peak = (time.perf_counter() - began) / 60, peak_mib() / 1024
        table("Phase, begins at s", ((phase, round(seconds)) for phase, seconds in phases.items()))
        table("Rows, minutes, peak GiB", [(f"{rows:,}", f"{minutes:.1f}", f"{peak:.1f}")])
        layout, saved = run.positions, tm.load(checkpoint).iteration if checkpoint.exists() else "none"
        sample = slice(None, None, max(1, rows // 200_000))
        accuracy = tm.metrics.accuracy(layout[sample], layout[sample], np.concatenate(labels)[sample])
        table("recall@10, accuracy in a sample, last checkpoint at step", [(tm.metrics.recall(run), accuracy, saved)])
