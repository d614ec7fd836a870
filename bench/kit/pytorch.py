"""The GPU kit's work in transformers and PEFT, on random weights: bf16 on a card, else f32.

Usage: pytorch.py MODEL DECODE REPEAT TRAINED_TOKENS BATCH:PROMPT...
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers

# Layers, width, MLP width, heads, KV heads, vocabulary. SmolLM3 costs what a Llama of its shape does.
SHAPES = {
    "smollm2-135m": (30, 576, 1536, 9, 3, 49_152),
    "smollm2-1.7b": (24, 2048, 8192, 32, 32, 49_152),
    "smollm3-3b": (36, 2048, 11_008, 16, 4, 128_256),
}
RANK = 16
ON_CARD = torch.cuda.is_available()
DEVICE = "cuda" if ON_CARD else "cpu"


def build(name: str) -> Any:
    layers, width, mlp_width, heads, kv_heads, vocabulary = SHAPES[name]
    config = transformers.LlamaConfig(
        num_hidden_layers=layers,
        hidden_size=width,
        intermediate_size=mlp_width,
        num_attention_heads=heads,
        num_key_value_heads=kv_heads,
        vocab_size=vocabulary,
        tie_word_embeddings=True,
    )
    with torch.device(DEVICE):
        model = transformers.AutoModelForCausalLM.from_config(config)
    return model.to(torch.bfloat16 if ON_CARD else torch.float32)


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    if ON_CARD:
        torch.cuda.synchronize()
    return time.perf_counter() - start


def generate(model: Any, batch: int, prompt: int, decode: int) -> tuple[float, float]:
    """Greedy tokens a second: in prefill, and in decoding."""
    ids = torch.randint(model.config.vocab_size, (batch, prompt), device=DEVICE)
    cache = None

    def advance(steps: int) -> None:
        nonlocal ids, cache
        for _ in range(steps):
            output = model(ids, past_key_values=cache, use_cache=True, logits_to_keep=1)
            ids, cache = output.logits.argmax(-1), output.past_key_values

    with torch.inference_mode():
        prefill = batch * prompt / seconds(lambda: advance(1))
        return prefill, batch * decode / seconds(lambda: advance(decode))


def train(model: Any, tokens: int, steps: int) -> float:
    """Tokens a second. As in ours, only the second half of the sequence is trained on."""
    from peft import LoraConfig, get_peft_model

    ids = torch.randint(model.config.vocab_size, (1, tokens), device=DEVICE)
    lora = LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
    model = get_peft_model(model, lora).train()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=1e-5, fused=True)
    reply = tokens - tokens // 2

    def step() -> None:
        logits = model(input_ids=ids[:, :-1], logits_to_keep=reply, use_cache=False).logits
        torch.nn.functional.cross_entropy(logits[0].float(), ids[0, -reply:]).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()

    return statistics.median(tokens / seconds(step) for _ in range(steps))


def main() -> None:
    name, (decode, repeat, trained) = sys.argv[1], map(int, sys.argv[2:5])
    device = torch.cuda.get_device_name() if ON_CARD else "the CPU"
    print(f"PyTorch {torch.__version__} and transformers {transformers.__version__}, on {device}")
    model = build(name).eval()
    for workload in sys.argv[5:]:
        batch, prompt = map(int, workload.split(":"))
        # The first run warms up.
        runs = [generate(model, batch, prompt, decode) for _ in range(repeat + 1)][1:]
        prefill, decoding = map(statistics.median, zip(*runs, strict=True))
        print(f"batch of {batch}: prefill {prefill:.1f}, decode {decoding:.1f} tokens a second")
    print(f"LoRA steps: {train(model, trained, repeat + 2):.1f} tokens a second")


if __name__ == "__main__":
    main()
