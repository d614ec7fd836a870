"""Eight samples of one prompt at once, beside our own one after another with nothing shared."""

from collections.abc import Iterator

from floor import Shape
from harness import DECODE, PROMPT, Bench
from table import Row, times

SAMPLES = 8


def rows(bench: Bench) -> Iterator[Row]:
    model = bench.model("smollm2-135m")

    def both() -> tuple[float, float]:
        result = bench.speed(model, PROMPT, DECODE, "--samples", SAMPLES, *bench.on_cpu)["samples"]
        return result["at_once_seconds"], result["in_turn_seconds"]

    [[at_once, in_turn]] = bench.turn_about(both)
    shape, keys = Shape(model), PROMPT + DECODE / 2
    least = shape.reading(bench.peaks, PROMPT, PROMPT / 2) + max(
        shape.writing(bench.peaks, DECODE - 1, keys),
        shape.reading(bench.peaks, SAMPLES * (DECODE - 1), keys),
    )
    work = f"{SAMPLES} samples of one prompt, `smollm2-135m`; ours, one after another"
    yield times(work, at_once, in_turn, 3, least)
