"""Embedding passages with E5 as `hopscotch index` does, beside PyTorch at f32."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from floor import Shape
from harness import SAMPLE, Bench, output_of, read_lines
from table import Row, rates

LEAST_COSINE = 0.995


def passages() -> list[str]:
    """The sample's passages are short, so from one to four are joined, as long as real ones."""
    texts = [row["contents"] for row in read_lines(SAMPLE / "corpus.jsonl")]
    sizes = islice(cycle([1, 2, 3, 4]), len(texts) // 2)
    return ["passage: " + " ".join(texts[2 * at :][:size]) for at, size in enumerate(sizes)]


def rows(bench: Bench) -> Iterator[Row]:
    model, texts = bench.model("e5-small"), passages()
    results: dict[str, Any] = {}

    def embed(side: str, *command: object) -> list[float]:
        result = json.loads(output_of(*command, bench.threads, given=json.dumps(texts)))
        results[side] = result
        return [result["tokens"] / result["seconds"]]

    pytorch = [bench.peers / "python/bin/python", Path(__file__).with_name("pytorch_embed.py")]
    [ours], [theirs] = bench.turn_about(
        lambda: embed("ours", bench.binaries / "embed", model), lambda: embed("theirs", *pytorch)
    )
    pairs = zip(results["ours"]["vectors"], results["theirs"]["vectors"], strict=True)
    cosine = min(sum(a * b for a, b in zip(*pair, strict=True)) for pair in pairs)
    length = results["ours"]["tokens"] / len(texts)
    least = Shape(model).reading(bench.peaks, 1, length)
    work = (
        f"Embedding {len(texts)} passages of {length:.0f} tokens on average, Q8_0; PyTorch at f32"
    )
    row = rates(work, ours, theirs, 1.5, least and 1 / least)
    yield replace(
        row,
        ours=f"{row.ours}, least cosine {cosine:.4f}",
        aim=f"{row.aim} at {LEAST_COSINE}",
        holds=row.holds and cosine >= LEAST_COSINE,
    )
