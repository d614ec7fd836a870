"""PyTorch's side of `training`: tokens a second in padded batches, and an example at a time.

Like ours, it computes logits only near the replies, and its first step is timed too.
"""

import json
import sys
import time
from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
IGNORED = -100

Examples = list[dict[str, list[int]]]


def summed_loss(model: torch.nn.Module, examples: Examples) -> torch.Tensor:
    """Padding goes on the left, so that every reply ends at the last position."""
    texts = [example["prompt"] + example["reply"] for example in examples]
    width, kept = max(map(len, texts)), max(len(example["reply"]) for example in examples)
    ids = torch.tensor([[0] * (width - len(text)) + text[:-1] for text in texts])
    mask = torch.tensor([[0] * (width - len(text)) + [1] * (len(text) - 1) for text in texts])
    targets = torch.tensor([[IGNORED] * (kept - len(it["reply"])) + it["reply"] for it in examples])
    logits = model(input_ids=ids, attention_mask=mask, logits_to_keep=kept, use_cache=False).logits
    return torch.nn.functional.cross_entropy(
        logits.flatten(0, 1), targets.flatten(), reduction="sum"
    )


def rate(examples: Examples, batch: int, at_once: int, rank: int) -> float:
    lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear")
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32), lora)
    trained = [parameter for parameter in model.train().parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=7e-4, fused=True)
    start = time.perf_counter()
    for first in range(0, len(examples), batch):
        step = examples[first : first + batch]
        replies = sum(len(example["reply"]) for example in step)
        for part in range(0, len(step), at_once):
            (summed_loss(model, step[part : part + at_once]) / replies).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()
    tokens = sum(len(example["prompt"]) + len(example["reply"]) for example in examples)
    return tokens / (time.perf_counter() - start)


def main() -> None:
    examples = [json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()]
    threads, batch, rank = map(int, sys.argv[2:])
    torch.set_num_threads(threads)
    print(json.dumps([rate(examples, batch, at_once, rank) for at_once in (batch, 1)]))


if __name__ == "__main__":
    main()
