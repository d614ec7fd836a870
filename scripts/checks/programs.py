"""Our evaluator gives CPython's values. Usage: programs.py EVALUATE [RESULTS.jsonl...]

EVALUATE is built by `cargo build --release -p hopscotch-python --example evaluate`. The programs are
the gold derivations of TAT-QA and FinQA dev, and those in any files that `hopscotch eval` wrote.
CPython runs them with a time-out in an empty folder, but with no sandbox: pass only files you trust.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[3] / "shared/data/qa"
BOUND = 0.95
SECONDS = 10

# Reads a program, and writes what the example `evaluate` would.
DRIVER = """
import contextlib, io, json, sys
source, variables, printed = sys.stdin.read(), {"__name__": "__main__"}, io.StringIO()
with contextlib.redirect_stdout(printed):
    exec(source, variables)
ans = str(variables["ans"]) if "ans" in variables else None
print(json.dumps({"ans": ans, "printed": printed.getvalue()}))
"""

FINQA_STEPS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "exp": "{} ** {}",
    "greater": "'yes' if {} > {} else 'no'",
    "table_sum": "sum(row)",
    "table_max": "max(row)",
    "table_min": "min(row)",
    "table_average": "sum(row) / len(row)",
}


def records(path: Path) -> Iterator[Any]:
    if not path.is_file():
        sys.exit(f"{path} is not a file")
    with path.open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield json.loads(line)
            except json.JSONDecodeError as error:
                sys.exit(f"{path}, line {number}: expected one JSON value a line ({error.msg})")


def arithmetic(text: str) -> str:
    """Drops currency signs and thousands separators, and spells out percentages."""
    text = re.sub(r"\$|(?<=\d),(?=\d{3})", "", text).replace("[", "(").replace("]", ")")
    return re.sub(r"([\d.]+)%", r"(\1 / 100)", text).strip()


def tatqa() -> Iterator[str]:
    """A derivation is arithmetic, a comparison, items to count, or prose, which is left out."""
    for record in records(DATA / "tatqa.dev.jsonl"):
        derivation = record["metadata"].get("derivation", "")
        if derivation and record["metadata"]["type"] == "count":
            yield f"ans = len({derivation!r}.split('##'))"
        elif re.fullmatch(r"[-+*/<>()\[\]$%,.\d\s]+", derivation):
            yield f"ans = {arithmetic(derivation)}"


def finqa_operand(text: str) -> str:
    return (
        f"({arithmetic(text.replace('const_m', '-').replace('const_', '').replace('#', 'step'))})"
    )


def finqa() -> Iterator[str]:
    for record in records(DATA / "finqa.dev.jsonl"):
        metadata, lines = record["metadata"], []
        steps = re.findall(r"(\w+)\((.*?), ([^,]*?)\)(?:, |$)", metadata["program"])
        for number, (operation, first, second) in enumerate(steps):
            if operation.startswith("table_"):
                cells = next(row[1:] for row in metadata["table"] if row[0] == first)
                lines.append(f"row = [float(c.split('(')[0].strip('$% ')) for c in {cells!r}]")
            value = FINQA_STEPS[operation].format(finqa_operand(first), finqa_operand(second))
            lines.append(f"step{number} = {value}")
        yield "\n".join([*lines, f"ans = step{len(steps) - 1}"])


def programs_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        if value.get("type") == "program" and isinstance(value.get("source"), str):
            yield value["source"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from programs_in(item)


def in_cpython(source: str) -> object:
    """None if CPython does not run the program to its end."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", DRIVER],
                input=source.encode(),
                capture_output=True,
                cwd=folder,
                env={},
                timeout=SECONDS,
                check=True,
            )
            return json.loads(done.stdout)
        except (subprocess.SubprocessError, json.JSONDecodeError):
            return None


def check(name: str, sources: list[str], evaluate: str) -> bool:
    lines = "".join(json.dumps(source) + "\n" for source in sources).encode()
    done = subprocess.run([evaluate], input=lines, stdout=subprocess.PIPE, check=True)
    ran = same = with_ans = 0
    for source, line in zip(sources, done.stdout.splitlines(), strict=True):
        theirs, ours = in_cpython(source), json.loads(line)
        if theirs is None:
            continue
        ran += 1
        same += ours == theirs
        with_ans += ours == theirs and ours["ans"] is not None
        if ours != theirs:
            print(f"{source}\n  CPython: {theirs}\n     ours: {ours}\n", file=sys.stderr)
    print(
        f"{name}: {len(sources)} programs, CPython runs {ran}, and {same} of those give its value "
        f"and output ({same / max(ran, 1):.1%}; {with_ans} set ans)"
    )
    return ran > 0 and same >= BOUND * ran


def main() -> None:
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_file():
        sys.exit(__doc__)
    sets = {"TAT-QA dev": list(tatqa()), "FinQA dev": list(finqa())}
    for name in sys.argv[2:]:
        sets[name] = list(programs_in(list(records(Path(name)))))
    evaluate = str(Path(sys.argv[1]).resolve())
    failed = [name for name, sources in sets.items() if not check(name, sources, evaluate)]
    if failed:
        sys.exit(f"under {BOUND:.0%}, or nothing to compare: {', '.join(failed)}")


if __name__ == "__main__":
    main()
