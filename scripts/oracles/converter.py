"""Runs llama.cpp's converter. As a script, makes the GGUF fixtures, which Hopscotch did not write."""

import importlib
import os
import runpy
import sys
from pathlib import Path
from unittest import mock

from common import FIXTURES

PRE_TOKENIZERS = {
    "llama": "llama-bpe",
    "smollm3": "smaug-bpe",
    "qwen3": "qwen2",
    "bert": "bert-bge",
}


def llama_cpp_source() -> Path:
    return Path(os.environ["LLAMA_CPP_SOURCE"])


def convert(folder: Path, out: Path, pre_tokenizer: str) -> None:
    """Converts to Q8_0. The converter knows pre-tokenizers only by real vocabularies' hashes."""
    source = llama_cpp_source()
    sys.path[:0] = [str(source), str(source / "gguf-py")]
    text_model = importlib.import_module("conversion.base").TextModel
    script = str(source / "convert_hf_to_gguf.py")
    arguments = [script, str(folder), "--outfile", str(out), "--outtype", "q8_0"]
    with (
        mock.patch.object(text_model, "get_vocab_base_pre", return_value=pre_tokenizer),
        mock.patch.object(sys, "argv", arguments),
        mock.patch("logging.basicConfig"),
    ):
        runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    for name, pre_tokenizer in PRE_TOKENIZERS.items():
        convert(FIXTURES / name, FIXTURES / f"{name}.q8_0.gguf", pre_tokenizer)
