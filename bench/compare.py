"""Runs the parts that bench/run names, and prints their rows as they come."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

from harness import Bench
from table import HEADER

# Each part's module has `rows`, and is imported only if asked for, as its peer is installed.
MODULES = {"size": "page_size", "memory": "peak_memory"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, required=True)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=min(os.cpu_count() or 1, 8))
    parser.add_argument("parts", nargs="+")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.binaries, args.peers, Path(folder), args.threads, args.rounds)
        print(f"Medians of {args.rounds} rounds on {args.threads} threads. {bench.peaks}\n")
        print(HEADER, flush=True)
        short = []
        for part in args.parts:
            for row in importlib.import_module(MODULES.get(part, part)).rows(bench):
                print(row, flush=True)
                short += [] if row.holds else [row.work]
    if short:
        sys.exit(f"\nShort of the aim: {'; '.join(short)}")


if __name__ == "__main__":
    main()
