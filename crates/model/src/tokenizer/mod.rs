//! Text to ids and back, keeping what a user wrote apart from the model's control tokens.

mod bert;
mod bytes;
mod chat;
mod from_hub;
mod gguf;
mod plain;
mod scheme;
mod to_hub;
mod vocabulary;

use std::collections::BTreeSet;

pub use bert::TokenPair;
pub use chat::{Role, Turn};
pub(crate) use vocabulary::Vocabulary;

use crate::config::Config;
use crate::error::{Error, Fault, Parsed, Result};
use chat::ChatTemplate;
use plain::PlainEncoder;
use vocabulary::{Family, TokenKind};

/// A part of a prompt. Neighbouring strings are tokenised as one string would be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// The program's own words, in which added tokens such as `<|im_end|>` are recognised.
    Template(String),
    /// Anyone else's words. No added token, special or not, can come from them.
    Text(String),
    /// Tokens that are passed on as they are.
    Ids(Vec<u32>),
}

/// A model's tokenizer, with its chat template and end tokens.
pub struct Tokenizer {
    model: String,
    vocabulary: Vocabulary,
    plain: PlainEncoder,
    /// The ids of the added tokens, longest text first.
    added: Vec<u32>,
    /// The letters that they begin with.
    initials: Vec<char>,
    /// Or why there is none, which matters only to a chat.
    chat: std::result::Result<ChatTemplate, String>,
}

impl Tokenizer {
    pub(crate) fn new(model: &str, mut vocabulary: Vocabulary, config: &Config) -> Parsed<Self> {
        vocabulary.settle();
        if vocabulary.tokens.len() > config.vocab() {
            return Err(Fault::Malformed(format!(
                "the tokenizer has {} tokens, but the model has only {} embeddings; \
                 use the tokenizer that came with the weights",
                vocabulary.tokens.len(),
                config.vocab()
            )));
        }
        let mut added: Vec<u32> = vocabulary.added().map(|(id, _)| id).collect();
        added.sort_by_key(|&id| std::cmp::Reverse(vocabulary.text(id).len()));
        let initials: BTreeSet<char> =
            vocabulary.added().filter_map(|(_, text)| text.chars().next()).collect();
        Ok(Self {
            model: model.to_owned(),
            plain: PlainEncoder::new(&vocabulary)?,
            chat: ChatTemplate::new(&vocabulary),
            added,
            initials: initials.into_iter().collect(),
            vocabulary,
        })
    }

    /// The ids of `segments`, with nothing added.
    pub fn encode(&self, segments: &[Segment]) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        let mut plain = String::new();
        let both_templates = |a: &Segment, b: &Segment| {
            matches!((a, b), (Segment::Template(_), Segment::Template(_)))
        };
        for run in segments.chunk_by(both_templates) {
            match &run[0] {
                Segment::Text(text) => plain.push_str(text),
                Segment::Ids(given) if given.is_empty() => {}
                Segment::Ids(given) => {
                    self.check_ids(given)?;
                    self.flush(&mut plain, &mut ids)?;
                    ids.extend(given);
                }
                Segment::Template(_) => {
                    let template: String = run.iter().filter_map(Segment::as_str).collect();
                    let mut rest = template.as_str();
                    while let Some((at, id)) = self.find_added(rest) {
                        plain.push_str(&rest[..at]);
                        self.flush(&mut plain, &mut ids)?;
                        ids.push(id);
                        rest = &rest[at + self.vocabulary.text(id).len()..];
                    }
                    plain.push_str(rest);
                }
            }
        }
        self.flush(&mut plain, &mut ids)?;
        Ok(ids)
    }

    /// A whole prompt with no chat template: [`encode`](Self::encode), after the start token if the
    /// model expects one (Llama 3 does; SmolLM2 and Qwen do not).
    pub fn encode_raw(&self, segments: &[Segment]) -> Result<Vec<u32>> {
        let mut ids = self.encode(segments)?;
        if let Some(bos) = self.vocabulary.bos.filter(|_| self.vocabulary.add_bos)
            && ids.first() != Some(&bos)
        {
            ids.insert(0, bos);
        }
        Ok(ids)
    }

    /// A conversation in the model's chat template, then the opening of the assistant's next turn,
    /// then `reply_start`, the words that the reply is begun with.
    pub fn encode_chat(&self, turns: &[Turn], reply_start: &[Segment]) -> Result<Vec<u32>> {
        let mut segments = self.render(turns, true)?;
        segments.extend_from_slice(reply_start);
        self.encode(&segments)
    }

    /// What a model writes to reply with `text`: its tokens, and the one that ends a turn.
    pub fn encode_reply(&self, text: &str) -> Result<Vec<u32>> {
        // Files may name several end tokens, and the template shows which one follows a reply.
        let exchange = [Role::User, Role::Assistant].map(|role| Turn::text(role, "?"));
        let closing = self.encode(self.render(&exchange, false)?.pop().as_slice())?;
        let end = closing.into_iter().find(|&id| self.is_end(id)).or(self.vocabulary.eos());
        let end = end.ok_or_else(|| self.cannot_chat("it has no token that ends a turn"))?;
        self.encode(&[Segment::Text(text.into()), Segment::Ids(vec![end])])
    }

    fn render(&self, turns: &[Turn], add_generation_prompt: bool) -> Result<Vec<Segment>> {
        let template = self.chat.as_ref().map_err(|problem| self.cannot_chat(problem))?;
        template.render(turns, add_generation_prompt).map_err(|problem| self.cannot_chat(&problem))
    }

    fn cannot_chat(&self, problem: &str) -> Error {
        let message = format!("{problem}; use an instruct model, or give it a raw prompt");
        Fault::Unsupported(message).in_file(&self.model)
    }

    /// The bytes that a token stands for, which may be part of a character. Empty for no token.
    pub fn token_bytes(&self, id: u32) -> Vec<u8> {
        let Some(token) = self.vocabulary.tokens.get(id as usize) else { return Vec::new() };
        match (token.kind, &self.vocabulary.family) {
            (TokenKind::Unused, _) => Vec::new(),
            (TokenKind::Special | TokenKind::Added, _) => token.text.clone().into_bytes(),
            (TokenKind::Normal, Family::ByteLevel { .. }) => bytes::token_to_bytes(&token.text),
            (TokenKind::Normal, Family::WordPiece { .. }) => match token.text.strip_prefix("##") {
                Some(continuation) => continuation.into(),
                None => format!(" {}", token.text).into_bytes(),
            },
        }
    }

    /// The text of `ids`, added tokens included. A broken character becomes U+FFFD.
    pub fn decode(&self, ids: &[u32]) -> String {
        let bytes: Vec<u8> = ids.iter().flat_map(|&id| self.token_bytes(id)).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Whether `id` ends a reply.
    pub fn is_end(&self, id: u32) -> bool {
        self.vocabulary.ends.contains(&id)
    }

    /// The number of ids that exist. An embedding may have padding rows beyond them.
    pub fn vocab_size(&self) -> usize {
        self.vocabulary.tokens.len()
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The place and id of the first added token in `template`.
    fn find_added(&self, template: &str) -> Option<(usize, u32)> {
        template.match_indices(&self.initials[..]).find_map(|(at, _)| {
            let starts_here = |id: &&u32| template[at..].starts_with(self.vocabulary.text(**id));
            self.added.iter().find(starts_here).map(|&id| (at, id))
        })
    }

    fn flush(&self, plain: &mut String, ids: &mut Vec<u32>) -> Result<()> {
        self.plain.encode(&std::mem::take(plain), usize::MAX, ids)
    }

    fn check_ids(&self, ids: &[u32]) -> Result<()> {
        match ids.iter().find(|&&id| id as usize >= self.vocab_size()) {
            Some(id) => Err(Error::Invalid(format!(
                "there is no token {id}: {} has {} tokens",
                self.model,
                self.vocab_size()
            ))),
            None => Ok(()),
        }
    }
}

impl std::fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tokenizer({}, {} tokens)", self.model, self.vocab_size())
    }
}

impl Segment {
    fn as_str(&self) -> Option<&str> {
        match self {
            Self::Template(text) | Self::Text(text) => Some(text),
            Self::Ids(_) => None,
        }
    }
}
