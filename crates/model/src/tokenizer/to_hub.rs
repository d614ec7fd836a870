//! Writes a byte-level vocabulary as `tokenizer.json` and the settings beside it.

use serde_json::{Map, Value, json};

use super::from_hub::unknown_family;
use super::vocabulary::{Family, TokenKind, Vocabulary};
use crate::error::Parsed;

impl Vocabulary {
    pub(crate) fn to_tokenizer_json(&self) -> Parsed<Value> {
        let Family::ByteLevel { merges, ignore_merges } = &self.family else {
            return Err(unknown_family());
        };
        // Added tokens are in the vocabulary too, which is what pins their ids.
        let vocab: Map<String, Value> = (0u32..)
            .zip(&self.tokens)
            .filter(|(_, token)| token.kind != TokenKind::Unused)
            .map(|(id, token)| (token.text.clone(), id.into()))
            .collect();
        let added = self.added().map(|(id, text)| {
            json!({
                "id": id, "content": text, "single_word": false, "lstrip": false, "rstrip": false,
                "normalized": false, "special": self.tokens[id as usize].kind == TokenKind::Special,
            })
        });
        Ok(json!({
            "version": "1.0", "truncation": null, "padding": null,
            "added_tokens": added.collect::<Vec<_>>(),
            "normalizer": self.scheme.normalizer, "pre_tokenizer": self.scheme.pre_tokenizer,
            "post_processor": self.bos.filter(|_| self.add_bos).map(|id| self.opening_with(id)),
            "decoder": {
                "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false,
            },
            "model": { "type": "BPE", "ignore_merges": ignore_merges, "vocab": vocab, "merges": merges },
        }))
    }

    pub(crate) fn to_tokenizer_config(&self, context: usize) -> Value {
        let end = self.eos().map(|id| self.text(id));
        json!({
            "tokenizer_class": "PreTrainedTokenizerFast", "model_max_length": context,
            "bos_token": self.bos.map(|id| self.text(id)), "eos_token": end, "pad_token": end,
            "chat_template": self.chat_template, "clean_up_tokenization_spaces": false,
        })
    }

    pub(crate) fn to_generation_config(&self) -> Value {
        json!({
            "bos_token_id": self.bos, "eos_token_id": self.ends, "pad_token_id": self.eos(),
        })
    }

    /// The post-processor that puts one token before every text.
    fn opening_with(&self, id: u32) -> Value {
        let text = self.text(id);
        let bos = json!({ "SpecialToken": { "id": text, "type_id": 0 } });
        let [a, b] = ["A", "B"].map(|name| json!({ "Sequence": { "id": name, "type_id": 0 } }));
        json!({
            "type": "TemplateProcessing", "single": [bos, a], "pair": [bos, a, bos, b],
            "special_tokens": { text: { "id": text, "ids": [id], "tokens": [text] } },
        })
    }
}
