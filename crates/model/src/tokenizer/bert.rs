//! What an encoder reads: one text or two, between BERT's markers.

use super::Tokenizer;
use super::vocabulary::Family;
use crate::error::{Error, Fault, Result};

/// `[CLS] query [SEP] text [SEP]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenPair {
    /// All of it.
    pub ids: Vec<u32>,
    /// Where the text starts. Tokens before it have type 0, and the rest type 1.
    pub text_start: usize,
}

impl Tokenizer {
    /// `[CLS]`, as much of `text` as leaves the whole within `max_tokens`, and `[SEP]`.
    pub fn encode_for_embedding(&self, text: &str, max_tokens: usize) -> Result<Vec<u32>> {
        let (cls, sep) = self.markers()?;
        Ok([&[cls], &self.first_ids(text, room(max_tokens, 2)?)?[..], &[sep]].concat())
    }

    /// A pair within `max_tokens`. The longer of the two loses its end first.
    pub fn encode_pair(&self, query: &str, text: &str, max_tokens: usize) -> Result<TokenPair> {
        let ((cls, sep), room) = (self.markers()?, room(max_tokens, 3)?);
        let (mut query, mut text) = (self.first_ids(query, room)?, self.first_ids(text, room)?);
        query.truncate((room - text.len()).max(room / 2));
        text.truncate(room - query.len());
        let ids = [&[cls], &query[..], &[sep], &text, &[sep]].concat();
        Ok(TokenPair { ids, text_start: query.len() + 2 })
    }

    fn first_ids(&self, text: &str, limit: usize) -> Result<Vec<u32>> {
        let mut ids = Vec::new();
        self.plain.encode(text, limit, &mut ids)?;
        Ok(ids)
    }

    fn markers(&self) -> Result<(u32, u32)> {
        let (Family::WordPiece { .. }, Some(cls), Some(sep)) =
            (&self.vocabulary.family, self.vocabulary.bos, self.vocabulary.eos())
        else {
            let message = "its tokenizer is not an encoder's; use a BERT model such as e5-small";
            return Err(Fault::Unsupported(message.into()).in_file(&self.model));
        };
        Ok((cls, sep))
    }
}

fn room(max_tokens: usize, markers: usize) -> Result<usize> {
    max_tokens.checked_sub(markers).ok_or_else(|| {
        Error::Invalid(format!("{max_tokens} tokens leave no room for [CLS] and [SEP]"))
    })
}
