"""Makes the random decoders and the BERT in tests/fixtures, and records what PyTorch computes."""

import copy
import itertools
import shutil
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, get_peft_model
from tokenizers import Tokenizer

import tiny_tokenizers
from common import FIXTURES, rounded, write_json
from reference import chats, greedy, logits_of

PROMPT = "Who built the bridge over the river in 1984, and where was she born?"
GREEDY_TOKENS = 8
# The best token leads by this much at every greedy step, so rounding cannot change it.
LEAST_LEAD = 0.3
PROJECTIONS = [f"{name}_proj" for name in ["q", "k", "v", "o", "gate", "up", "down"]]
TEXTS = [
    "query: Who wrote the letter?",
    "passage: The river that runs through the town is older than the bridge over it.",
    "Café NAÏVE, 東京 🙂 in 1984!",
    "a",
    "passage: " + "She answered the question, then asked another one. " * 7,
]


@torch.no_grad()
def randomise(model: torch.nn.Module, seed: int) -> None:
    """Gives every parameter a value that matters, and that f16 and bf16 both hold exactly."""
    generator = torch.Generator().manual_seed(seed)
    for name, parameter in model.named_parameters():
        noise = torch.randn(parameter.shape, generator=generator)
        if not parameter.requires_grad:
            continue
        if name.endswith("bias"):
            value = 0.3 * noise
        elif "norm" in name.lower():
            value = 1 + 0.2 * noise
        elif "embed" in name or "lm_head" in name:
            value = 0.3 * noise
        else:
            gain = 0.5 if "lora" in name else 1.2
            value = gain * noise / parameter.shape[1] ** 0.5
        parameter.copy_(value.half().bfloat16())


def record(model: torch.nn.Module, prompt: list[int]) -> dict[str, Any] | None:
    """The expected outputs, or None if greedy decoding is close, repetitive or leaves plain text."""
    ids, logprobs, lead = greedy(model, prompt, GREEDY_TOKENS)
    if lead < LEAST_LEAD or len(set(ids)) < GREEDY_TOKENS - 2 or max(ids) >= 296:
        return None
    logits = logits_of(model, prompt)
    forced = logits[:-1].log_softmax(-1)[range(len(prompt) - 1), prompt[1:]]
    return {
        "logits": rounded(logits[-1].tolist()),
        "logprobs": rounded(forced.tolist()),
        "greedy_ids": ids,
        "greedy_logprobs": rounded(logprobs),
    }


def first_clear_seed(
    model: torch.nn.Module, prompt: list[int], unlike: dict[str, Any] | None = None
) -> dict[str, Any]:
    for seed in itertools.count():
        randomise(model, seed)
        outputs = record(model, prompt)
        if outputs and not (unlike and unlike["greedy_ids"][0] == outputs["greedy_ids"][0]):
            return outputs
    raise AssertionError("unreachable")


def fresh_folder(name: str, tokenizer: Tokenizer) -> Path:
    folder = FIXTURES / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return folder


def record_chats(folder: Path) -> None:
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    write_json(folder / "chats.json", chats(tokenizer, tiny_tokenizers.CHATS))


def chatml_folder(name: str, tokenizer: Tokenizer, template: str) -> Path:
    folder = fresh_folder(name, tokenizer)
    settings = {"eos_token": "<|im_end|>", "chat_template": template}
    write_json(folder / "tokenizer_config.json", settings)
    record_chats(folder)
    return folder


def record_with_adapter(
    folder: Path, model: Any, prompt: list[int], rank: int, dtype: torch.dtype
) -> None:
    base = first_clear_seed(model.eval(), prompt)
    copy.deepcopy(model).to(dtype).save_pretrained(folder)

    lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=PROJECTIONS)
    tuned = get_peft_model(model, lora).eval()
    adapted = first_clear_seed(tuned, prompt, unlike=base)
    tuned.peft_config["default"].target_modules = PROJECTIONS  # a set would save in any order
    tuned.save_pretrained(str(folder / "adapter"), save_embedding_layers=False)
    (folder / "adapter" / "README.md").unlink()
    expected = {"prompt": PROMPT, "prompt_ids": prompt, "base": base, "adapted": adapted}
    write_json(folder / "expected.json", expected)


def chatml_settings(tokenizer: Tokenizer, rope_base: float) -> dict[str, Any]:
    return {
        "vocab_size": tokenizer.get_vocab_size(),
        "max_position_embeddings": 512,
        "rope_parameters": {"rope_type": "default", "rope_theta": rope_base},
        "tie_word_embeddings": True,
        "bos_token_id": None,
        "eos_token_id": tokenizer.token_to_id("<|im_end|>"),
        "pad_token_id": None,
    }


def make_qwen2() -> None:
    tokenizer = tiny_tokenizers.qwen2()
    folder = chatml_folder("qwen2", tokenizer, tiny_tokenizers.CHATML_TEMPLATE)
    config = transformers.Qwen2Config(
        num_hidden_layers=2,
        hidden_size=64,
        intermediate_size=160,
        num_attention_heads=4,
        num_key_value_heads=2,
        **chatml_settings(tokenizer, 1e6),
    )
    model = transformers.Qwen2ForCausalLM(config)
    record_with_adapter(folder, model, tokenizer.encode(PROMPT).ids, 4, torch.float32)


def make_smollm3() -> None:
    """Five layers, so that one with RoPE follows the one without."""
    tokenizer = tiny_tokenizers.smollm3()
    folder = chatml_folder("smollm3", tokenizer, tiny_tokenizers.SMOLLM3_TEMPLATE)
    config = transformers.SmolLM3Config(
        num_hidden_layers=5,
        hidden_size=32,
        intermediate_size=32,
        num_attention_heads=2,
        num_key_value_heads=1,
        **chatml_settings(tokenizer, 1e3),
    )
    model = transformers.SmolLM3ForCausalLM(config)
    record_with_adapter(folder, model, tokenizer.encode(PROMPT).ids, 2, torch.bfloat16)


def make_qwen3() -> None:
    """Its heads together are wider than its residual stream."""
    tokenizer = tiny_tokenizers.qwen3()
    folder = chatml_folder("qwen3", tokenizer, tiny_tokenizers.QWEN3_TEMPLATE)
    config = transformers.Qwen3Config(
        num_hidden_layers=2,
        hidden_size=32,
        intermediate_size=64,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=16,
        **chatml_settings(tokenizer, 1e6),
    )
    model = transformers.Qwen3ForCausalLM(config)
    record_with_adapter(folder, model, tokenizer.encode(PROMPT).ids, 2, torch.bfloat16)


def make_llama() -> None:
    tokenizer = tiny_tokenizers.llama3()
    folder = fresh_folder("llama", tokenizer)
    settings = {"bos_token": "<|begin_of_text|>", "eos_token": "<|eot_id|>"}
    write_json(folder / "tokenizer_config.json", settings)
    (folder / "chat_template.jinja").write_text(tiny_tokenizers.LLAMA3_TEMPLATE)
    record_chats(folder)
    config = transformers.LlamaConfig(
        num_hidden_layers=2,
        hidden_size=96,
        intermediate_size=128,
        num_attention_heads=3,
        num_key_value_heads=1,
        vocab_size=tokenizer.get_vocab_size(),
        max_position_embeddings=512,
        rms_norm_eps=1e-5,
        rope_parameters={
            "rope_type": "llama3",
            "rope_theta": 1e4,
            "factor": 8.0,
            "low_freq_factor": 1.0,
            "high_freq_factor": 4.0,
            "original_max_position_embeddings": 32,
        },
        tie_word_embeddings=False,
        bos_token_id=tokenizer.token_to_id("<|begin_of_text|>"),
        eos_token_id=tokenizer.token_to_id("<|eot_id|>"),
    )
    model = transformers.LlamaForCausalLM(config).eval()
    prompt = tokenizer.encode(PROMPT).ids
    expected = {
        "prompt": PROMPT,
        "prompt_ids": prompt,
        "rope_frequencies": model.model.rotary_emb.inv_freq.tolist(),
        "base": first_clear_seed(model, prompt),
    }
    write_json(folder / "expected.json", expected)
    model.bfloat16().save_pretrained(folder, max_shard_size="150KB")


@torch.no_grad()
def make_bert() -> None:
    tokenizer = tiny_tokenizers.bert()
    folder = fresh_folder("bert", tokenizer)
    config = transformers.BertConfig(
        num_hidden_layers=2,
        hidden_size=64,
        intermediate_size=96,
        num_attention_heads=2,
        vocab_size=tokenizer.get_vocab_size(),
        max_position_embeddings=128,
    )
    with torch.enable_grad():
        model = transformers.BertModel(config).eval()
    randomise(model, 0)
    cases = []
    for text in TEXTS:
        ids = tokenizer.encode(text).ids
        mean = model(torch.tensor([ids])).last_hidden_state[0].mean(0)
        vector = rounded((mean / mean.norm()).tolist())
        cases.append({"text": text, "ids": ids, "vector": vector})
    write_json(folder / "expected.json", {"cases": cases})
    model.half().save_pretrained(folder)


if __name__ == "__main__":
    torch.set_num_threads(1)
    make_qwen2()
    make_llama()
    make_smollm3()
    make_qwen3()
    make_bert()
