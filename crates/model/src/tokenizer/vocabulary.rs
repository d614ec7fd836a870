//! Everything that defines a tokenizer, in one form whichever file it came from.

use super::bytes::byte_to_letter;
use super::scheme::Scheme;

/// Files disagree on which of these end a reply, so all of them do.
const END_TOKENS: [&str; 5] =
    ["<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|endoftext|>", "<|end_of_text|>"];

pub(crate) struct Vocabulary {
    /// By id.
    pub(super) tokens: Vec<Token>,
    pub(super) family: Family,
    pub(super) scheme: Scheme,
    /// The beginning-of-text token, or `[CLS]`.
    pub(super) bos: Option<u32>,
    /// Whether a raw prompt opens with `bos`.
    pub(super) add_bos: bool,
    /// The tokens that end a reply, the main one first; or `[SEP]`.
    pub(super) ends: Vec<u32>,
    pub(super) chat_template: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Token {
    pub text: String,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum TokenKind {
    Normal,
    /// An added token that is marked special, such as `<|im_end|>`.
    Special,
    /// An added token that is not, such as `<tool_call>`.
    Added,
    /// An id with no token.
    #[default]
    Unused,
}

pub(super) enum Family {
    ByteLevel {
        /// In order of priority, each two tokens with a space between.
        merges: Vec<String>,
        /// Whether a word that is a token is taken whole, whatever the merges would make of it.
        ignore_merges: bool,
    },
    WordPiece {
        unknown: u32,
    },
}

impl Vocabulary {
    /// ChatML's tokens, the 256 bytes, then made-up words, to `size` tokens in all.
    pub(crate) fn synthetic(size: usize) -> Self {
        let special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
            .map(|text| Token { text: text.into(), kind: TokenKind::Special });
        let bytes = (0..=255).map(|byte| byte_to_letter(byte).to_string());
        let words = (259..size).map(|id| format!("{}w{id}", byte_to_letter(b' ')));
        let normal = bytes.chain(words).map(|text| Token { text, kind: TokenKind::Normal });
        Self {
            tokens: special.into_iter().chain(normal).take(size).collect(),
            family: Family::ByteLevel { merges: Vec::new(), ignore_merges: false },
            scheme: Scheme::gpt2(),
            bos: None,
            add_bos: false,
            ends: Vec::new(),
            chat_template: None,
        }
    }

    /// Drops padding and ids that do not exist, and completes the list of end tokens.
    pub(super) fn settle(&mut self) {
        while self.tokens.pop_if(|token| token.kind == TokenKind::Unused).is_some() {}
        let exists = |id: &u32| (*id as usize) < self.tokens.len();
        self.bos = self.bos.filter(exists);
        let named = END_TOKENS.iter().filter_map(|text| self.added_id(text));
        let mut ends = Vec::new();
        for id in self.ends.iter().copied().filter(exists).chain(named) {
            if !ends.contains(&id) {
                ends.push(id);
            }
        }
        self.ends = ends;
    }

    /// The main end token.
    pub(super) fn eos(&self) -> Option<u32> {
        self.ends.first().copied()
    }

    pub(super) fn text(&self, id: u32) -> &str {
        self.tokens.get(id as usize).map_or("", |token| &token.text)
    }

    pub(super) fn added(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..)
            .zip(&self.tokens)
            .filter(|(_, token)| matches!(token.kind, TokenKind::Special | TokenKind::Added))
            .filter(|(_, token)| !token.text.is_empty())
            .map(|(id, token)| (id, token.text.as_str()))
    }

    pub(super) fn added_id(&self, text: &str) -> Option<u32> {
        self.added().find(|&(_, added)| added == text).map(|(id, _)| id)
    }
}

pub(super) fn find_token(tokens: &[Token], text: &str) -> Option<u32> {
    tokens.iter().position(|token| token.text == text).map(|id| id as u32)
}
