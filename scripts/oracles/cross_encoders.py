"""Makes the random cross-encoder in tests/fixtures, and records its logits and the real one's."""

from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, processors

import tiny_tokenizers
from common import FIXTURES, write_json
from tiny_models import TEXTS, fresh_folder, randomise

REPOSITORY = "cross-encoder/ms-marco-MiniLM-L6-v2"
LEAVE = "How many days of leave do new employees get?"
BRIDGE = "Who designed the bridge at Varnholt?"
HANDBOOK = (
    "Expenses must be claimed within 30 days, with a receipt for anything over £10. Rail travel is "
    "booked in standard class, and flights need a director's approval. "
)
PAIRS = [
    (LEAVE, "New employees get 25 days of paid leave a year, rising to 28 after five years."),
    (LEAVE, "Sick leave must be reported to your manager before 10 a.m. on the first day."),
    (LEAVE, "The café on the ground floor opens at eight."),
    (LEAVE, HANDBOOK * 3 + "Everyone starts with 25 days of holiday."),
    (BRIDGE, "Varnholt Bridge\nIt was designed by Ingrid Sæther, and opened in 1984."),
    (BRIDGE, "Varnholt\nThe town has a ferry, a stone bridge and 4,200 inhabitants."),
    (BRIDGE, "Ingrid Sæther was an engineer who designed several bridges."),
    ("Can I fly without asking anyone?", HANDBOOK),
    ("When must expenses be claimed?", HANDBOOK * 12),
]


def record(
    model: torch.nn.Module, tokenizer: Tokenizer, pairs: list[tuple[str, str]], max_tokens: int
) -> list[dict[str, Any]]:
    tokenizer.enable_truncation(max_tokens)
    cases = []
    for query, text in pairs:
        pair = tokenizer.encode(query, text)
        output = model(torch.tensor([pair.ids]), token_type_ids=torch.tensor([pair.type_ids]))
        tokens = {"ids": pair.ids, "text_start": pair.type_ids.index(1)}
        logit = round(output.logits.item(), 6)
        cases.append({"query": query, "text": text, **tokens, "logit": logit})
    return cases


def make_tiny() -> None:
    tokenizer = tiny_tokenizers.bert()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[("[CLS]", 2), ("[SEP]", 3)],
    )
    folder = fresh_folder("cross-encoder", tokenizer)
    config = transformers.BertConfig(
        num_hidden_layers=2,
        hidden_size=32,
        intermediate_size=64,
        num_attention_heads=2,
        vocab_size=tokenizer.get_vocab_size(),
        max_position_embeddings=64,
        id2label={0: "LABEL_0"},
    )
    model = transformers.BertForSequenceClassification(config).eval()
    randomise(model, 0)
    short, long = TEXTS[0], TEXTS[-1]
    pairs = [(short, text) for text in [*TEXTS, ""]] + [(long, short), (long, long), ("", short)]
    write_json(folder / "expected.json", record(model, tokenizer, pairs, 64))
    model.half().save_pretrained(folder)


def record_real() -> None:
    model = transformers.BertForSequenceClassification.from_pretrained(REPOSITORY)
    cases = record(model, Tokenizer.from_pretrained(REPOSITORY), PAIRS, 256)
    kept = [{key: case[key] for key in ["query", "text", "logit"]} for case in cases]
    write_json(FIXTURES / "ms-marco-minilm.json", kept)


if __name__ == "__main__":
    torch.set_num_threads(1)
    make_tiny()
    record_real()
