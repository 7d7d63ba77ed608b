"""Twenty million generated rows of 50 columns, from a .npy file: mapped, killed after a checkpoint, and resumed."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path

import numpy as np

import tugmap as tm
from benchmarks import data
from benchmarks.measure import THREADS, peak_mib, table

ROWS = 20_000_000
_LOST_SECONDS = 10  # of work after the checkpoint, before the kill


def _until_killed(source: Path, checkpoint: Path, seconds: float) -> None:
    tm.embed(source, threads=THREADS, checkpoint=checkpoint, checkpoint_seconds=seconds)


def main(rows: int = ROWS, checkpoint_seconds: float = 300) -> None:
    with tempfile.TemporaryDirectory() as name:
        source, checkpoint, labels = Path(name, "X.npy"), Path(name, "run.tug"), []
        with source.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (rows, 50)})
            for block, classes in data.sheet_blocks(rows):
                block.tofile(file)
                labels.append(classes)

        began = sum(os.times()[:4])  # processor time, with that of children
        child = multiprocessing.get_context("fork").Process(
            target=_until_killed, args=(source, checkpoint, checkpoint_seconds)
        )
        child.start()
        while child.is_alive() and not checkpoint.exists():
            time.sleep(0.1)
        child.join(_LOST_SECONDS * rows / ROWS)
        first_peak = peak_mib(child.pid)
        child.kill()
        child.join()

        run = tm.load(checkpoint)
        resumed_at = run.iteration
        layout = tm.embed(run, checkpoint=checkpoint, checkpoint_seconds=checkpoint_seconds)
        minutes = f"{(sum(os.times()[:4]) - began) / 60:.0f}"
        peaks = (f"{peak / 1024:.1f}" for peak in (first_peak, peak_mib()))
        header = "Rows x 50, CPU minutes in all, resumed from step, peak GiB, after resuming"
        table(header, [(f"{rows:,}", minutes, f"{resumed_at} of {run.iteration}", *peaks)])
        sample = slice(None, None, max(1, rows // 200_000))
        accuracy = tm.metrics.accuracy(layout[sample], layout[sample], np.concatenate(labels)[sample])
        table("recall@10, accuracy in a sample", [(tm.metrics.recall(run), accuracy)])
