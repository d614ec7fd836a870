//! How text is normalised and cut into words before it meets the vocabulary.
//!
//! `tokenizer.json` spells this out, and GGUF only gives it a name; this file translates.

use serde_json::{Value, json};

/// The `normalizer` and `pre_tokenizer` of a `tokenizer.json`.
pub(super) struct Scheme {
    pub normalizer: Value,
    pub pre_tokenizer: Value,
}

const NAMES: [&str; 4] = ["gpt-2", "smollm", "qwen2", "llama-bpe"];

impl Scheme {
    pub fn gpt2() -> Self {
        Self { normalizer: Value::Null, pre_tokenizer: byte_level(true) }
    }

    /// Accents go with the case unless `strip_accents` says otherwise.
    pub fn bert(lowercase: bool, strip_accents: Option<bool>) -> Self {
        Self {
            normalizer: json!({
                "type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                "strip_accents": strip_accents, "lowercase": lowercase,
            }),
            pre_tokenizer: json!({"type": "BertPreTokenizer"}),
        }
    }

    /// The byte-level scheme that a GGUF's `tokenizer.ggml.pre` names.
    pub fn from_gguf_name(name: &str) -> Option<Self> {
        let digits = json!({"type": "Digits", "individual_digits": true});
        let (normalizer, steps) = match name {
            "gpt-2" => return Some(Self::gpt2()),
            "smollm" => (Value::Null, [digits, byte_level(true)]),
            "qwen2" | "deepseek-r1-qwen" => {
                (json!({"type": "NFC"}), [split_words(r"\p{N}"), byte_level(false)])
            }
            "llama-bpe" | "llama3" | "llama-v3" | "smaug-bpe" => {
                (Value::Null, [split_words(r"\p{N}{1,3}"), byte_level(false)])
            }
            _ => return None,
        };
        Some(Self {
            normalizer,
            pre_tokenizer: json!({"type": "Sequence", "pretokenizers": steps}),
        })
    }

    pub fn gguf_name(&self) -> Option<&'static str> {
        NAMES.into_iter().find(|name| Self::from_gguf_name(name).is_some_and(|s| s.same_as(self)))
    }

    pub fn same_as(&self, other: &Self) -> bool {
        steps(&self.normalizer) == steps(&other.normalizer)
            && steps(&self.pre_tokenizer) == steps(&other.pre_tokenizer)
    }

    pub fn is_byte_level(&self) -> bool {
        steps(&self.pre_tokenizer).iter().any(|step| step["type"] == "ByteLevel")
    }
}

fn byte_level(use_regex: bool) -> Value {
    json!({
        "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false,
        "use_regex": use_regex,
    })
}

/// Qwen2 and Llama 3 cut words alike, but for the length of a run of digits.
fn split_words(number: &str) -> Value {
    let pattern = [
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
        r"[^\r\n\p{L}\p{N}]?\p{L}+",
        number,
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",
        r"\s*[\r\n]+",
        r"\s+(?!\S)",
        r"\s+",
    ]
    .join("|");
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

/// The steps of a normalizer or pre-tokenizer, without the differences that cannot change ids.
fn steps(value: &Value) -> Vec<Value> {
    if let Some(inner) = value["pretokenizers"].as_array().or(value["normalizers"].as_array()) {
        return inner.iter().flat_map(steps).collect();
    }
    let Some(mut step) = value.as_object().cloned() else { return Vec::new() };
    step.remove("trim_offsets");
    if value["type"] == "ByteLevel" {
        step.entry("use_regex").or_insert(true.into());
    }
    if value["type"] == "BertNormalizer" && value["strip_accents"].is_null() {
        step.insert("strip_accents".into(), value["lowercase"].clone());
    }
    vec![step.into()]
}
