"""The peak resident memory of `generate`, beside its weights and the KV cache that it uses."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator

from floor import Shape
from harness import DECODE, SAMPLE, Bench, read_lines
from table import Row

ALLOWANCE = 1.25


def rows(bench: Bench) -> Iterator[Row]:
    model = bench.model("smollm2-1.7b")
    prompt = " ".join(row["contents"] for row in read_lines(SAMPLE / "corpus.jsonl")[:10])
    options = ["--model", str(model), "--raw", "--max-tokens", str(DECODE), "--json", *bench.on_cpu]
    # A child starts from its parent's peak, which llama.cpp may have raised: so ask a fresh Python.
    command = [sys.executable, __file__, str(bench.hopscotch), "generate", prompt, *options]
    peak, tokens = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    shape = Shape(model)
    least = shape.weight_bytes + tokens * shape.key_bytes
    ours, aim, floor = (f"{size / 1e6:,.0f} MB" for size in (peak, ALLOWANCE * least, least))
    work = f"Peak memory of `generate`, `smollm2-1.7b`, {tokens} tokens"
    yield Row(work, ours, aim=aim, floor=floor, holds=peak <= ALLOWANCE * least)


def measure(command: list[str]) -> None:
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout
        reply = json.load(child.stdout)
        peak = os.wait4(child.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps([peak, len(reply["prompt_ids"]) + len(reply["ids"])]))


if __name__ == "__main__":
    measure(sys.argv[1:])
