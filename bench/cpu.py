"""Prefill and decode beside a native build of llama.cpp, which gets its better kind of attention."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from floor import Shape
from harness import DECODE, PROMPT, QUANTS, Bench
from llama import Llama
from table import Row, rates


def time_hopscotch(bench: Bench, model: Path) -> tuple[float, float]:
    result = bench.speed(model, PROMPT, DECODE, *bench.on_cpu)
    return result["prefill_tps"], result["decode_tps"]


def time_llama_cpp(bench: Bench, model: Path, flash_attention: bool) -> tuple[float, float]:
    with closing(Llama(model, bench.threads, flash_attention)) as llama:
        ids = [position * 7919 % llama.vocabulary for position in range(PROMPT + DECODE)]
        llama.read(ids[:32], 0)
        llama.write(ids[32:36], 32)
        start = time.perf_counter()
        llama.read(ids[:PROMPT], 0)
        middle = time.perf_counter()
        llama.write(ids[PROMPT:], PROMPT)
        return PROMPT / (middle - start), DECODE / (time.perf_counter() - middle)


def rows(bench: Bench) -> Iterator[Row]:
    for preset, quant in QUANTS.items():
        model = bench.model(preset)
        ours, plain, flash = bench.turn_about(
            partial(time_hopscotch, bench, model),
            partial(time_llama_cpp, bench, model, False),
            partial(time_llama_cpp, bench, model, True),
        )
        shape = Shape(model)
        reading = shape.reading(bench.peaks, 1, PROMPT / 2)
        writing = shape.writing(bench.peaks, 1, PROMPT + DECODE / 2)
        for phase, (work, aim, least) in enumerate(
            [("prefill", 1.2, reading), ("decode", 1.0, writing)]
        ):
            name = f"CPU {work}, `{preset}` {quant}; llama.cpp"
            yield rates(
                name, ours[phase], max(plain[phase], flash[phase]), aim, least and 1 / least
            )
