"""Small tokenizers in the styles of Qwen2, Llama 3 and BERT, with chat templates in their formats."""

import string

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

CHATS = [
    [("user", "Who wrote it?")],
    [("system", "Be exact."), ("user", "\n Where?  ")],
    [("user", "One?"), ("assistant", "The river.\n"), ("user", "Cafe\u0301 12345 🙂")],
]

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
