//! A vocabulary as GGUF metadata, in both directions.

use super::from_hub::unknown_family;
use super::scheme::Scheme;
use super::vocabulary::{Family, Token, TokenKind, Vocabulary, find_token};
use crate::error::{Parsed, damaged, unsupported};
use crate::gguf::{Metadata, Value};

const MODEL: &str = "tokenizer.ggml.model";
const SCHEME: &str = "tokenizer.ggml.pre";
const TOKENS: &str = "tokenizer.ggml.tokens";
const TOKEN_TYPES: &str = "tokenizer.ggml.token_type";
const MERGES: &str = "tokenizer.ggml.merges";
const ADD_BOS: &str = "tokenizer.ggml.add_bos_token";
const CHAT_TEMPLATE: &str = "tokenizer.chat_template";
/// GGUF's own keys cannot list every end token of a `generation_config.json`.
const ALL_ENDS: &str = "hopscotch.end_token_ids";

/// GGUF marks the WordPiece tokens that begin a word, where BERT marks the others with `##`.
const WORD_START: char = '\u{2581}';

mod token_type {
    pub const NORMAL: i64 = 1;
    pub const UNKNOWN: i64 = 2;
    pub const CONTROL: i64 = 3;
    pub const USER_DEFINED: i64 = 4;
    pub const UNUSED: i64 = 5;
}

fn id_key(role: &str) -> String {
    format!("tokenizer.ggml.{role}_token_id")
}

fn token_id(metadata: &Metadata, role: &str) -> Parsed<Option<u32>> {
    Ok(metadata.size(&id_key(role))?.and_then(|id| id.try_into().ok()))
}

fn padding_text(id: usize) -> String {
    format!("[PAD{id}]")
}

impl Vocabulary {
    pub(crate) fn from_gguf(mut metadata: Metadata) -> Parsed<Self> {
        match metadata.required(MODEL, Metadata::text)? {
            "gpt2" => read_byte_level(read_tokens(&mut metadata)?, metadata),
            "bert" => read_word_piece(read_tokens(&mut metadata)?, &metadata),
            _ => Err(unknown_family()),
        }
    }

    /// Adds the vocabulary to `metadata`, padded to the embedding's `rows`.
    pub(crate) fn to_gguf(&self, rows: usize, metadata: &mut Metadata) -> Parsed<()> {
        let nameless = || {
            unsupported(
                "writing GGUF for a tokenizer that splits text in a way GGUF has no name for",
                "run the model from its folder",
            )
        };
        let mut roles = vec![("bos", self.bos), ("eos", self.eos())];
        match &self.family {
            Family::ByteLevel { merges, ignore_merges } => {
                let scheme = self.scheme.gguf_name();
                let scheme = scheme.filter(|&name| ignores_merges(name) == *ignore_merges);
                metadata.set(MODEL, Value::Text("gpt2".into()));
                metadata.set(SCHEME, Value::Text(scheme.ok_or_else(nameless)?.into()));
                metadata.set(MERGES, Value::Texts(merges.clone()));
                let ends = self.ends.iter().map(|&id| id.into());
                metadata.set(ALL_ENDS, Value::Integers(ends.collect()));
            }
            Family::WordPiece { unknown } if self.scheme.same_as(&Scheme::bert(true, None)) => {
                metadata.set(MODEL, Value::Text("bert".into()));
                roles.extend([
                    ("seperator", self.eos()), // GGUF's own spelling
                    ("unknown", Some(*unknown)),
                    ("padding", self.added_id("[PAD]")),
                    ("mask", self.added_id("[MASK]")),
                ]);
            }
            Family::WordPiece { .. } => return Err(nameless()),
        }
        for (role, id) in roles {
            if let Some(id) = id {
                metadata.set(id_key(role), Value::Integer(id.into()));
            }
        }
        let (texts, types) = (0..rows).map(|id| self.gguf_token(id)).unzip();
        metadata.set(TOKENS, Value::Texts(texts));
        metadata.set(TOKEN_TYPES, Value::Integers(types));
        metadata.set(ADD_BOS, Value::Flag(self.add_bos));
        if let Some(template) = &self.chat_template {
            metadata.set(CHAT_TEMPLATE, Value::Text(template.clone()));
        }
        Ok(())
    }

    fn gguf_token(&self, id: usize) -> (String, i64) {
        let Token { text, kind } = self.tokens.get(id).cloned().unwrap_or_default();
        match (kind, &self.family) {
            (TokenKind::Unused, _) => (padding_text(id), token_type::UNUSED),
            (TokenKind::Special, _) => (text, token_type::CONTROL),
            (TokenKind::Added, _) => (text, token_type::USER_DEFINED),
            (TokenKind::Normal, Family::ByteLevel { .. }) => (text, token_type::NORMAL),
            (TokenKind::Normal, Family::WordPiece { .. }) => match text.strip_prefix("##") {
                Some(continuation) => (continuation.into(), token_type::NORMAL),
                None => (format!("{WORD_START}{text}"), token_type::NORMAL),
            },
        }
    }
}

fn read_tokens(metadata: &mut Metadata) -> Parsed<Vec<Token>> {
    let texts = metadata.take_texts(TOKENS)?;
    let types = metadata.required(TOKEN_TYPES, Metadata::integers)?;
    if types.len() != texts.len() {
        return Err(damaged(format!("{} tokens have {} types", texts.len(), types.len())));
    }
    let token = |(id, (text, &token_type)): (usize, (String, &i64))| {
        let kind = match token_type {
            token_type::UNUSED => TokenKind::Unused,
            // Older converters give padding this type.
            token_type::USER_DEFINED if text == padding_text(id) => TokenKind::Unused,
            token_type::USER_DEFINED => TokenKind::Added,
            token_type::CONTROL | token_type::UNKNOWN => TokenKind::Special,
            _ => TokenKind::Normal,
        };
        Token { text, kind }
    };
    Ok(texts.into_iter().zip(types).enumerate().map(token).collect())
}

/// Llama 3's tokenizer skips the merges for whole words. Where it adds no BOS, as in SmolLM3,
/// llama.cpp's converter calls it `smaug-bpe`.
fn ignores_merges(scheme: &str) -> bool {
    scheme.starts_with("llama") || scheme == "smaug-bpe"
}

fn read_byte_level(tokens: Vec<Token>, mut metadata: Metadata) -> Parsed<Vocabulary> {
    let merges = metadata.take_texts(MERGES)?;
    let cure = "use a recent GGUF of a SmolLM, Qwen, Llama 3 or GPT-2 vocabulary";
    let name = metadata.text(SCHEME)?;
    let name = name.ok_or_else(|| unsupported(format!("a BPE file without `{SCHEME}`"), cure))?;
    let scheme = Scheme::from_gguf_name(name)
        .ok_or_else(|| unsupported(format!("the pre-tokenizer `{name}`"), cure))?;
    let mut ends = Vec::new();
    for role in ["eos", "eot", "eom"] {
        ends.extend(token_id(&metadata, role)?);
    }
    let listed = metadata.integers(ALL_ENDS)?.unwrap_or_default();
    ends.extend(listed.iter().filter_map(|&id| u32::try_from(id).ok()));
    Ok(Vocabulary {
        tokens,
        family: Family::ByteLevel { merges, ignore_merges: ignores_merges(name) },
        scheme,
        bos: token_id(&metadata, "bos")?,
        add_bos: metadata.flag(ADD_BOS)?.unwrap_or(name.starts_with("llama")),
        ends,
        chat_template: metadata.text(CHAT_TEMPLATE)?.map(str::to_owned),
    })
}

fn read_word_piece(mut tokens: Vec<Token>, metadata: &Metadata) -> Parsed<Vocabulary> {
    let lowercase = metadata.flag("tokenizer.ggml.normalizer.lowercase")?.unwrap_or(true);
    let strip_accents = metadata.flag("tokenizer.ggml.normalizer.strip_accents")?;
    for token in tokens.iter_mut().filter(|token| token.kind == TokenKind::Normal) {
        let in_brackets = token.text.starts_with('[') && token.text.ends_with(']');
        match token.text.strip_prefix(WORD_START) {
            Some(word) if !word.is_empty() => token.text = word.to_owned(),
            _ if in_brackets => {}
            _ => token.text.insert_str(0, "##"),
        }
    }
    let find = |text: &str| {
        find_token(&tokens, text).ok_or_else(|| damaged(format!("the tokenizer has no {text}")))
    };
    let unknown = token_id(metadata, "unknown")?.filter(|&id| (id as usize) < tokens.len());
    Ok(Vocabulary {
        family: Family::WordPiece { unknown: unknown.map_or_else(|| find("[UNK]"), Ok)? },
        scheme: Scheme::bert(lowercase, strip_accents),
        bos: Some(find("[CLS]")?),
        add_bos: true,
        ends: vec![find("[SEP]")?],
        chat_template: None,
        tokens,
    })
}
