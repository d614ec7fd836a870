"""Small tokenizers in the styles of real models, with chat templates in their formats."""

import string
from datetime import date
from typing import Any

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

TRAINING_TEXT = [
    "The river that runs through the town is older than the bridge over it.",
    "Who wrote the letter, and where was the writer born?",
    "She answered the question in 1984, then asked another one.",
    "The system prompt comes first; the user speaks and the assistant answers.\n\n",
]

Chat = list[tuple[str, str]]

CHATS: list[Chat] = [
    [("user", "Who wrote it?")],
    [("system", "Be exact."), ("user", "\n Where?  ")],
    [("user", "One?"), ("assistant", "The river.\n"), ("user", "Cafe\u0301 12345 🙂")],
]

# Hopscotch renders with thinking off, and on a fixed day.
SETTINGS: dict[str, Any] = {"enable_thinking": False, "strftime_now": date(2025, 7, 8).strftime}

CHATML_TEMPLATE = (
    "{%- if messages[0].role == 'system' %}"
    "{{- '<|im_start|>system\\n' + messages[0].content + '<|im_end|>\\n' }}"
    "{%- else %}{{- '<|im_start|>system\\nYou\\'re brief.<|im_end|>\\n' }}{%- endif %}"
    "{%- for turn in messages if turn.role != 'system' %}"
    "{{- '<|im_start|>' + turn.role + '\\n' + turn.content + '<|im_end|>\\n' }}{%- endfor %}"
    "{%- if add_generation_prompt %}{{- '<|im_start|>assistant\\n' }}{%- endif %}"
)

LLAMA3_TEMPLATE = (
    '{{- bos_token }}{%- set date_string = "01 Jan 2025" %}'
    '{{- "<|start_header_id|>system<|end_header_id|>\\n\\n" }}'
    '{{- "Cutting Knowledge Date: June 2024\\n" }}'
    '{{- "Today Date: " + date_string + "\\n\\n" }}'
    "{%- if messages[0].role == 'system' %}{{- messages[0].content | trim }}{%- endif %}"
    '{{- "<|eot_id|>" }}'
    "{%- for turn in messages if turn.role != 'system' %}"
    '{{- "<|start_header_id|>" + turn.role + "<|end_header_id|>\\n\\n" }}'
    '{{- turn.content | trim + "<|eot_id|>" }}{%- endfor %}'
    "{%- if add_generation_prompt %}"
    '{{- "<|start_header_id|>assistant<|end_header_id|>\\n\\n" }}{%- endif %}'
)

# Like SmolLM3's, it has a date, a switch in the system turn, and transformers' `generation` block.
SMOLLM3_TEMPLATE = """\
{% set note = messages[0].content if messages[0].role == "system" else "" %}
{% set ponders = enable_thinking is not false or "/think" in note %}
{% set opening = "<|im_start|>assistant\\n" ~ ("" if ponders else "<think>\\n\\n</think>\\n") %}
<|im_start|>system
It is {{ strftime_now("%d %B %Y") }}. {{ note.replace("/think", "").rstrip() or "Be kind." }}
{% for turn in messages %}
  {% if turn.role == "user" %}
<|im_start|>user
{{ turn.content }}<|im_end|>
  {% elif turn.role == "assistant" %}
    {{- opening -}}
    {% generation %}
{{ turn.content.lstrip("\\n") }}<|im_end|>
    {% endgeneration %}
  {% endif %}
{% endfor %}
{{ opening if add_generation_prompt }}"""

# Like Qwen3's, it looks for the last question, and drops the thoughts of the replies before it.
QWEN3_TEMPLATE = """\
{% set seen = namespace(question=-1) %}
{% for turn in messages[::-1] %}
  {% if turn.role == "user" and not turn.content.startswith("<result>") %}
    {% set seen.question = loop.revindex0 %}
    {% break %}
  {% endif %}
{% endfor %}
{% for turn in messages %}
  {% set is_old = turn.role == "assistant" and loop.index0 < seen.question %}
<|im_start|>{{ turn.role }}
{{ turn.content.split("</think>")[-1] if is_old else turn.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{{ "<think>\\n\\n</think>\\n\\n" if enable_thinking is false }}
{%- endif %}"""


def split_words(digits: str) -> pre_tokenizers.PreTokenizer:
    pattern = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
        + digits
        + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    return pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), behavior="isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )


def train_byte_level(digits: str, whole_words: bool) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(ignore_merges=whole_words))
    tokenizer.pre_tokenizer = split_words(digits)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=296, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(TRAINING_TEXT, trainer)
    return tokenizer


def qwen2() -> Tokenizer:
    tokenizer = train_byte_level(r"\p{N}", whole_words=False)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_special_tokens(["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokenizer.add_tokens([AddedToken("<tool_call>", normalized=False)])
    return tokenizer


def llama3() -> Tokenizer:
    tokenizer = train_byte_level(r"\p{N}{1,3}", whole_words=True)
    start = "<|begin_of_text|>"
    tokenizer.add_special_tokens([start, "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"])
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{start} $A", special_tokens=[(start, tokenizer.token_to_id(start))]
    )
    return tokenizer


def with_thinking(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in ["<think>", "</think>"]])
    return tokenizer


def smollm3() -> Tokenizer:
    return with_thinking(train_byte_level(r"\p{N}{1,3}", whole_words=True))


def qwen3() -> Tokenizer:
    tokenizer = train_byte_level(r"\p{N}", whole_words=False)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_special_tokens(["<|endoftext|>"])
    return with_thinking(tokenizer)


def bert() -> Tokenizer:
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    letters = list(string.ascii_lowercase + string.digits)
    words = {word.lower() for text in TRAINING_TEXT for word in text.split()}
    tokens = [
        *special,
        *string.punctuation,
        *letters,
        *(f"##{piece}" for piece in [*letters, "ing", "ed", "er"]),
        *sorted(word for word in words if word.isalpha()),
        *["query", "passage"],
    ]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    return tokenizer
