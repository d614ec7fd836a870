"""How much of what Poppler's `pdftotext` finds in some PDFs is in our passages.

Usage: pdf_text.py PASSAGES [PDF]...

PASSAGES is the program that prints a file's passages as JSON lines. Ten PDFs from Debian's
documentation packages are fetched and scored with those that are named. The bars are for all
of them together.

All that is expected comes from `pdftotext`, and none of it from our reader:
- A word is a run of letters and digits, after NFKC and case folding.
- A running head is a page's first or last row by `pdftotext -bbox-layout`, if it is in the top or
  bottom 15%, and either comes again at that height on another page, numbers aside, or has a part
  that is only a number.
- Running text is two or more lines in a row, each with five or more words of two or more letters.
  Its pairs are the neighbouring words in and across those lines.
A word or pair counts as often as it occurs. A heading counts once, though many passages carry it.
"""

import gzip
import html
import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from pathlib import Path

WORDS, PAIRS = 0.99, 0.97
MARGIN = 0.15
# A package, and the end of its file's path.
DEBIAN = [
    ("bash-doc", "bash.pdf"),  # groff and Ghostscript
    ("cups-filters", "form_russian.pdf"),  # LibreOffice
    ("debian-history", "project-history.de.pdf"),  # XeTeX
    ("debian-refcard", "refcard-en-a4.pdf"),  # DBLaTeX, in three columns
    ("fontconfig", "fontconfig-user.pdf"),  # JadeTeX
    ("groff", "sample_docs.pdf"),  # gropdf
    ("libtasn1-doc", "libtasn1.pdf"),  # Texinfo
    ("python-reportlab-doc", "reportlab-userguide.pdf"),  # ReportLab
    ("ruby-prawn-doc", "manual.pdf"),  # Prawn
    ("xorg-docs", "XACE-Spec.pdf"),  # Apache FOP
]


@dataclass
class Line:
    top: float
    bottom: float
    text: str


@dataclass
class Score:
    words: Counter[str]
    pairs: Counter[tuple[str, str]]


def output(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode(errors="replace")


def fetch(package: str, name: str, folder: Path) -> Path:
    output("apt-get", "download", "-qq", package, folder=folder)
    output("dpkg-deb", "--extract", next(folder.glob(f"{package}_*.deb")), folder / package)
    found = next(path for path in (folder / package).rglob(f"{name}*") if not path.is_symlink())
    data, pdf = found.read_bytes(), folder / f"{package}-{name}"
    pdf.write_bytes(gzip.decompress(data) if found.suffix == ".gz" else data)
    return pdf


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def poppler_pages(pdf: Path) -> list[list[Line]]:
    """Each page's lines, without spaces, and with heights as shares of the page's."""
    pages = []
    for page in output("pdftotext", "-q", "-bbox-layout", pdf, "-").split("<page ")[1:]:
        height, lines = float(page.split('"')[3]), []
        for line in page.split("<line ")[1:]:
            box = line.split('"')
            text = html.unescape("".join(re.findall(r">([^<]*)</word>", line)))
            lines.append(Line(float(box[3]) / height, float(box[7]) / height, text))
        pages.append(lines)
    return pages


def running_heads(pages: list[list[Line]]) -> list[Counter[str]]:
    """For each page, the letters and digits of each line of them."""

    def outer_rows(page: list[Line]) -> list[list[Line]]:
        first = min((line.bottom for line in page), default=0)
        last = max((line.top for line in page), default=1)
        head = [line for line in page if line.top < first and line.bottom < MARGIN]
        foot = [line for line in page if line.bottom > last and line.top > 1 - MARGIN]
        return [row for row in (head, foot) if row]

    def masked(row: list[Line]) -> tuple[float, str]:
        text = " ".join(sorted(re.sub(r"\d+", "0", line.text) for line in row))
        return round(row[0].top, 2), text

    def has_number(row: list[Line]) -> bool:
        return any(re.fullmatch(r"\d+|[ivx]+", line.text) for line in row)

    seen = Counter(masked(row) for page in pages for row in outer_rows(page))
    heads = [
        [row for row in outer_rows(page) if seen[masked(row)] > 1 or has_number(row)]
        for page in pages
    ]
    return [Counter("".join(words(line.text)) for row in rows for line in row) for rows in heads]


def expected(pdf: Path) -> Score:
    def is_running(line: list[str]) -> bool:
        return sum(word.isalpha() and len(word) > 1 for word in line) >= 5

    score = Score(Counter(), Counter())
    pages = output("pdftotext", "-q", pdf, "-").split("\f")
    for page, heads in zip(pages, running_heads(poppler_pages(pdf)), strict=False):
        body = []
        for line in map(words, page.split("\n")):
            if heads["".join(line)] > 0:
                heads["".join(line)] -= 1
            else:
                body.append(line)
        for running, group in groupby(body, is_running):
            lines = list(group)
            score.words.update(chain(*lines))
            if running and len(lines) > 1:
                score.pairs.update(pairwise(chain(*lines)))
    return score


def ours(program: Path, pdf: Path) -> Score:
    found: list[str] = []
    above: list[str] = []
    for passage in map(json.loads, output(program, pdf).split("\n")[:-1]):
        path = passage["title"].split(": ")
        new = [heading for at, heading in enumerate(path) if path[: at + 1] != above[: at + 1]]
        found += words(" ".join([*new, passage["text"]]))
        above = path
    return Score(Counter(found), Counter(pairwise(found)))


def report(name: str, counts: list[int]) -> bool:
    held_words, all_words, held_pairs, all_pairs = counts

    def share(held: int, total: int) -> str:
        return f"{held / total:7.2%} of {total:7,}" if total else f"{'none':>18}"

    print(f"{share(held_words, all_words)} words  {share(held_pairs, all_pairs)} pairs  {name}")
    return held_words >= WORDS * all_words and held_pairs >= PAIRS * all_pairs


def score_all(program: Path, pdfs: list[Path]) -> bool:
    rows = []
    for pdf in pdfs:
        want, have = expected(pdf), ours(program, pdf)
        held_words, held_pairs = want.words & have.words, want.pairs & have.pairs
        rows.append([held_words.total(), want.words.total()])
        rows[-1] += [held_pairs.total(), want.pairs.total()]
        report(pdf.name, rows[-1])
    return report(f"all {len(pdfs)}", [sum(column) for column in zip(*rows, strict=True)])


def main() -> None:
    program, *named = map(Path, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        debian = [fetch(package, name, Path(folder)) for package, name in DEBIAN]
        passed = score_all(program, named + debian)
    if not passed:
        sys.exit(f"error: under {WORDS:.0%} of the words or {PAIRS:.0%} of the pairs")


if __name__ == "__main__":
    main()
