"""Records what CPython 3.11 makes of the evaluator's test programs. Usage: python_programs.py

It reads programs.txt and expressions.txt in crates/python/tests/fixtures, adds seeded arithmetic,
and writes cpython.jsonl there.
"""

import contextlib
import io
import json
import random
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[2] / "crates/python/tests/fixtures"
DRAWS = 20


def written() -> Iterator[str]:
    yield from (FIXTURES / "programs.txt").read_text("utf-8").split("---\n")
    for line in (FIXTURES / "expressions.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            yield ("import math\n" if "math." in line else "") + f"ans = {line}"


def drawn(draw: random.Random) -> Iterator[str]:
    x = round(draw.uniform(-1, 1) * 10 ** draw.randint(-3, 18), draw.randint(3, 6))
    y = round(draw.uniform(0.5, 3), 3)
    a = draw.randint(-(10 ** draw.randint(1, 40)), 10**20)
    b = draw.choice([-1, 1]) * draw.randint(1, 10 ** draw.randint(1, 25))
    n = draw.randint(0, 9)
    spec = "".join(
        draw.choice(choices)
        for choices in (["", "*<", "^", "="], ["", "+"], ["", "#"], ["", "012", "9"], ["", ","])
    )
    yield f"x, y = {x}, {y}\nans = x / y, x // y, x % y, round(x, {n - 3}), round(x)"
    yield f"a, b = {a}, {b}\nans = a * b, a / b, a // b, a % b, a & b, round(a, -{n}), float(a)"
    yield f"import math\ny = {y}\nans = y ** {n + 2}, y ** (1 / {n + 2}), math.exp(y), math.log(y)"
    yield f"ans = [format({x}, '{spec}.{n}' + kind) for kind in ['f', 'e', 'g', '%', '']]"
    yield f"ans = format({a}, '{spec}'), format({x}, '{spec}')"


def record(source: str) -> dict[str, str | None]:
    variables: dict[str, object] = {"__name__": "__main__"}
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed):
            exec(source, variables)  # noqa: S102
    except SyntaxError:
        return {"source": source, "raises": "SyntaxError"}
    except Exception as error:  # noqa: BLE001
        return {"source": source, "raises": type(error).__name__}
    ans = str(variables["ans"]) if "ans" in variables else None
    return {"source": source, "ans": ans, "printed": printed.getvalue()}


def main() -> None:
    if sys.version_info[:2] != (3, 11):
        sys.exit("run this with Python 3.11: later versions sum floats differently")
    warnings.simplefilter("ignore")
    draw = random.Random(0)
    sources = [*written(), *(source for _ in range(DRAWS) for source in drawn(draw))]
    lines = (json.dumps(record(source)) + "\n" for source in sources)
    (FIXTURES / "cpython.jsonl").write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
