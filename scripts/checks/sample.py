"""Scores the 1.7B on the sample. Usage: sample.py HOPSCOTCH answers|altered|gpu"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SAMPLE = Path(__file__).resolve().parents[2] / "crates" / "runtime" / "sample"
Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def ask(hopscotch: str, folder: Path, questions: list[Row], *options: str | Path) -> list[bool]:
    """Runs `eval`, prints the hops behind each wrong answer, and returns which were right."""
    file, run = write(folder / "questions.jsonl", questions), folder / "run"
    command = [hopscotch, "eval", str(file), "--model", "smollm2-1.7b", "--out", str(run)]
    if subprocess.run([*command, *map(str, options)], check=False).returncode != 0:
        sys.exit("hopscotch failed")
    right = {row["id"]: row["em"] == 1 for row in read(run / "scores.jsonl")}
    for episode in read(run / "traces.jsonl"):
        if not right[episode["id"]]:
            print(f"{episode['id']} {episode['trace']['question']}")
            for event in episode["trace"]["events"]:
                if event["type"] in ("query", "sub_answer", "answer"):
                    print(f"    {event['type']}: {event['text']}")
    return [right[question["id"]] for question in questions]


def ask_altered(hopscotch: str, folder: Path, questions: list[Row]) -> list[bool]:
    corpus, altered = read(SAMPLE / "corpus.jsonl"), []
    for case in read(SAMPLE / "altered.jsonl"):
        passage = next(row for row in corpus if row["id"] == case["passage_id"])
        passage["contents"] = passage["contents"].replace(case["replace"], case["with"])
        question = next(row for row in questions if row["id"] == case["question_id"])
        altered.append(question | {"golden_answers": case["golden_answers"]})
    file, index = write(folder / "corpus.jsonl", corpus), folder / "altered.index"
    subprocess.run([hopscotch, "index", file, "--out", index], check=True)
    return ask(hopscotch, folder, altered, "--index", index)


def main(hopscotch: str, part: str) -> None:
    questions = read(SAMPLE / "questions.jsonl")
    two_hop = [row for row in questions if row["metadata"]["hops"] == 2]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if part == "answers":
            right, bar = ask(hopscotch, folder, two_hop), 0.6
        elif part == "altered":
            right, bar = ask_altered(hopscotch, folder, questions), 0.7
        else:
            right, bar = ask(hopscotch, folder, two_hop[:1], "--device", "gpu"), 1.0
    print(f"{part}: {sum(right)} of {len(right)} right; {bar:.0%} is needed")
    sys.exit(sum(right) / len(right) < bar)


if __name__ == "__main__":
    main(*sys.argv[1:])
