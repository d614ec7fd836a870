"""Scores a model on the sample. Usage: sample.py HOPSCOTCH answers|altered|gpu|small"""

import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

SAMPLE = Path(__file__).resolve().parents[2] / "crates" / "runtime" / "sample"
LARGE = ("--model", "smollm2-1.7b")
SMALL = ("--model", "smollm2-135m", "--adapter", "best")
Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def ask(hopscotch: str, folder: Path, questions: list[Row], *options: str | Path) -> list[bool]:
    """Runs `eval`, prints the hops behind each wrong answer, and returns which were right."""
    file, run = write(folder / "questions.jsonl", questions), folder / "run"
    command = [hopscotch, "eval", str(file), "--out", str(run)]
    if subprocess.run([*command, *map(str, options)], check=False).returncode != 0:
        sys.exit("hopscotch failed")
    # A guess that was withheld does not count.
    right = {row["id"]: row["em"] == row["answered"] == 1 for row in read(run / "scores.jsonl")}
    for episode in read(run / "traces.jsonl"):
        if not right[episode["id"]]:
            print(f"{episode['id']} {episode['trace']['question']}")
            for event in episode["trace"]["events"]:
                if event["type"] in ("query", "sub_answer", "answer"):
                    print(f"    {event['type']}: {event['text']}")
    return [right[question["id"]] for question in questions]


def ask_altered(hopscotch: str, folder: Path, questions: list[Row], *model: str) -> list[bool]:
    corpus, altered = read(SAMPLE / "corpus.jsonl"), []
    for case in read(SAMPLE / "altered.jsonl"):
        passage = next(row for row in corpus if row["id"] == case["passage_id"])
        passage["contents"] = passage["contents"].replace(case["replace"], case["with"])
        question = next(row for row in questions if row["id"] == case["question_id"])
        altered.append(question | {"golden_answers": case["golden_answers"]})
    file, index = write(folder / "corpus.jsonl", corpus), folder / "altered.index"
    subprocess.run([hopscotch, "index", file, "--out", index], check=True)
    return ask(hopscotch, folder, altered, *model, "--index", index)


def in_haste(question: str) -> str:
    return question.lower().removesuffix("?")


def with_a_typo(question: str) -> str:
    """Swaps two inner letters of one longer word, the same ones in every run."""
    chance = random.Random(question)
    pairs = [
        at
        for word in re.finditer(r"[^\W\d]{5,}", question)
        for at in range(word.start() + 1, word.end() - 2)
        if question[at] != question[at + 1]
    ]
    if not pairs:
        return question
    at = chance.choice(pairs)
    return question[:at] + question[at + 1] + question[at] + question[at + 2 :]


def check_small(hopscotch: str, folder: Path, questions: list[Row]) -> bool:
    """Whether it gets 60% of each kind as written, and three quarters as many as typed."""
    kinds = {
        "one hop": [row for row in questions if row["metadata"]["type"] == "single"],
        "two hops": [row for row in questions if row["metadata"]["hops"] == 2],
    }
    forms: dict[str, Callable[[str], str]] = {
        "as written": str,
        "in lower case, with no question mark": in_haste,
        "with a typo": with_a_typo,
    }
    index = folder / "sample.index"
    subprocess.run([hopscotch, "index", SAMPLE / "corpus.jsonl", "--out", index], check=True)
    lines, passed = [], True
    for kind, rows in kinds.items():
        needed = 0.6 * len(rows)
        for form, reword in forms.items():
            typed = [row | {"question": reword(row["question"])} for row in rows]
            own = Path(tempfile.mkdtemp(dir=folder))
            right = sum(ask(hopscotch, own, typed, *SMALL, "--index", index))
            lines.append(f"{kind}, {form}: {right} of {len(rows)}; {math.ceil(needed)} are needed")
            passed &= right >= needed
            if reword is str:
                needed = 0.75 * right
    print(*lines, sep="\n")
    return passed


def check_large(hopscotch: str, folder: Path, questions: list[Row], part: str) -> bool:
    """Whether it passes both untrained and with its shipped checkpoint."""
    two_hop = [row for row in questions if row["metadata"]["hops"] == 2]
    passed = True
    for adapter in ("none", "best"):
        own, model = Path(tempfile.mkdtemp(dir=folder)), (*LARGE, "--adapter", adapter)
        if part == "answers":
            right, bar = ask(hopscotch, own, two_hop, *model), 0.6
        elif part == "altered":
            right, bar = ask_altered(hopscotch, own, questions, *model), 0.7
        else:
            right, bar = ask(hopscotch, own, two_hop[:1], *model, "--device", "gpu"), 1.0
        print(f"{part}, --adapter {adapter}: {sum(right)} of {len(right)}; {bar:.0%} is needed")
        passed &= sum(right) / len(right) >= bar
    return passed


def main(hopscotch: str, part: str) -> None:
    questions = read(SAMPLE / "questions.jsonl")
    with tempfile.TemporaryDirectory() as name:
        if part == "small":
            sys.exit(not check_small(hopscotch, Path(name), questions))
        sys.exit(not check_large(hopscotch, Path(name), questions, part))


if __name__ == "__main__":
    main(*sys.argv[1:])
