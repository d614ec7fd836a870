"""Checks that llama.cpp tokenises alike with our GGUF files and with its own converter's."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tokenizers import Tokenizer

from texts import all_texts


def tokenise(model: Path, text: str) -> list[int]:
    program = Path(os.environ["LLAMA_CPP_BIN"]) / "llama-tokenize"
    options = ["--ids", "--stdin", "--no-escape", "--log-disable"]
    command = [str(program), "--model", str(model), *options]
    output = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    ids: list[int] = json.loads(output.stdout)
    return ids


def main() -> None:
    text = "\n".join(all_texts())
    for name in ["qwen2", "qwen3", "smollm2-135m", "e5-small"]:
        folder = Path(sys.argv[1]) / name
        ours = tokenise(folder / "ours.gguf", text)
        if not ours or ours != tokenise(folder / "theirs.gguf", text):
            sys.exit(f"{name}: llama.cpp gives other ids with our file")
        print(f"{name}: llama.cpp gives the same {len(ours)} ids with either file")
    # With its converter's SmolLM3, llama.cpp splits some words that transformers takes whole.
    folder = Path(sys.argv[1]) / "smollm3"
    ours = tokenise(folder / "ours.gguf", text)
    if ours != Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids:
        sys.exit("smollm3: llama.cpp gives other ids with our file than its makers' tokenizer")
    print(f"smollm3: llama.cpp gives its makers' {len(ours)} ids with our file")


if __name__ == "__main__":
    main()
