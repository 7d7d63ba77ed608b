"""Run benchmark suites and print their tables as Markdown. Peers come with the `bench` extra."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.data import FOLDER_VARIABLE

SUITES = {
    "quality": "the default map beside openTSNE's, and the cost of a light tether",
    "tsne": "t-SNE's speed beside its peers, on five real data sets",
    "methods": "the other methods beside their peers",
    "startup": "import, small data in a fresh process, and the very first run",
    "limits": "threads, awkward inputs, and growth to a million rows",
    "calls": "every other public call, small and large, through each way in",
    "reading": "reading a CSV file, beside pandas with pyarrow",
    "tether": "the tether beside DREAMS",
    "literature": "published findings, reproduced",
    "huge": "twenty million rows from a memory-mapped file (needs Linux and 20 GB of disk)",
}


def main() -> None:
    listing = "\n".join(f"  {name:<12}{about}" for name, about in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, epilog=listing, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="the data sets that benchmarks/README.md lists")
    parser.add_argument("suites", nargs="*", metavar="suite", help="by default, all but 'huge'")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    os.environ[FOLDER_VARIABLE] = str(options.folder.resolve())
    for name in options.suites or [name for name in SUITES if name != "huge"]:
        print(f"\n## {SUITES[name]}\n", flush=True)
        import_module(f"benchmarks.{name}").main()


main()
