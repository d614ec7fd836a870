"""Fits a pack's `decline` weights to runs of `eval`. Usage: calibration.py PACK.toml RUN...

The runs must have used PACK. Only answers of one hop are fitted.
"""

import json
import math
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

KEYS = ("bias", "yes_or_no", "opening", "rest", "relevance")
RIDGE = 0.3


def readings(run: Path, used: dict[str, float]) -> Iterator[list[float]]:
    """The features of each answer or guess, and then whether it was right."""
    scores = {row["id"]: row for row in map(json.loads, (run / "scores.jsonl").open())}
    for episode in map(json.loads, (run / "traces.jsonl").open()):
        events, score = episode["trace"]["events"], scores[episode["id"]]
        hops = [event for event in events if event["type"] == "sub_answer"]
        confidence = events[-1].get("confidence") or 0
        if len(hops) != 1 or not 0 < confidence < 1:
            continue
        opening, *rest = hops[0]["generation"]["logprobs"]
        if hops[0]["generation"]["text"].startswith("Guess"):
            opening = math.log(max(1 - math.exp(opening), 1e-4))
        known = [1, hops[0]["text"].lower() in ("yes", "no"), opening, sum(rest)]
        # A trace lacks the quote's relevance, but the confidence gives it away.
        odds = math.log(confidence / (1 - confidence))
        odds -= sum(used[key] * value for key, value in zip(KEYS, known, strict=False))
        yield [*known, odds / used["relevance"], score.get("cover_em") or 0]


def main(pack: str, *runs: str) -> None:
    used = tomllib.loads(Path(pack).read_text())["decompose"]["decline"]
    if not {*KEYS, "particulars"} <= used.keys() or used["particulars"] or not used["relevance"]:
        sys.exit("PACK must give every weight, with `particulars` at 0 and `relevance` not.")
    table = np.array([row for run in runs for row in readings(Path(run), used)], dtype=float)
    features, right, weights = table[:, :-1], table[:, -1], np.zeros(len(KEYS))
    for _ in range(30):
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (chance * (1 - chance)) @ features + RIDGE * np.eye(len(KEYS))
        weights += np.linalg.solve(curvature, features.T @ (right - chance) - RIDGE * weights)
    print(*(f"{key} = {weight:.2f}" for key, weight in zip(KEYS, weights, strict=True)), sep="\n")
    for below in np.arange(0, 0.9, 0.1):
        kept = right[chance >= below]
        print(f"# below = {below:.1f} keeps {len(kept)} answers, {kept.sum():.0f} of them right")


if __name__ == "__main__":
    main(*sys.argv[1:])
