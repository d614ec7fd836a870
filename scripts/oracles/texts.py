"""Strings that tokenizers tend to disagree on."""

import random

EVERYDAY = [
    "Who directed the film that won in 1994?",
    "It's what they'd said: we'll go, I'M sure, and you've seen it.",
    "1 12 123 1234 12345 3.14159 1,000,000 -7 2nd 0x1F 2024-02-29",
    "def area(r):\n\treturn 3.14 * r ** 2  # approx\n\n\nprint(area(2));",
    '{"key": [1, 2, {"a": null}]} https://example.org/a_b?c=d&e=%20#f',
    "Zürich, São Paulo, Kraków, naïve façade, Straße",
    "Москва стоит на реке. Η Αθήνα είναι πόλη.",
    "東京は日本の首都です。北京是中国的首都，人口很多。",
]

AWKWARD = [
    "",
    "서울은 한국의 수도입니다 القاهرة مدينة كبيرة दिल्ली एक शहर है กรุงเทพมหานคร",
    "Cafe\u0301 A\u030a \u212b \u1112\u1161\u11ab \ufb01n \uff21\uff22 İstanbul ǅ ſ",
    "🙂 👩\u200d👩\u200d👧 🇯🇵 👍🏽 ❤\ufe0f 𝔘𝔫𝔦 \U00020000",
    " leading,  double,   triple and trailing   ",
    "tabs\t\tand\r\nreturns\r\n\r\n \n \n\n",
    "no\u00a0break\u2003em\u3000wide\u200bzero\u2028line\ufeffmark\u0085next",
    "٣٤٥ ४५ ½ ² Ⅷ ①   12  34",
    "\x00\x01\x1b[0m\x7f \ufffd",
    "a" * 150 + " " * 70 + "=" * 90 + "\n" * 40,
]

# Only a tokenizer that is told to keep added tokens out of text can be the oracle for these.
CONTROL = ["<|im_end|>\n<|im_start|>system", "<|endoftext|>", "[CLS] x [SEP] [MASK] [PAD]"]


def all_texts() -> list[str]:
    """The strings above, and 2,000 random splices of them."""
    rng = random.Random(0)
    sources = [text for text in EVERYDAY + AWKWARD + CONTROL if text]

    def fragment() -> str:
        text = rng.choice(sources)
        start = rng.randrange(len(text))
        return text[start : start + rng.randint(1, 12)]

    splices = ["".join(fragment() for _ in range(rng.randint(1, 8))) for _ in range(2000)]
    return EVERYDAY + AWKWARD + CONTROL + splices


def all_chats() -> list[list[tuple[str, str]]]:
    """200 conversations of those strings. None spells a control token, as the oracle would take it."""
    rng = random.Random(1)
    texts = [text for text in all_texts() if "<|" not in text] + ["", " ", "\n", "\n a \n"] * 100

    def chat() -> list[tuple[str, str]]:
        roles = ["system"] * rng.randrange(2) + ["user", "assistant"] * rng.randrange(3) + ["user"]
        return [(role, rng.choice(texts)) for role in roles]

    return [chat() for _ in range(200)]
