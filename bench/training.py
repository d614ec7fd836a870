"""LoRA steps on SmolLM2-135M, beside PyTorch with PEFT on the same examples."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, output_of, read_lines
from table import Row, rates

TOKENS, BATCH, RANK = 6000, 4, 16


def rows(bench: Bench) -> Iterator[Row]:
    run, model = bench.folder / "run", bench.model("smollm2-135m")
    settings = ["dev.sets=[]", "self-play.rounds=0", "sft.epochs=1", "retriever=bm25"]
    settings += [f"sft.tokens={TOKENS}", f"sft.batch={BATCH}", f"lora.rank={RANK}"]

    def ours() -> list[float]:
        shutil.rmtree(run, ignore_errors=True)
        options = [word for setting in settings for word in ("--set", setting)]
        bench.run("train", "quickstart", "--out", run, "--model", model, *options, *bench.on_cpu)
        steps = [line for line in read_lines(run / "metrics.jsonl") if line["kind"] == "step"]
        return [sum(step["tokens"] for step in steps) / sum(step["seconds"] for step in steps)]

    def theirs() -> list[float]:
        pytorch = [bench.peers / "python/bin/python", Path(__file__).with_name("pytorch_train.py")]
        examples = run / "examples" / "sft.jsonl"
        found: list[float] = json.loads(output_of(*pytorch, examples, bench.threads, BATCH, RANK))
        return found

    [rate], peers = bench.turn_about(ours, theirs)
    count = len(read_lines(run / "examples" / "sft.jsonl"))
    work = f"LoRA training, `smollm2-135m`, rank {RANK}, {count} of the sample's examples, {BATCH} a step"
    ways = ["padded batches", "an example at a time"]
    for way, peer in zip(ways, peers, strict=True):
        yield rates(
            f"{work}; PEFT in {way}" if way == ways[0] else f"The same; PEFT {way}", rate, peer, 1
        )
