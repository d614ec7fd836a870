"""Records PyTorch's losses, gradients and optimiser steps on the tiny decoders."""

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
STRIDES, SMALL = {"sft": 23, "dpo": 23, "turns": 89, "grpo": 89}, 160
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


def transcript(
    model: torch.nn.Module, turns: list[list[list[int]]], temperature: float
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Reads a whole dialogue once: each next token's log-probability, entropy and mask."""
    whole = torch.tensor(turns[-1][0] + turns[-1][1])
    written = torch.zeros(len(whole), dtype=torch.bool)
    for prompt, reply in turns:
        assert whole.tolist()[: len(prompt + reply)] == prompt + reply
        written[len(prompt) : len(prompt + reply)] = True
    every = (model(whole[None]).logits[0, :-1] / temperature).log_softmax(-1)
    entropy = -(every.exp() * every).sum(-1)
    return every.gather(1, whole[1:, None])[:, 0], entropy, written[1:]


def rollout_columns(model: torch.nn.Module, rollout: dict[str, Any]) -> dict[str, torch.Tensor]:
    """The loss and what it is watched by, at each position. NaN is where one does not apply."""
    replies, terms = rollout["replies"], rollout["terms"]
    turns = [[it["prompt"], it["reply"]] for it in replies]
    logp, entropy, mask = transcript(model, turns, terms["temperature"])

    def spread(key: str) -> torch.Tensor:
        values = torch.full_like(logp, torch.nan)
        for it in replies:
            if it[key] != []:
                start = len(it["prompt"]) - 1
                values[start : start + len(it["reply"])] = torch.tensor(it[key])
        return values

    def or_current(values: torch.Tensor) -> torch.Tensor:
        return torch.where(values.isnan(), logp.detach(), values)

    advantage, reference = spread("advantage").nan_to_num(), spread("reference")
    old = or_current(spread("old"))
    gap = old - spread("sampler")
    weight = gap.nan_to_num().exp().clamp(max=terms["importance_cap"])
    ratio = (logp - old).clamp(-20, 20).exp()
    free, held = ratio * advantage, ratio.clamp(1 - terms["clip"], 1 + terms["clip"]) * advantage
    d = (or_current(reference) - logp).clamp(-20, 20)
    k3 = (d.exp() - d - 1).clamp(-10, 10) * ~reference.isnan()
    loss = -weight * torch.minimum(free, held) + terms["kl"] * k3 - terms["entropy"] * entropy
    capped = (gap.exp() > terms["importance_cap"]).float()
    return {
        "loss": loss.where(mask, torch.nan),
        "kl": k3.where(~reference.isnan(), torch.nan),
        "clipped": (held < free).float().where(mask, torch.nan),
        "sampler_gap": gap.abs(),
        "capped": capped.where(~gap.isnan(), torch.nan),
    }


def grpo_means(model: torch.nn.Module, batch: Batch) -> dict[str, torch.Tensor]:
    columns = [rollout_columns(model, rollout) for rollout in batch]
    return {name: torch.cat([it[name] for it in columns]).nanmean() for name in columns[0]}


def loss_of(model: torch.nn.Module, batch: Batch) -> torch.Tensor:
    if batch[0]["loss"] == "grpo":
        return grpo_means(model, batch)["loss"]
    if batch[0]["loss"] == "turns":
        dialogues = [it.get("turns") or [[it["prompt"], it["reply"]]] for it in batch]
        read = [transcript(model, turns, 1.0) for turns in dialogues]
        return -torch.cat([logp[mask] for logp, _, mask in read]).mean()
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

    def dialogue(opening: list[int], lengths: list[int]) -> list[list[list[int]]]:
        turns = [[start, opening + ids(lengths[0])]]
        for length in lengths[1:]:
            turns.append([turns[-1][0] + turns[-1][1] + ids(6), ids(length)])
        return turns

    def rollout(turns: list[list[list[int]]], given: list[str], **changes: float) -> dict[str, Any]:
        terms = {"temperature": 0.7, "clip": 0.2, "kl": 0.3, "entropy": 0.2, "importance_cap": 1.5}
        terms |= changes
        logp, _, mask = transcript(model, turns, terms["temperature"])
        own = logp[mask].split([len(reply) for _, reply in turns])
        replies = []
        for (prompt, reply), values in zip(turns, own, strict=True):
            near = {
                key: [round(it + draws.uniform(-width, width), 2) for it in values.tolist()]
                if key in given
                else []
                for key, width in [("sampler", 1.0), ("old", 0.5), ("reference", 3.0)]
            }
            advantage = round(draws.uniform(-1.5, 1.5), 2)
            replies.append({"prompt": prompt, "reply": reply, "advantage": advantage, **near})
        return {"loss": "grpo", "replies": replies, "terms": terms}

    dialogues: Batch = [{"loss": "turns", "turns": dialogue([], it)} for it in [[4, 1, 7], [3, 5]]]
    opening, every = ids(3), ["sampler", "old", "reference"]
    grpo = [
        rollout(dialogue(opening, [5, 9, 6]), every),
        rollout(dialogue(opening, [0, 12]), every),
        rollout(dialogue([], [200]), [], entropy=0.05),
        rollout(dialogue(opening, [6, 8]), ["sampler", "reference"], temperature=1.3),
        rollout(dialogue([], [7, 8]), ["old", "reference"], temperature=1.0, kl=0.0, entropy=0.0),
    ]
    return {"sft": sft, "dpo": dpo, "turns": [*dialogues, sft[-1]], "grpo": grpo}


def gradients(model: torch.nn.Module, batch: Batch) -> dict[str, Any]:
    model.zero_grad()
    loss = loss_of(model, batch)
    loss.backward()
    found = {}
    for name, parameter in model.named_parameters():
        if parameter.grad is not None:
            flat = parameter.grad.flatten()
            kept = flat[:: STRIDES[batch[0]["loss"]] if len(flat) > SMALL else 1].tolist()
            values = [float(f"{value:.5g}") for value in kept]
            found[gguf_name(name)] = {"norm": flat.norm().item(), "values": values}
    means = grpo_means(model, batch) if batch[0]["loss"] == "grpo" else {"loss": loss}
    return {**{name: mean.item() for name, mean in means.items()}, "gradients": found}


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


def record(folder: Path, kinds: list[str]) -> None:
    every = batches(load(folder, lora=False))
    examples = {kind: every[kind] for kind in kinds}
    expected: dict[str, Any] = {**examples}
    for tuning in ["full", "lora"]:
        for kind, batch in examples.items():
            model, own = load(folder, tuning == "lora"), {}
            if (tuning, kind) == ("lora", "grpo"):
                # Against the base's rollouts, a few huge ratios would drown every other term.
                own = {"examples": batches(model)[kind]}
            expected[f"{tuning} {kind}"] = own | gradients(model, own.get("examples", batch))
    for tuning, kind in [("full", "adamw"), ("lora", "adamw"), ("lora", "adafactor")]:
        model = load(folder, tuning == "lora")
        expected[f"{tuning} {kind}"] = losses_while_learning(model, examples["sft"], kind)
    write_json(folder / "training.json", expected)


if __name__ == "__main__":
    torch.set_num_threads(1)
    give_llama_an_adapter()
    for family in ["qwen2", "llama"]:
        record(FIXTURES / family, list(STRIDES))
    # The other losses would add size, and no path through the network.
    for family in ["smollm3", "qwen3"]:
        record(FIXTURES / family, ["sft"])
