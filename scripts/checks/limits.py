"""Tries the limits of docs/limits.md under caps on memory and time. Usage: limits.py HOPSCOTCH"""

import json
import os
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[2] / "tests" / "fixtures"
SAMPLES = FIXTURES.parents[1] / "crates/documents/tests/documents/samples"
TERABYTE = 1 << 40
DEEP = 100_000
# Bytes of memory and seconds of processor time.
TO_REFUSE = (512 << 20, 5)
TO_WORK = (2 << 30, 60)
WORDS = "--retriever bm25"
MODEL = "--model tiny --device cpu --threads 1"
INDEX = f"{WORDS} --out out.index"


@dataclass
class Case:
    what: str
    command: str
    refusal: str | None = None  # What the error must say. None if the command must work.
    stdin: bytes = b""


def write(name: str, contents: str | bytes, size: int = 0) -> str:
    """With a size, the rest of the file is a hole."""
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    if size:
        os.truncate(name, size)
    return name


def model_with(folder: str, name: str, contents: str | bytes, size: int = 0) -> str:
    shutil.copytree(FIXTURES / "qwen2", folder)
    write(f"{folder}/{name}", contents, size)
    return folder


def config(**changes: int) -> str:
    return json.dumps(json.loads((FIXTURES / "qwen2/config.json").read_text()) | changes)


def text_cases() -> Iterator[Case]:
    ask = f"ask - --method closed-book {MODEL}"
    yield Case("a question of 2,000 characters", ask, stdin=b"why " * 500)
    yield Case("a question of 64 KiB", ask, "context", b"a" * (64 << 10))
    yield Case("a question over 64 KiB", ask, "64 KiB", b"why " * 1_000_000)
    yield Case("standard input over 4 MiB", f"generate - {MODEL}", "4 MiB", b"a" * (5 << 20))
    table = write("table.csv", "year | sales\n" + "1975 | 12.5\n" * 1_000_000)
    yield Case("a --document of 12 MB", f"ask Sales? --document {table} {MODEL}")
    rows = (json.dumps({"question": f"Who is {n}?", "answer": "a"}) + "\n" for n in range(200_000))
    scored = f"--limit 1 --method closed-book {MODEL}"
    yield Case("200,000 questions", f"eval {write('many.jsonl', ''.join(rows))} {scored}")
    huge = write("huge.jsonl", "{", TERABYTE)
    yield Case("a terabyte of questions", f"eval {huge} {scored}", "4 GiB")
    yield Case("an endless file of questions", f"eval /dev/zero {scored}", "/dev/zero")
    deep = write("deep.json", "[" * DEEP)
    yield Case("questions nested deeply", f"eval {deep} {scored}", deep)
    toml = write("deep.toml", "a = " + "[" * DEEP)
    yield Case("a prompt pack nested deeply", f"ask Who? --prompts {toml} {MODEL}", toml)
    yield Case("a recipe nested deeply", f"train {toml} --print", toml)
    yield Case(
        "a recipe of a trillion rounds",
        f"train acesearcher --print --set iterations={TERABYTE}",
        "iterations",
    )


def corpus_cases() -> Iterator[Case]:
    def passage(n: int) -> str:
        text = " ".join(f"w{(n * 31 + k * k * 7919) % 50_000}" for k in range(70))
        return json.dumps({"id": n, "text": text}) + "\n"

    corpus = write("corpus.jsonl", "".join(map(passage, range(200_000))))
    yield Case("200,000 passages", f"index {corpus} {WORDS} --out large.index")
    yield Case("a search of them", "search w1 -k 1000000 --index large.index --json")
    yield Case("a query of 4 MB", "search - --index large.index", stdin=b"w1 w2 " * 690_000)
    yield Case("257 passages by vectors", "search a -k 257", "256")
    marks = write("marks.txt", "Hello." + ")" * 1_000_000 + " x")
    yield Case("a million brackets after a stop", f"index {marks} {INDEX}")
    yield Case("one word of 50 MB", f"index {write('word.txt', 'a' * 50_000_000)} {INDEX}")
    yield from page_cases()
    wide = write("wide.csv", "text" + ",a" * 16_384 + "\nThe river." + ",1" * 16_384)
    yield Case("a sheet of 16,385 columns", f"index {wide} {INDEX}")
    yield Case("records nested deeply", f"index deep.json {INDEX}", "deep.json")
    yield Case("a terabyte to index", f"index huge.jsonl {INDEX}", "4 GiB")
    yield Case(
        "a PDF nested deeply",
        f"index {write('deep.pdf', pdf(b'', b'[' * DEEP))} {INDEX}",
        "deep.pdf",
    )
    yield from pdf_bombs()
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({TERABYTE}, 384), }}\n".encode()
    npy = write("huge.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
    yield Case(
        "vectors that claim a terabyte", f"index wide.csv --vectors {npy} --out o.index", npy
    )
    header = b"{'descr': '<f2', 'fortran_order': False, 'shape': (1, 16385), }\n"
    flat = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + b"\0\x3c" * 16_385
    yield Case(
        "vectors 16,385 wide",
        f"index wide.csv --vectors {write('w.npy', flat)} --out o.index",
        "16384",
    )
    form = b"/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /F 4 0 R >> >>"
    yield Case(
        "a PDF form that draws itself",
        f"index {write('loop.pdf', pdf(b'/F Do', form))} {INDEX}",
        "loop.pdf",
    )
    index = write("huge.index", b"HOPINDEX" + struct.pack("<IQI", 2, TERABYTE, 0))
    yield Case("an index that claims a terabyte", f"search a --index {index}", "truncated")


def pdf_bombs() -> Iterator[Case]:
    spaces = zlib.compress(b" " * (300 << 20), 1)
    flate = b"/Filter /FlateDecode"
    letters = zlib.compress(b"BT /T 1 Tf (" + b"a" * (50 << 20) + b") Tj", 1)
    bombs = {
        "300 MiB": pdf(spaces, flate),
        "300 MiB in two steps": pdf(zlib.compress(spaces), b"/Filter [/FlateDecode /FlateDecode]"),
        "300 MiB of objects": pdf(spaces, flate + b" /Type /ObjStm /N 1 /First 4"),
        "50 million letters": pdf(letters, flate),
    }
    for number, (what, bomb) in enumerate(bombs.items()):
        name = write(f"bomb{number}.pdf", bomb)
        yield Case(f"a PDF that unpacks to {what}", f"index {name} {INDEX}", "unpacks to far more")
    cut = write("cut.pdf", pdf(spaces, flate)[:-500])
    yield Case("a PDF that is cut short", f"index {cut} {INDEX}", "cut short")


def page_cases() -> Iterator[Case]:
    bold = "".join(f"<b id={n}>" for n in range(300))
    rules = "".join(f"[a{n}] {{display: none}}" for n in range(DEEP))
    spans = "<table><tr><th>a" + "<tr><td colspan=1000 rowspan=65534>b" * DEEP
    sparse = "|a" * 500 + "\n" + "|-" * 500 + "\na" * 500 + "\n\n"
    for what, name, text, refusal in [
        ("HTML nested 1,000 deep", "nested.html", "<div>" * 1000 + "The river.", None),
        ("HTML nested deeply", "deep.html", "<div><ul><li>" * DEEP, "1,024 deep"),
        ("Markdown nested deeply", "deep.md", "> - " * DEEP + "[" * DEEP, "1,024 deep"),
        ("tags that open again and again", "bold.html", f"<p>{bold}" + "<p>a" * DEEP, "unclosed"),
        ("cells that span all", "spans.html", spans, "merged cells"),
        ("rows that lack their cells", "sparse.md", sparse * 1000, "lack"),
        ("100,000 styles", "styles.html", f"<style>{rules}</style>" + "<br>" * DEEP, "million"),
        ("100,000 paragraphs", "long.html", "<div><p>The river, wide and slow.</div>" * DEEP, None),
        ("a truncated page", "cut.html", "<p>The river.<table><tr><td><a href='", None),
        ("unclosed template tags", "tags.md", "{% {{ {# a<!-- " * DEEP, None),
    ]:
        yield Case(what, f"index {write(name, text)} {INDEX}", refusal)


def pdf(stream: bytes, keys: bytes) -> bytes:
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents 4 0 R"
        b" /Resources << /XObject << /F 4 0 R >> /Font << /T << /BaseFont /Courier >> >> >> >>",
        b"<< /Length %d %s >>\nstream\n%s\nendstream" % (len(stream), keys, stream),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n%%EOF"


def changed(sample: str, part: str, *changes: tuple[bytes, bytes]) -> str:
    """A copy of an office sample, with replacements made once each in one of its parts."""
    with zipfile.ZipFile(SAMPLES / sample) as old, zipfile.ZipFile(sample, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            for before, after in changes if name == part else ():
                assert before in data, (sample, before)
                data = data.replace(before, after, 1)
            new.writestr(name, data, zipfile.ZIP_DEFLATED)
    return sample


def office_cases() -> Iterator[Case]:
    def case(what: str, name: str, refusal: str | None) -> Case:
        return Case(f"{name} {what}", f"index {name} {INDEX}", refusal)

    word, sheet = "word/document.xml", "xl/worksheets/sheet1.xml"
    parts = {"lease.docx": word, "regatta.pptx": "ppt/slides/slide1.xml", "fleet.xlsx": sheet}
    parts |= dict.fromkeys(["lease.odt", "regatta.odp", "fleet.ods"], "content.xml")
    for name, part in parts.items():
        changed(name, part, (b"</", b" " * (300 << 20) + b"</"))
        yield case("that unpacks to 300 MiB", name, "256 MiB")
        with zipfile.ZipFile(name) as bomb:
            size = struct.pack("<I", bomb.getinfo(part).file_size)
        write(name, Path(name).read_bytes().replace(size, struct.pack("<I", 9000)))
        yield case("that claims to be small", name, "damaged")
    for name in [*parts, "fleet.xls"]:
        yield case("cut short", write(name, (SAMPLES / name).read_bytes()[:2000]), "cut short")
    body, rows, end = b"<w:body>", b"<table:table-row ", b"</sheetData>"
    deep = changed("lease.docx", word, (body, body + b"<w:sdt>" * DEEP))
    yield case("nested deeply", deep, "nested")
    many = changed("lease.docx", word, (body, body + b"<p/>" * 7_000_000))
    yield case("of 7 million paragraphs", many, "256 MiB")
    wide = changed("lease.docx", word, (b'gridSpan w:val="2"', b'gridSpan w:val="4000000000"'))
    yield case("with a cell of 4 billion columns", wide, "256 MiB")
    repeat = rows + b'table:number-rows-repeated="1000000000" '
    yield case(
        "with a billion rows", changed("fleet.ods", "content.xml", (rows, repeat)), "256 MiB"
    )
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    yield case("with one far cell", changed("fleet.xlsx", sheet, (end, far + end)), None)
    long = b'<row r="9"><c r="A9" t="inlineStr"><is><t>%s</t></is></c></row>' % (b"a " * 500_000)
    below = b"<row><c/><c><v>1</v></c></row>" * 100_000
    merged = (end, long + below + end), (b"A4:A5", b"A9:A999999")
    yield case(
        "with 1 MB merged over 100,000 rows", changed("fleet.xlsx", sheet, *merged), "256 MiB"
    )


def model_cases() -> Iterator[Case]:
    def gguf(tensors: int, keys: int, rest: bytes = b"") -> bytes:
        return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys) + rest

    key = struct.pack("<Q", 1) + b"a"
    headers = {
        "a trillion tensors": gguf(TERABYTE, 0),
        "a trillion keys": gguf(0, TERABYTE),
        "a name of a terabyte": gguf(0, 1, struct.pack("<Q", TERABYTE)),
        "an array of a terabyte": gguf(0, 1, key + struct.pack("<IIQ", 9, 8, TERABYTE)),
        "arrays nested deeply": gguf(0, 1, key + b"\x09\0\0\0" + struct.pack("<IQ", 9, 1) * DEEP),
    }
    for what, header in headers.items():
        yield Case(
            f"a GGUF with {what}",
            f"generate a --model {write('a.gguf', header, 2 * TERABYTE)}",
            "a.gguf",
        )
    folders = [
        (
            "safetensors that claim a terabyte",
            "model.safetensors",
            struct.pack("<Q", TERABYTE),
            2 * TERABYTE,
        ),
        ("a config of a terabyte", "config.json", b"{", TERABYTE),
        ("a config nested deeply", "config.json", b"[" * DEEP, 0),
        ("a config of 1,025 layers", "config.json", config(num_hidden_layers=1025).encode(), 0),
        ("a config 65,568 wide", "config.json", config(hidden_size=65_568).encode(), 0),
        ("a config of 2^25 tokens", "config.json", config(vocab_size=1 << 25).encode(), 0),
        (
            "a config with heads of 8",
            "config.json",
            config(num_attention_heads=8, num_key_value_heads=4).encode(),
            0,
        ),
    ]
    for number, (what, name, contents, size) in enumerate(folders):
        yield Case(
            what,
            f"generate a --model {model_with(f'm{number}', name, contents, size)}",
            f"m{number}",
        )
    adapter = write("huge.adapter", b"HOPADAPT" + struct.pack("<II", 1, 2**32 - 1), TERABYTE)
    yield Case("an adapter of a terabyte", f"generate a --adapter {adapter} {MODEL}", adapter)
    yield Case("a context of a trillion", f"generate a --context {TERABYTE} {MODEL}", "--context")
    yield Case("an adapter of rank 257", "train quickstart --print --set lora.rank=257", "256")
    yield Case("33 questions at once", f"eval many.jsonl --batch 33 {MODEL}", "32")
    servers = ",".join(f"http://127.0.0.1:1/{n}" for n in range(65))
    yield Case("65 servers", f"generate a --model {servers}", "64")


def holds(hopscotch: Path, case: Case) -> bool:
    memory, seconds = TO_WORK if case.refusal is None else TO_REFUSE

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    start = time.monotonic()
    command = [str(hopscotch), *case.command.split()]
    done = subprocess.run(
        command, input=case.stdin, capture_output=True, preexec_fn=cap, check=False
    )
    error = done.stderr.decode(errors="replace").partition("error: ")[2].strip()
    if case.refusal is None:
        passed = done.returncode == 0
    else:
        passed = done.returncode in (1, 2) and case.refusal in error
    print(
        f"{'ok' if passed else 'FAILED'}: {case.what}, {time.monotonic() - start:.1f} s. {error[:200]}"
    )
    if not passed:
        print(f"  status {done.returncode}: {done.stderr[-300:]!r}")
    return passed


def main(hopscotch: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        os.environ.update(HF_HUB_OFFLINE="1", HOPSCOTCH_CACHE=f"{name}/cache")
        model_with("tiny", "config.json", config(max_position_embeddings=4096))
        kinds = (text_cases, corpus_cases, office_cases, model_cases)
        results = [holds(hopscotch, case) for cases in kinds for case in cases()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
