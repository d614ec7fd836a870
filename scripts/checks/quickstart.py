"""`train quickstart` runs both stages, beats its start on dev, and says how to open the page.

Usage: quickstart.py HOPSCOTCH RUN
"""

import json
import subprocess
import sys
import time
from pathlib import Path


def main() -> None:
    hopscotch, run = sys.argv[1:]
    start = time.monotonic()
    command = [hopscotch, "train", "quickstart", "--out", run]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(f"{printed}\nIt took {(time.monotonic() - start) / 60:.1f} minutes.")
    lines = [json.loads(line) for line in Path(run, "metrics.jsonl").read_bytes().splitlines()]
    scores = [line["em"] for line in lines if line["kind"] == "eval"]
    stepped = {line["stage"] for line in lines if line["kind"] == "step"}
    if stepped != {"sft", "self-play-1"}:
        sys.exit(f"only these stages took steps: {stepped}")
    if scores[-1] <= scores[0]:
        sys.exit(f"it did not improve: {scores}")
    if "--format site" not in printed:
        sys.exit("it did not say how to open the page")


if __name__ == "__main__":
    main()
