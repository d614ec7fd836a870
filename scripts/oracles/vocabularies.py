"""Prepares a folder for each real vocabulary, for the tests in `real_vocabularies.rs`.

Each has `theirs.gguf`, whose tokenizer llama.cpp's converter wrote, and `expected.json`, with ids
from a tokenizer that is not ours. Those that can be had also have the model in the hub's layout.
"""

import base64
import shutil
import sys
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from dashscope.tokenizers.qwen_tokenizer import QwenTokenizer
from huggingface_hub import snapshot_download
from tokenizers import AddedToken, Tokenizer, models, normalizers
from transformers.convert_slow_tokenizer import bytes_to_unicode

from common import write_json
from converter import convert, llama_cpp_source
from reference import chats
from texts import all_chats, all_texts
from tiny_tokenizers import split_words

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
QWEN_ROWS = 151_936
WIDTH = 32


def template(name: str) -> str:
    return (llama_cpp_source() / "models" / "templates" / f"{name}.jinja").read_text()


def wrap_vocabulary(name: str, out: Path, chat_template: str | None) -> None:
    """Puts one of llama.cpp's vocabulary-only files around the smallest possible model."""
    import gguf  # late, so that the converter's own copy is the one loaded

    fields = gguf.GGUFReader(llama_cpp_source() / "models" / f"ggml-vocab-{name}.gguf").fields
    writer = gguf.GGUFWriter(out, "qwen2")
    for key, field in fields.items():
        if key.startswith("tokenizer.ggml."):
            writer.add_key_value(key, field.contents(), field.types[0])
    if chat_template:
        writer.add_chat_template(chat_template)
    writer.add_block_count(1)
    writer.add_context_length(512)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-6)
    shapes: dict[str, tuple[int, ...]] = {
        "token_embd": (len(fields["tokenizer.ggml.tokens"].data), WIDTH),
        **dict.fromkeys(["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"], (WIDTH,)),
        **{f"blk.0.attn_{part}": (WIDTH, WIDTH) for part in ["q", "k", "v", "output"]},
        **{f"blk.0.ffn_{part}": (WIDTH, WIDTH) for part in ["gate", "up", "down"]},
    }
    for tensor, shape in shapes.items():
        writer.add_tensor(f"{tensor}.weight", np.zeros(shape, dtype=np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def last_merge(token: bytes, ranks: dict[bytes, int]) -> list[bytes]:
    """The two tokens that BPE joins last in making `token`."""
    parts = [bytes([byte]) for byte in token]
    while len(parts) > 2:
        joined = [ranks.get(a + b, len(ranks)) for a, b in pairwise(parts)]
        at = joined.index(min(joined))
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return parts


def qwen_tokenizer_json(tiktoken_file: Path) -> Tokenizer:
    lines = (line.split() for line in tiktoken_file.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    letters = bytes_to_unicode()

    def spell(token: bytes) -> str:
        return "".join(letters[byte] for byte in token)

    vocabulary = {spell(token): rank for token, rank in ranks.items()}
    pairs = (last_merge(token, ranks) for token in ranks if len(token) > 1)
    tokenizer = Tokenizer(models.BPE(vocabulary, [(spell(a), spell(b)) for a, b in pairs]))
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = split_words(r"\p{N}")
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    return tokenizer


def save_around(folder: Path, config_class: type[Any], rows: int) -> None:
    """Puts the smallest possible model beside the folder's tokenizer."""
    config = config_class(
        vocab_size=rows,
        num_hidden_layers=1,
        hidden_size=WIDTH,
        intermediate_size=WIDTH,
        num_attention_heads=1,
        num_key_value_heads=1,
        tie_word_embeddings=True,
    )
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)


def prepare_qwen(folder: Path, template_name: str, tags: list[str]) -> dict[str, Any]:
    """Qwen3 has Qwen2's vocabulary and some more tags, whose ids here are not the real ones."""
    tiktoken_file = Path(str(files("dashscope") / "resources" / "qwen.tiktoken"))
    tokenizer = qwen_tokenizer_json(tiktoken_file)
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in tags])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    chat_template = template(template_name)
    write_json(folder / "tokenizer_config.json", {"chat_template": chat_template})
    if tags:
        save_around(folder, transformers.Qwen3Config, QWEN_ROWS)
        convert(folder, folder / "theirs.gguf", "qwen2")
    else:
        save_around(folder, transformers.Qwen2Config, QWEN_ROWS)
        wrap_vocabulary("qwen2", folder / "theirs.gguf", chat_template)
    makers = QwenTokenizer(str(tiktoken_file))
    return {
        "vocab_size": tokenizer.get_vocab_size(),
        "cases": [
            {"text": text, "ids": makers.encode(text, allowed_special=set())}
            for text in all_texts()
        ],
        "chats": chats(transformers.PreTrainedTokenizerFast.from_pretrained(folder), all_chats()),
    }


def link_from_hub(folder: Path, repository: str, *more: str) -> None:
    names = ["tokenizer.json", "tokenizer_config.json", *more]
    snapshot = Path(snapshot_download(repository, allow_patterns=names))
    for name in names:
        (folder / name).symlink_to(snapshot / name)


def prepare_converted(folder: Path, pre_tokenizer: str) -> dict[str, Any]:
    convert(folder, folder / "theirs.gguf", pre_tokenizer)
    load = transformers.PreTrainedTokenizerFast.from_pretrained
    makers, plain = load(folder), load(folder, split_special_tokens=True)
    return {
        "vocab_size": len(makers),
        "cases": [{"text": text, "ids": plain.encode(text)} for text in all_texts()],
        "chats": chats(makers, all_chats()) if makers.chat_template else [],
    }


def prepare_from_llama_cpp(
    folder: Path, vocab_size: int, chat_template: str | None = None
) -> dict[str, Any]:
    """The cases are llama.cpp's own test strings, with the ids that transformers gave it."""
    wrap_vocabulary(folder.name, folder / "theirs.gguf", chat_template)
    stem = llama_cpp_source() / "models" / f"ggml-vocab-{folder.name}.gguf"
    texts = Path(f"{stem}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    lines = Path(f"{stem}.out").read_text().splitlines()
    return {
        "vocab_size": vocab_size,
        "cases": [
            {"text": text, "ids": [int(word) for word in line.split()]}
            for text, line in zip(texts, lines)
        ],
        "chats": [],
    }


def prepare_llama(folder: Path) -> dict[str, Any]:
    """SmolLM3 took Llama 3.2's tokenizer, with its chat tokens, so that gives the chats' ids."""
    chat_template = template("meta-llama-Llama-3.2-3B-Instruct")
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(SMOLLM3)
    tokenizer.chat_template, tokenizer.bos_token = chat_template, "<|begin_of_text|>"
    expected = prepare_from_llama_cpp(folder, 128_256, chat_template)
    return expected | {"chats": chats(tokenizer, all_chats(), date_string="26 Jul 2024")}


def prepare(folder: Path) -> dict[str, Any]:
    model_files = ["config.json", "model.safetensors"]
    match folder.name:
        case "smollm2-135m":
            link_from_hub(folder, "HuggingFaceTB/SmolLM2-135M-Instruct", *model_files)
            return prepare_converted(folder, "smollm")
        case "e5-small":
            link_from_hub(folder, "intfloat/e5-small-v2", *model_files)
            return prepare_converted(folder, "bert-bge")
        case "smollm3":
            link_from_hub(folder, SMOLLM3, "chat_template.jinja")
            save_around(folder, transformers.SmolLM3Config, 128_256)
            return prepare_converted(folder, "smaug-bpe")
        case "qwen2":
            return prepare_qwen(folder, "Qwen-Qwen2.5-7B-Instruct", [])
        case "qwen3":
            return prepare_qwen(folder, "Qwen-Qwen3-0.6B", ["<think>", "</think>"])
        case "llama-bpe":
            return prepare_llama(folder)
        case _:
            return prepare_from_llama_cpp(folder, 50_257)


def main() -> None:
    for name in ["smollm2-135m", "smollm3", "e5-small", "qwen2", "qwen3", "llama-bpe", "gpt-2"]:
        folder = Path(sys.argv[1]) / name
        if not (folder / "expected.json").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            write_json(folder / "expected.json", prepare(folder))


if __name__ == "__main__":
    main()
