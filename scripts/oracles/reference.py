"""What PyTorch computes for a decoder, in the form that the fixtures record."""

from collections.abc import Collection
from typing import Any

import torch

from tiny_tokenizers import SETTINGS, Chat


def chat_ids(tokenizer: Any, turns: list[dict[str, str]], **variables: str) -> list[int]:
    ids: list[int] = tokenizer.apply_chat_template(
        turns, add_generation_prompt=True, return_dict=False, **SETTINGS, **variables
    )
    return ids


def chats(tokenizer: Any, given: list[Chat], **variables: str) -> list[dict[str, Any]]:
    every = [[{"role": role, "content": text} for role, text in chat] for chat in given]
    return [{"turns": turns, "ids": chat_ids(tokenizer, turns, **variables)} for turns in every]


@torch.no_grad()
def logits_of(model: torch.nn.Module, ids: list[int]) -> torch.Tensor:
    logits: torch.Tensor = model(torch.tensor([ids])).logits[0]
    return logits


def greedy(
    model: torch.nn.Module, prompt: list[int], count: int, ends: Collection[int] = ()
) -> tuple[list[int], list[float], float]:
    """Up to `count` ids, stopping before an end token; their log-probabilities; the least lead."""
    ids: list[int] = []
    logprobs: list[float] = []
    least_lead = float("inf")
    while len(ids) < count:
        best = logits_of(model, prompt + ids)[-1].log_softmax(-1).topk(2)
        least_lead = min(least_lead, float(best.values[0] - best.values[1]))
        if int(best.indices[0]) in ends:
            break
        ids.append(int(best.indices[0]))
        logprobs.append(float(best.values[0]))
    return ids, logprobs, least_lead
