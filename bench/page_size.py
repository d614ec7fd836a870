"""The page's code as a host would send it, gzipped at the usual level."""

import gzip
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness import ROOT, Bench
from table import Row


def megabytes(files: Iterable[Path]) -> float:
    return sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) / 1e6


def rows(bench: Bench) -> Iterator[Row]:
    site = [file for file in (ROOT / "dist").iterdir() if file.is_file()]
    readers = [file for file in site if file.name.startswith("reader")]
    code = [file for file in site if file.suffix != ".index" and file not in readers]
    first_view, whole = megabytes(f for f in code if "worker" not in f.name), megabytes(code)
    wllama = bench.peers / "wllama/node_modules/@wllama/wllama/esm"
    peer = megabytes([wllama / "index.min.js", wllama / "wasm/wllama.wasm"])
    work = "Page code before the first view, gzipped"
    yield Row(work, f"{first_view:.2f} MB", aim="0.5 MB", holds=first_view <= 0.5)
    sizes = f"{whole:.2f} MB", f"{peer:.2f} MB", f"{peer / whole:.2f}"
    yield Row("With the engine; wllama", *sizes, aim="2 MB", holds=whole <= 2)
    each = [
        megabytes([file, file.with_name(f"{file.stem}_bg.wasm")])
        for file in readers
        if file.suffix == ".js"
    ]
    yield Row(
        "A format's reader, fetched on its first file", f"{min(each):.2f} to {max(each):.2f} MB"
    )
