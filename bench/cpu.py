"""Times Hopscotch and llama.cpp turn about, on the same GGUF and thread count."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import llama_cpp

PROMPT, DECODE = 512, 64
LEAST_RATIO = 0.7
PRESETS = ["smollm2-135m", "smollm2-360m", "smollm2-1.7b"]
Rates = tuple[float, float]


def time_hopscotch(hopscotch: str, model: Path, threads: int) -> Rates:
    options = f"--prompt {PROMPT} --decode {DECODE} --threads {threads} --repeat 1 --device cpu"
    command = [hopscotch, "bench", "--model", str(model), "--json", *options.split()]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return result["prefill_tps"], result["decode_tps"]


def time_llama_cpp(model: Path, threads: int, flash_attention: bool) -> Rates:
    """Without sampling, which Hopscotch's figure includes."""
    llama = llama_cpp.Llama(
        str(model),
        n_ctx=1024,
        n_batch=PROMPT,
        n_threads=threads,
        n_threads_batch=threads,
        flash_attn=flash_attention,
        verbose=False,
    )
    ids = [position * 7919 % llama.n_vocab() for position in range(PROMPT + DECODE)]
    llama.eval(ids[:32])
    llama.eval(ids[32:33])
    llama.reset()
    start = time.perf_counter()
    llama.eval(ids[:PROMPT])
    middle = time.perf_counter()
    for token in ids[PROMPT:]:
        llama.eval([token])
    end = time.perf_counter()
    llama.close()
    return PROMPT / (middle - start), DECODE / (end - middle)


def compare(hopscotch: str, model: Path, threads: int, rounds: int) -> list[tuple[float, float]]:
    """Our median and llama.cpp's, for prefill and then decode. It gets its better attention."""
    runs = [
        (
            time_hopscotch(hopscotch, model, threads),
            time_llama_cpp(model, threads, flash_attention=False),
            time_llama_cpp(model, threads, flash_attention=True),
        )
        for _ in range(rounds)
    ]
    medians = [
        [statistics.median(run[e][phase] for run in runs) for e in range(3)] for phase in (0, 1)
    ]
    return [(ours, max(plain, flash)) for ours, plain, flash in medians]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("hopscotch", help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=min(os.cpu_count() or 1, 8))
    parser.add_argument("presets", nargs="*")
    args = parser.parse_intermixed_args()

    print(f"Tokens a second: medians of {args.rounds} rounds on {args.threads} threads\n")
    print("| Model | Work | Hopscotch | llama.cpp | Ratio |\n|---|---|---|---|---|")
    slowest = float("inf")
    for preset in args.presets or PRESETS:
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder) / "model.gguf"
            export = [args.hopscotch, "export", "--model", preset, "--out", str(model)]
            subprocess.run(export, stdout=subprocess.DEVNULL, check=True)
            rates = compare(args.hopscotch, model, args.threads, args.rounds)
        for work, (ours, theirs) in zip(("prefill", "decode"), rates):
            print(
                f"| {preset} | {work} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |",
                flush=True,
            )
            slowest = min(slowest, ours / theirs)
    sys.exit(slowest < LEAST_RATIO)


if __name__ == "__main__":
    main()
