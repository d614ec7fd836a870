"""Scores a model on everyday questions. Usage: everyday.py HOPSCOTCH DOCUMENTS OUT MODEL

DOCUMENTS holds a folder NAME for each NAME.dev.jsonl. The runs are kept in OUT.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import mean
from typing import Any

SMALL_BARS = (0.50, 0.75, 0.75, 0.60)
BARS = {"smollm3-3b": (0.88, 0.90, 0.85, 0.95)}


def score(hopscotch: str, questions: Path, out: Path, model: str) -> list[dict[str, Any]]:
    name = questions.name.removesuffix(".dev.jsonl")
    flags = ["--index", str(questions.with_name(name)), "--model", model, "--device", "cpu"]
    command = [hopscotch, "eval", str(questions), *flags, "--out", str(out / name)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return [json.loads(line) for line in (out / name / "scores.jsonl").read_bytes().splitlines()]


def main(hopscotch: str, documents: str, out: str, model: str) -> None:
    files, folder = sorted(Path(documents).glob("*.dev.jsonl")), Path(out) / model
    if not files:
        sys.exit(f"{documents} has no *.dev.jsonl")
    shutil.rmtree(folder, ignore_errors=True)
    rows = [row for file in files for row in score(hopscotch, file, folder, model)]
    measures = {
        "Right, of those with an answer": [row.get("right") for row in rows],
        "Right, of the answers given": [row.get("precision") for row in rows],
        "Declined, of those with none": [row.get("declined") for row in rows],
        "Right, of yes or no": [row["right"] for row in rows if row["type"] == "yesno"],
    }
    passed = True
    for (label, scores), bar in zip(measures.items(), BARS.get(model, SMALL_BARS), strict=True):
        given = [it for it in scores if it is not None]
        print(f"{label}: {mean(given):.2f} ({sum(given):.0f} of {len(given)}); {bar} is needed")
        passed &= mean(given) >= bar
    sys.exit(not passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
