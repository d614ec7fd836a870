"""Our commands ask real llama-servers on loopback. Usage: server.py HOPSCOTCH LLAMA_CPP_BIN"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from interchange import run
from sample import SAMPLE, read

KEY = "a-made-up-key"
QUESTIONS = SAMPLE / "questions.jsonl"
SEARCH = ("--retriever", "bm25")


def free_port() -> int:
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return int(listener.getsockname()[1])


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    """It listens before it has loaded, and the 503s in between are ours to retry."""
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    sys.exit("llama-server did not start")


def checks(hopscotch: str, url: str, gguf: Path) -> dict[str, bool]:
    def call(*arguments: str | Path, model: str | Path = url) -> Any:
        return json.loads(run(hopscotch, *arguments, "--model", model, "--json").stdout)

    def story(seed: int) -> Any:
        return call(
            "generate", "Tell a story.", "--max-tokens=16", "--temperature=1", f"--seed={seed}"
        )["text"]

    def answers(model: str | Path, name: str) -> list[str]:
        out = gguf.with_name(name)
        call(
            "eval",
            QUESTIONS,
            "--limit=10",
            "--method=rag",
            *SEARCH,
            "--judge",
            url,
            "--out",
            out,
            model=model,
        )
        episodes = sorted(read(out / "traces.jsonl"), key=lambda episode: episode["id"])
        return [episode["trace"]["events"][-1]["text"] for episode in episodes]

    os.environ["HOPSCOTCH_API_KEY"] = "a-wrong-key"
    refused = subprocess.run(
        [hopscotch, "generate", "Hi", "--model", url], capture_output=True, text=True, check=False
    )
    os.environ["HOPSCOTCH_API_KEY"] = KEY
    agreed = sum(
        ours == theirs
        for ours, theirs in zip(answers(gguf, "ours"), answers(url, "theirs"), strict=True)
    )
    searched = call("ask", "Who directed Jaws?", "--method=search", *SEARCH)
    turns = [event for event in searched["trace"]["events"] if event["type"] == "turn"]
    out = gguf.with_name("mined.jsonl")
    mined = call(
        "mine",
        QUESTIONS,
        "--limit=3",
        "--samples=4",
        "--method=rag",
        *SEARCH,
        "--judge",
        url,
        "--out",
        out,
    )
    return {
        "a wrong key is explained": "401" in refused.stderr
        and "HOPSCOTCH_API_KEY" in refused.stderr,
        "a seed repeats its reply, and another does not": story(1) == story(1) != story(2),
        f"{agreed} of 10 greedy answers are our engine's; 8 are needed": agreed >= 8,
        "a search's stop string is recovered": any(
            turn["generation"]["stop"] == "</search>" for turn in turns
        ),
        "an echoed start is left out": turns[0]["text"].count("First I need to find") == 1,
        "mine names the served model": mined["by"]["models"] == [gguf.name] and len(read(out)) == 3,
    }


def fleet_checks(hopscotch: str, first: str, tools: str, gguf: Path) -> dict[str, bool]:
    """A second server shares the work, and is killed once it has done some."""
    results = {}
    commands = {
        "eval": ("--limit=24", "--batch=4", "--out", gguf.with_name("shared")),
        "mine": ("--limit=6", "--samples=4", "--batch=1", "--out", gguf.with_name("shared.jsonl")),
    }
    for name, options in commands.items():
        log = gguf.with_name(f"{name}.log")
        with serving(tools, gguf, log) as (second, url):
            os.environ["HOPSCOTCH_API_KEYS"] = f"{first}={KEY},{url}={KEY}"
            run(hopscotch, "generate", "Hi", "--max-tokens=1", "--model", url)
            both = f"{first},{url}"
            command = [hopscotch, name, QUESTIONS, "--method=rag", *SEARCH, *options, "--json"]
            command += ["--model", both, "--judge", both]
            pipe = subprocess.PIPE
            with subprocess.Popen(list(map(str, command)), stdout=pipe, stderr=pipe) as ours:
                # The first three are greetings.
                while ours.poll() is None and log.read_text().count("total time") < 7:
                    time.sleep(0.01)
                second.kill()
                printed, notes = ours.communicate()
        scores = json.loads(printed or "{}")
        results[f"{name} loses no question when one of two servers is killed"] = (
            ours.returncode == 0
            and b"is passed over" in notes
            and scores["n"] == {"eval": 24, "mine": 6}[name]
            and not scores.get("failed")
        )
    return results


@contextmanager
def serving(tools: str, gguf: Path, log: Path) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    port = free_port()
    command = [f"{tools}/llama-server", "--model", str(gguf), "--ctx-size", "8192"]
    command += ["--threads", "1", "--api-key", KEY, "--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            wait_for(server, port)
            yield server, f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def main(hopscotch: str, tools: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        gguf = Path(name) / "smollm2-135m.gguf"
        run(hopscotch, "export", "--model", "smollm2-135m", "--out", gguf)
        with serving(tools, gguf, gguf.with_name("first.log")) as (_, url):
            results = checks(hopscotch, url, gguf) | fleet_checks(hopscotch, url, tools, gguf)
    for claim, holds in results.items():
        print(f"{'ok' if holds else 'FAILED'}: {claim}")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
