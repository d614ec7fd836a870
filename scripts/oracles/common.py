"""What the fixture scripts share."""

import json
from pathlib import Path
from typing import Any

FIXTURES = Path(__file__).resolve().parents[2] / "tests" / "fixtures"


def write_json(path: Path, value: dict[str, Any] | list[Any]) -> None:
    """Writes a top-level entry a line, which keeps files small and diffs readable."""

    def compact(item: Any) -> str:
        return json.dumps(item, ensure_ascii=False)

    if isinstance(value, dict):
        lines = [f"{compact(key)}: {compact(item)}" for key, item in value.items()]
        opening, closing = "{", "}"
    else:
        lines = [compact(item) for item in value]
        opening, closing = "[", "]"
    body = ",\n  ".join(lines)
    path.write_text(f"{opening}\n  {body}\n{closing}\n", encoding="utf-8")


def rounded(values: list[float]) -> list[float]:
    return [round(value, 6) for value in values]
