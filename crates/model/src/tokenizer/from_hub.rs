//! Reads a vocabulary from `tokenizer.json` and the settings beside it.

use serde::Deserialize;
use serde_json::Value;

use super::scheme::Scheme;
use super::vocabulary::{Family, Token, TokenKind, Vocabulary, find_token};
use crate::error::{InFile, Parsed, Result, damaged, unknown_feature, unsupported};
use crate::foreign::{parse_json, without_bom};
use crate::hub::HubFiles;

const MAX_ID: u64 = 1 << 22;

#[derive(Deserialize)]
struct TokenizerJson {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    #[serde(default)]
    normalizer: Value,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
    model: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AddedToken {
    id: u64,
    content: String,
    special: bool,
    lstrip: bool,
    rstrip: bool,
}

impl Vocabulary {
    pub(crate) fn from_hub(files: &HubFiles) -> Result<Self> {
        let settings = |file: &str, bytes: Option<&Vec<u8>>| match bytes {
            Some(bytes) => parse_json::<Value>(bytes).in_file(&files.path(file)),
            None => Ok(Value::Null),
        };
        let model = settings("config.json", Some(&files.config))?;
        let generation = settings("generation_config.json", files.generation_config.as_ref())?;
        let tokenizer = settings("tokenizer_config.json", files.tokenizer_config.as_ref())?;
        let mut vocabulary = parse_json(&files.tokenizer)
            .and_then(TokenizerJson::into_vocabulary)
            .in_file(&files.path("tokenizer.json"))?;
        if let Family::ByteLevel { .. } = vocabulary.family {
            let named = |key| find_token(&vocabulary.tokens, token_text(&tokenizer[key])?);
            let bos = named("bos_token").or(ids(&model["bos_token_id"]).next());
            vocabulary.bos = vocabulary.bos.or(bos);
            vocabulary.ends = (named("eos_token").into_iter())
                .chain(ids(&generation["eos_token_id"]))
                .chain(ids(&model["eos_token_id"]))
                .collect();
        }
        vocabulary.chat_template = match &files.chat_template {
            Some(file) => Some(String::from_utf8_lossy(without_bom(file)).replace("\r\n", "\n")),
            None => default_template(&tokenizer["chat_template"]).map(str::to_owned),
        };
        Ok(vocabulary)
    }
}

impl TokenizerJson {
    fn into_vocabulary(self) -> Parsed<Vocabulary> {
        let scheme = Scheme { normalizer: self.normalizer, pre_tokenizer: self.pre_tokenizer };
        let model = &self.model;
        let is_bpe = model["merges"].is_array() && scheme.is_byte_level();
        if !is_bpe && model["continuing_subword_prefix"] != "##" {
            return Err(unknown_family());
        }
        let tokens = tokens(model, self.added_tokens, is_bpe)?;
        let (family, bos, ends) = if is_bpe {
            let bos = leading_token(&self.post_processor);
            (byte_level(model)?, bos.and_then(|text| find_token(&tokens, text)), Vec::new())
        } else {
            let find = |text: &str| {
                find_token(&tokens, text).ok_or_else(|| damaged(format!("there is no {text}")))
            };
            let unknown = find(model["unk_token"].as_str().unwrap_or("[UNK]"))?;
            (Family::WordPiece { unknown }, Some(find("[CLS]")?), vec![find("[SEP]")?])
        };
        let add_bos = bos.is_some();
        Ok(Vocabulary { tokens, family, scheme, bos, add_bos, ends, chat_template: None })
    }
}

pub(super) fn unknown_family() -> crate::error::Fault {
    unsupported(
        "a tokenizer that is neither byte-level BPE nor WordPiece (such as Llama 2's SentencePiece)",
        "use a SmolLM, Qwen, Llama 3 or BERT model",
    )
}

fn tokens(model: &Value, added: Vec<AddedToken>, is_bpe: bool) -> Parsed<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut place = |id: Option<u64>, text: String, kind| -> Parsed<()> {
        let id = id.filter(|&id| id < MAX_ID);
        let id = id.ok_or_else(|| damaged(format!("the token `{text}` has an impossible id")))?;
        tokens.resize(tokens.len().max(id as usize + 1), Token::default());
        tokens[id as usize] = Token { text, kind };
        Ok(())
    };
    for (text, id) in model["vocab"].as_object().ok_or_else(|| damaged("there is no `vocab`"))? {
        place(id.as_u64(), text.clone(), TokenKind::Normal)?;
    }
    for token in added {
        if is_bpe && (token.lstrip || token.rstrip) {
            let what = format!("a token that swallows the spaces beside it (`{}`)", token.content);
            return Err(unsupported(what, "use a model without one"));
        }
        let kind = if token.special { TokenKind::Special } else { TokenKind::Added };
        place(Some(token.id), token.content, kind)?;
    }
    Ok(tokens)
}

fn byte_level(model: &Value) -> Parsed<Family> {
    for key in ["continuing_subword_prefix", "end_of_word_suffix"] {
        if model[key].as_str().is_some_and(|affix| !affix.is_empty()) {
            return Err(unknown_feature(format!("BPE with `{key}`")));
        }
    }
    // Older files write a merge as one string, and newer ones as a pair.
    let merge = |merge: &Value| match (merge.as_str(), merge[0].as_str(), merge[1].as_str()) {
        (Some(merge), ..) => Ok(merge.to_owned()),
        (_, Some(left), Some(right)) => Ok(format!("{left} {right}")),
        _ => Err(damaged(format!("{merge} is not a merge"))),
    };
    let merges = model["merges"].as_array().into_iter().flatten().map(merge);
    Ok(Family::ByteLevel {
        merges: merges.collect::<Parsed<_>>()?,
        ignore_merges: model["ignore_merges"] == true,
    })
}

/// The token that a post-processor puts before every text.
fn leading_token(processor: &Value) -> Option<&str> {
    match processor["processors"].as_array() {
        Some(steps) => steps.iter().find_map(leading_token),
        None => processor["single"][0]["SpecialToken"]["id"].as_str(),
    }
}

/// A token in `tokenizer_config.json` is a string, or an object that holds one.
fn token_text(token: &Value) -> Option<&str> {
    token.as_str().or(token["content"].as_str())
}

/// One id, a list of them, or none.
fn ids(value: &Value) -> impl Iterator<Item = u32> {
    let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    list.iter().filter_map(|id| id.as_u64()?.try_into().ok())
}

/// A chat template is a string, or a list of named ones.
fn default_template(template: &Value) -> Option<&str> {
    match template.as_array() {
        Some(named) => named.iter().find(|entry| entry["name"] == "default")?["template"].as_str(),
        None => template.as_str(),
    }
}
