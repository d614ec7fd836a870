"""Writes the passages behind 2Wiki's dev questions as a user's folder: Markdown, and one in ten as PDF.

Usage: documents.py DATA FOLDER
"""

import json
import sys
import textwrap
from pathlib import Path


def literal(text: str) -> bytes:
    escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return b"(" + escaped.encode("latin-1") + b")"


def pdf(title: str, text: str) -> bytes:
    lines = textwrap.wrap(text, 90, break_on_hyphens=False)
    drawn = b"BT /F 10 Tf 12 TL 50 800 Td " + b" ' ".join(map(literal, lines)) + b" ' ET"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(drawn), drawn),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        b"<</Title %s>>" % literal(title),
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 7\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer\n<</Size 7/Root 1 0 R/Info 6 0 R>>\nstartxref\n%d\n%%%%EOF\n" % len(body)
    return body + table + trailer


def main() -> None:
    data, folder = map(Path, sys.argv[1:])
    questions = (data / "qa/2wikimultihopqa.dev.jsonl").read_bytes().splitlines()
    wanted = {name for line in questions for name in json.loads(line)["metadata"]["supporting_ids"]}
    folder.mkdir(parents=True, exist_ok=True)
    for part in sorted((data / "corpus").glob("*.jsonl")):
        for passage in map(json.loads, part.read_bytes().splitlines()):
            if passage["id"] not in wanted:
                continue
            title, text = passage["contents"].split("\n", 1)
            title, path = title.strip('"'), folder / passage["id"]
            if int(passage["id"]) % 10 == 0 and passage["contents"].isascii():
                path.with_suffix(".pdf").write_bytes(pdf(title, text))
            else:
                path.with_suffix(".md").write_text(f"# {title}\n\n{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
