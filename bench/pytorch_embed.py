"""PyTorch's side of `embedding`: as src/bin/embed.rs, but sorted by length so that little is padding."""

import json
import sys
import time

import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "intfloat/e5-small-v2"
BATCH, MAX_TOKENS = 16, 256


def main() -> None:
    torch.set_num_threads(int(sys.argv[1]))
    texts = json.load(sys.stdin)
    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL).eval()
    order = sorted(range(len(texts)), key=lambda at: len(tokenizer.tokenize(texts[at])))
    vectors: dict[int, list[float]] = {}
    tokens = 0
    with torch.inference_mode():
        model(**tokenizer(texts[:2], padding=True, return_tensors="pt"))
        start = time.perf_counter()
        for first in range(0, len(order), BATCH):
            places = order[first : first + BATCH]
            batch = tokenizer(
                [texts[at] for at in places],
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            )
            mask = batch["attention_mask"]
            sums = (model(**batch).last_hidden_state * mask[..., None]).sum(dim=1)
            vectors.update(zip(places, torch.nn.functional.normalize(sums).tolist()))
            tokens += int(mask.sum())
        seconds = time.perf_counter() - start
    in_order = [vectors[at] for at in range(len(texts))]
    json.dump({"seconds": seconds, "tokens": tokens, "vectors": in_order}, sys.stdout)


if __name__ == "__main__":
    main()
