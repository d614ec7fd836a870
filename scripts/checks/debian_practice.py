"""Makes the practice file on Debian's manuals, whose text the repository does not hold.

Each passage in the questions' file is a title, and the first and last words of its text.
Usage, on Debian 12: debian_practice.py QUESTIONS.jsonl > debian.jsonl
"""

import html
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGES = [
    "debian-handbook",
    "debian-policy",
    "developers-reference",
    "postgresql-doc-15",
    "python-django-doc",
]
LONGEST_PASSAGE = 600


def plain(path: Path) -> str:
    blocks = re.sub("</(p|div|dt|td|li)>", " ", path.read_text(errors="replace"))
    return " ".join(html.unescape(re.sub("<[^>]*>", "", blocks)).split())


def manuals() -> str:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["apt-get", "download", *PACKAGES], cwd=folder, stdout=sys.stderr, check=True
        )
        for package in Path(folder).glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, folder], check=True)
        files = Path(folder).rglob("*.html")
        # The handbook's translations hold its English too.
        english = (it for it in files if not re.search("/(?!en-US)[a-z]{2}-[A-Z]{2}/", str(it)))
        return "\n".join(plain(it) for it in sorted(english) if it.is_file())


def between(text: str, first: str, last: str) -> str | None:
    start = -1
    while (start := text.find(first, start + 1)) >= 0:
        end = text.find(last, start + len(first), start + LONGEST_PASSAGE)
        if end >= 0:
            return text[start : end + len(last)]
    return None


def main() -> None:
    text, lines = manuals(), Path(sys.argv[1]).read_text().splitlines()
    made = 0
    for line in map(json.loads, lines):
        line["passages"] = [[title, between(text, *ends)] for title, *ends in line["passages"]]
        if all(found for _, found in line["passages"]):
            print(json.dumps(line, ensure_ascii=False))
            made += 1
    print(f"Found the passages of {made} of {len(lines)} lines.", file=sys.stderr)


if __name__ == "__main__":
    main()
