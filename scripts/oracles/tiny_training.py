"""Records PyTorch's losses, gradients and optimiser steps on the tiny Qwen2 and Llama."""

import random
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, PeftModel, get_peft_model

from common import FIXTURES, write_json
from tiny_models import PROJECTIONS, randomise

BETA, NLL = 0.1, 0.25
# Of a large tensor's gradient, every this-many'th value is kept. It divides no width.
STRIDE, SMALL = 23, 160
STEPS, LEARNING_RATE, WEIGHT_DECAY, CLIP = 5, 0.002, 0.5, 1.0
NAMES = {
    "model.embed_tokens": "token_embd",
    "model.norm": "output_norm",
    "lm_head": "output",
    "model.layers": "blk",
    "input_layernorm": "attn_norm",
    "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    "self_attn.": "attn_",
    "mlp.": "ffn_",
    "_proj": "",
    "lora_A.default.weight": "lora_a",
    "lora_B.default.weight": "lora_b",
}

Batch = list[dict[str, Any]]


def gguf_name(name: str) -> str:
    name = name.removeprefix("base_model.model.")
    for theirs, ours in NAMES.items():
        name = name.replace(theirs, ours)
    return name


def logprobs(model: torch.nn.Module, prompt: list[int], reply: list[int]) -> torch.Tensor:
    logits = model(torch.tensor([prompt + reply])).logits[0, len(prompt) - 1 : -1]
    chosen: torch.Tensor = logits.log_softmax(-1)[range(len(reply)), reply]
    return chosen


def loss_of(model: torch.nn.Module, batch: Batch) -> torch.Tensor:
    if batch[0]["loss"] == "sft":
        return -torch.cat([logprobs(model, it["prompt"], it["reply"]) for it in batch]).mean()
    losses = []
    for pair in batch:
        chosen, rejected = (
            logprobs(model, pair["prompt"], pair[k]) for k in ["chosen", "rejected"]
        )
        margin = (chosen.sum() - pair["reference"][0]) - (rejected.sum() - pair["reference"][1])
        losses.append(-torch.nn.functional.logsigmoid(BETA * margin) - NLL * chosen.mean())
    return torch.stack(losses).mean()


@torch.no_grad()
def batches(model: torch.nn.Module) -> dict[str, Batch]:
    """Prompts that share a start, replies that do, and more reply tokens than the head's chunk."""
    draws = random.Random(0)

    def ids(count: int) -> list[int]:
        return [draws.randrange(296) for _ in range(count)]

    start = ids(9)
    sft = [
        {"loss": "sft", "prompt": start + ids(prompt), "reply": ids(reply)}
        for prompt, reply in [(70, 5), (3, 260), (0, 1), (20, 12)]
    ]
    dpo = []
    for prompt, shared, better, worse in [(30, 0, 4, 9), (75, 3, 6, 1), (2, 1, 1, 1)]:
        opening, read = ids(shared), start + ids(prompt)
        replies = {"chosen": opening + ids(better), "rejected": opening + ids(worse)}
        sums = [logprobs(model, read, reply).sum().item() for reply in replies.values()]
        reference = [round(value + draws.uniform(-4, 4), 2) for value in sums]
        settings = {"reference": reference, "beta": BETA, "nll": NLL}
        dpo.append({"loss": "dpo", "prompt": read, **replies, **settings})
    return {"sft": sft, "dpo": dpo}


def gradients(model: torch.nn.Module, batch: Batch) -> dict[str, Any]:
    model.zero_grad()
    loss = loss_of(model, batch)
    loss.backward()
    found = {}
    for name, parameter in model.named_parameters():
        if parameter.grad is not None:
            flat = parameter.grad.flatten()
            kept = flat[:: STRIDE if len(flat) > SMALL else 1].tolist()
            values = [float(f"{value:.5g}") for value in kept]
            found[gguf_name(name)] = {"norm": flat.norm().item(), "values": values}
    return {"loss": loss.item(), "gradients": found}


def losses_while_learning(model: torch.nn.Module, batch: Batch, kind: str) -> list[float]:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    groups = [
        {"params": [it for it in trained if it.ndim == 2], "weight_decay": WEIGHT_DECAY},
        {"params": [it for it in trained if it.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = (
        torch.optim.AdamW(groups, lr=LEARNING_RATE)
        if kind == "adamw"
        else transformers.Adafactor(
            groups, lr=LEARNING_RATE, scale_parameter=False, relative_step=False
        )
    )
    losses = []
    for _ in range(STEPS):
        optimiser.zero_grad()
        loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, CLIP)
        optimiser.step()
        losses.append(loss.item())
    return losses


def load(folder: Path, lora: bool) -> torch.nn.Module:
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    if lora:
        model = PeftModel.from_pretrained(model, folder / "adapter", is_trainable=True)
    ready: torch.nn.Module = model.eval()
    return ready


def give_llama_an_adapter() -> None:
    folder = FIXTURES / "llama"
    lora = LoraConfig(r=3, lora_alpha=5, target_modules=PROJECTIONS)
    tuned = get_peft_model(load(folder, lora=False), lora)
    randomise(tuned, 0)
    config = tuned.peft_config["default"]
    config.target_modules, config.base_model_name_or_path = PROJECTIONS, ""
    tuned.base_model.model.name_or_path = ""
    tuned.save_pretrained(str(folder / "adapter"), save_embedding_layers=False)
    (folder / "adapter" / "README.md").unlink()


def record(folder: Path) -> None:
    examples = batches(load(folder, lora=False))
    expected: dict[str, Any] = {**examples}
    for tuning in ["full", "lora"]:
        for kind, batch in examples.items():
            expected[f"{tuning} {kind}"] = gradients(load(folder, tuning == "lora"), batch)
    for tuning, kind in [("full", "adamw"), ("lora", "adamw"), ("lora", "adafactor")]:
        model = load(folder, tuning == "lora")
        expected[f"{tuning} {kind}"] = losses_while_learning(model, examples["sft"], kind)
    write_json(folder / "training.json", expected)


if __name__ == "__main__":
    torch.set_num_threads(1)
    give_llama_an_adapter()
    for family in ["qwen2", "llama"]:
        record(FIXTURES / family)
