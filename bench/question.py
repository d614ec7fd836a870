"""Whole `decompose` questions. Hopscotch answers them, search and all; llama.cpp then replays the
recorded prompts and replies, keeping a cached prefix for each template."""

import json
import math
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from floor import Shape
from harness import SAMPLE, Bench, read_lines
from llama import Llama
from table import Row, times

TIMED = 10
SLOTS = 6
# The most tokens that prompts of different templates begin with alike.
CHAT_OPENING = 16
# A token and three accepted draft tokens.
MOST_A_STEP = 4


@dataclass(frozen=True)
class Call:
    """A recorded call of the model, and how much of its prompt its template's slot holds."""

    prompt: list[int]
    reply: list[int]
    slot: int
    cached: int


def choose_questions() -> list[dict[str, Any]]:
    """Two that bring the usual templates into the cache, then ten spread over the two-hop questions."""
    rest = [row for row in read_lines(SAMPLE / "questions.jsonl") if row["metadata"]["hops"] == 2]
    warm_up = [
        next(row for row in rest if row["metadata"]["type"] == kind)
        for kind in ("bridge", "comparison")
    ]
    rest = [row for row in rest if row not in warm_up]
    return warm_up + [rest[number * len(rest) // TIMED] for number in range(TIMED)]


def record(bench: Bench) -> list[dict[str, Any]]:
    file, run = bench.folder / "questions.jsonl", Path(tempfile.mkdtemp(dir=bench.folder)) / "run"
    file.write_text("".join(json.dumps(row) + "\n" for row in choose_questions()), "utf-8")
    model = bench.model("smollm2-1.7b")
    bench.run("eval", file, "--model", model, "--batch", 1, "--out", run, *bench.on_cpu)
    return read_lines(run / "traces.jsonl")


def calls_of(episodes: list[dict[str, Any]]) -> list[list[Call]]:
    """A prompt goes to the slot that holds most of it, or to a new one if its template is new."""
    slots: list[list[int]] = []

    def place(generation: dict[str, Any]) -> Call:
        prompt, reply = generation["prompt_ids"], generation["ids"]
        shared = [len(os.path.commonprefix([held, prompt[:-1]])) for held in slots]
        if max(shared, default=0) <= CHAT_OPENING and len(slots) < SLOTS:
            slots.append(prompt)
            return Call(prompt, reply, len(slots) - 1, 0)
        slot = shared.index(max(shared))
        slots[slot] = prompt
        return Call(prompt, reply, slot, shared[slot])

    events = [episode["trace"]["events"] for episode in episodes]
    return [
        [place(each["generation"]) for each in some if each.get("generation")] for some in events
    ]


def replay(llama: Llama, questions: list[list[Call]]) -> float:
    start = time.perf_counter()
    for call in (call for calls in questions for call in calls):
        llama.read(call.prompt[call.cached :], call.cached, call.slot)
        # The last token of a reply is sampled, and never read.
        llama.write(call.reply[:-1], len(call.prompt), call.slot)
    return time.perf_counter() - start


def rows(bench: Bench) -> Iterator[Row]:
    model = bench.model("smollm2-1.7b")
    questions: list[list[Call]] = []

    def time_hopscotch() -> list[float]:
        episodes = record(bench)
        questions[:] = calls_of(episodes)
        return [sum(episode["seconds"] for episode in episodes[-TIMED:])]

    def time_llama_cpp(flash_attention: bool) -> list[float]:
        with closing(Llama(model, bench.threads, flash_attention, SLOTS)) as llama:
            replay(llama, questions[:-TIMED])
            return [replay(llama, questions[-TIMED:])]

    [ours], [plain], [flash] = bench.turn_about(
        time_hopscotch, partial(time_llama_cpp, False), partial(time_llama_cpp, True)
    )
    shape, calls = Shape(model), [call for calls in questions[-TIMED:] for call in calls]
    least = 0.0
    for call in calls:
        length = len(call.prompt)
        least += shape.reading(bench.peaks, length - call.cached, (length + call.cached) / 2)
        least += shape.writing(bench.peaks, math.ceil((len(call.reply) - 1) / MOST_A_STEP), length)
    read = sum(len(call.prompt) - call.cached for call in calls) / TIMED
    written = sum(len(call.reply) for call in calls) / TIMED
    work = (
        f"A question ({read:.0f} new tokens read, {written:.0f} written), `smollm2-1.7b`; llama.cpp"
    )
    yield times(work, ours / TIMED, min(plain, flash) / TIMED, 1.3, least / TIMED)
