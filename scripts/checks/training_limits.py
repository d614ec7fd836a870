"""Training's memory, at sizes too large for CI, and its events as TensorBoard reads them.

Usage: training_limits.py HOPSCOTCH
"""

import json
import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

TINY = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "qwen2"
CARD = 20e9
STEPS = 300
# The last third of a run may hold this much more than the first third did.
MOST_GROWTH = 1.1


def hopscotch(*arguments: object) -> Any:
    command = [sys.argv[1], *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def check_fits(model: str, tuning: str) -> None:
    step = ["--train", tuning, "--prompt", 1024, "--repeat", 1]
    result = hopscotch("bench", "--model", model, "--synthetic", *step)
    peak, estimate = result["peak_bytes"], result["estimated_bytes"]
    print(f"{model}, {tuning}: {peak / 1e9:.1f} GB at the peak; estimated {estimate / 1e9:.1f} GB")
    if peak > CARD:
        sys.exit("that does not fit 20 GB")


def train_on_lengths_that_vary(folder: Path, device: str) -> list[dict[str, Any]]:
    draws = random.Random(0)

    def chat() -> str:
        sizes = [("user", draws.randint(1, 200)), ("assistant", draws.randint(1, 60))]
        turns = [{"role": role, "content": "".join(draws.choices("abc", k=n))} for role, n in sizes]
        return json.dumps({"messages": turns})

    (folder / "chats.jsonl").write_text("\n".join(chat() for _ in range(STEPS)))
    chats = json.dumps([str(folder / "chats.jsonl")])
    (folder / "recipe.toml").write_text(f"[[stage]]\nkind = 'sft'\nbatch = 1\nchats = {chats}")
    run = folder / device
    hopscotch("train", folder / "recipe.toml", "--out", run, "--model", TINY, "--device", device)
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_bytes().splitlines()]
    return [line for line in lines if line["kind"] == "step"]


def check_levels_off(steps: list[dict[str, Any]], device: str) -> None:
    held = [step["memory_bytes"] for step in steps]
    early, late = max(held[: STEPS // 3]), max(held[-STEPS // 3 :])
    print(
        f"{device}: at most {early / 1e6:.0f} MB in the first 100 steps, {late / 1e6:.0f} in the last"
    )
    if len(held) != STEPS or late > MOST_GROWTH * early:
        sys.exit("memory does not level off")


def check_events(run: Path, steps: list[dict[str, Any]]) -> None:
    events = EventAccumulator(str(run)).Reload().Scalars("step/loss")
    for event, step in zip(events, steps, strict=True):
        if event.step != step["step"] or not math.isclose(event.value, step["loss"], rel_tol=1e-6):
            sys.exit(f"TensorBoard reads {event}, and the log has {step}")
    print(f"TensorBoard reads the same {len(events)} losses as the log has")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for device in ["cpu", "gpu"]:
            steps = train_on_lengths_that_vary(Path(folder), device)
            check_events(Path(folder, device), steps)
            check_levels_off(steps, device)
    check_fits("qwen2.5-3b", "lora")
    check_fits("qwen2.5-1.5b", "full")


if __name__ == "__main__":
    main()
