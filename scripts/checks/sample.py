"""Scores the 1.7B on the sample. Usage: sample.py HOPSCOTCH answers|altered|gpu"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SAMPLE = Path(__file__).resolve().parents[2] / "crates" / "runtime" / "sample"
Row = dict[str, Any]


def read(name: str) -> list[Row]:
    return [json.loads(line) for line in (SAMPLE / name).read_text("utf-8").splitlines()]


def write(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    return path


def ask(hopscotch: str, folder: Path, questions: list[Row], *options: str | Path) -> list[bool]:
    """Prints each episode as it ends, and returns which were right."""
    file = write(folder / "questions.jsonl", questions)
    command = [hopscotch, "ask", "--model", "smollm2-1.7b", "--questions", str(file)]
    right = []
    with subprocess.Popen([*command, *map(str, options)], stdout=subprocess.PIPE) as process:
        for line in process.stdout or []:
            row = json.loads(line)
            right.append(row["em"] == 1)
            verdict = "right" if right[-1] else f"wrong, wanted {row['golden_answers'][0]}"
            print(f"{row['id']} {row['question']} {row['answer']} ({verdict})")
            for step in row["steps"]:
                print(f"    {step['question']} {step['answer']}", flush=True)
    if process.returncode != 0:
        sys.exit("hopscotch failed")
    return right


def ask_altered(hopscotch: str, folder: Path, questions: list[Row]) -> list[bool]:
    corpus, altered = read("corpus.jsonl"), []
    for case in read("altered.jsonl"):
        passage = next(row for row in corpus if row["id"] == case["passage_id"])
        passage["contents"] = passage["contents"].replace(case["replace"], case["with"])
        question = next(row for row in questions if row["id"] == case["question_id"])
        altered.append(question | {"golden_answers": case["golden_answers"]})
    file, index = write(folder / "corpus.jsonl", corpus), folder / "altered.index"
    subprocess.run([hopscotch, "index", file, "--out", index], check=True)
    return ask(hopscotch, folder, altered, "--index", index)


def main(hopscotch: str, part: str) -> None:
    questions = read("questions.jsonl")
    two_hop = [row for row in questions if row["metadata"]["hops"] == 2]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if part == "answers":
            right, bar = ask(hopscotch, folder, two_hop), 0.6
            for kind in ("bridge", "comparison"):
                some = [r for r, q in zip(right, two_hop) if q["metadata"]["type"] == kind]
                print(f"{kind}: {sum(some)} of {len(some)}")
        elif part == "altered":
            right, bar = ask_altered(hopscotch, folder, questions), 0.7
        else:
            right, bar = ask(hopscotch, folder, two_hop[:1], "--device", "gpu"), 1.0
    print(f"{part}: {sum(right)} of {len(right)} right; {bar:.0%} is needed")
    sys.exit(sum(right) / len(right) < bar)


if __name__ == "__main__":
    main(*sys.argv[1:])
