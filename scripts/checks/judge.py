"""Measures a judge on AmbigQA's annotations. Usage: judge.py HOPSCOTCH JUDGE [EVAL OPTION]...

Half of the answers are another spelling of the gold one. The other half answer another reading of
the same question, so they are of the right kind, and wrong.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

QUESTIONS = Path(__file__).resolve().parents[3] / "shared" / "data" / "qa" / "ambigqa.dev.jsonl"
EACH = 30
Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write(path: Path, rows: list[Row]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def letters(text: str) -> str:
    return re.sub(r"\b(a|an|the)\b|\W", "", text.lower())


def cases() -> list[Row]:
    found: dict[str, list[Row]] = {"same": [], "different": []}
    for row in read(QUESTIONS):
        (gold, *aliases), (other, *_), *_ = row["metadata"]["answer_groups"]
        aliases = [alias for alias in aliases if letters(alias) != letters(gold)]
        kind, answer = ("same", aliases[0]) if aliases else ("different", other)
        # Two numbers never reach the judge.
        if re.search("[a-z]", letters(gold)):
            case = {key: row[key] for key in ("id", "question")} | {"golden_answers": [gold]}
            found[kind].append(case | {"metadata": {"type": kind, "given": answer}})
    return found["same"][:EACH] + found["different"][:EACH]


def main(hopscotch: str, judge: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        file, run = Path(name) / "cases.jsonl", Path(name) / "run"
        write(file, cases())
        given = {case["id"]: case["metadata"]["given"] for case in cases()}
        command = [hopscotch, "eval", str(file), "--out", str(run), "--json", *options]
        command += ["--method", "closed-book", "--model", "smollm2-135m"]
        # A real run, whose answers are then replaced.
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        episodes = read(run / "traces.jsonl")
        for episode in episodes:
            finding = {"text": given[episode["id"]], "found": None, "evidence": []}
            episode["trace"]["events"][-1]["findings"] = [finding]
        write(run / "traces.jsonl", episodes)
        results = json.loads(subprocess.check_output([*command, "--judge", judge]))
    for kind, group in results["by_type"].items():
        print(f"{kind}: {judge} accepts {group['judged'] * group['n']:.0f} of {group['n']}")


if __name__ == "__main__":
    main(*sys.argv[1:])
