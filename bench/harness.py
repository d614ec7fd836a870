"""What every comparison needs: the binaries, the model files, and taking turns."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from floor import Peaks

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "crates" / "runtime" / "sample"
PROMPT, DECODE = 512, 64
QUANTS = {"smollm2-135m": "Q8_0", "smollm2-360m": "Q8_0", "smollm2-1.7b": "Q4_0"}


def output_of(*command: object, given: str | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=given, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Bench:
    def __init__(self, binaries: Path, peers: Path, folder: Path, threads: int, rounds: int):
        self.binaries, self.peers, self.folder = binaries, peers, folder
        self.threads, self.rounds = threads, rounds
        self.hopscotch = binaries / "hopscotch"
        self.on_cpu = ["--device", "cpu", "--threads", str(threads)]

    @cached_property
    def peaks(self) -> Peaks:
        return Peaks(**json.loads(output_of(self.binaries / "peaks", self.threads)))

    def model(self, preset: str) -> Path:
        """The one GGUF file that both sides run."""
        path = self.folder / f"{preset}.gguf"
        if not path.exists():
            output_of(self.hopscotch, "export", "--model", preset, "--out", path)
        return path

    def run(self, *arguments: object) -> Any:
        return json.loads(output_of(self.hopscotch, *arguments, "--json"))

    def speed(self, model: Path, prompt: int, decode: int, *options: object) -> Any:
        sizes = ["--prompt", prompt, "--decode", decode, "--repeat", 1]
        return self.run("bench", "--model", model, *sizes, *options)

    def turn_about(self, *sides: Callable[[], Sequence[float]]) -> list[list[float]]:
        """Each side's medians, over rounds in which every side has one turn."""
        rounds = [[side() for side in sides] for _ in range(self.rounds)]
        return [[statistics.median(values) for values in zip(*turns)] for turns in zip(*rounds)]
