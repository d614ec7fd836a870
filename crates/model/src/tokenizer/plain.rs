//! Tokenises plain text with the `tokenizers` crate.
//!
//! The crate is never shown the added tokens, so no text can produce one.

use serde::Deserialize;
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::{
    Model, NormalizedString, Normalizer, NormalizerWrapper, OffsetReferential, OffsetType,
    PreTokenizedString, PreTokenizer, PreTokenizerWrapper,
};

use super::vocabulary::{Family, TokenKind, Vocabulary};
use crate::error::{Error, Fault, Parsed, Result, damaged};

pub(super) struct PlainEncoder {
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    words: WordModel,
}

enum WordModel {
    Bpe(BPE),
    WordPiece(WordPiece),
}

impl PlainEncoder {
    pub fn new(vocabulary: &Vocabulary) -> Parsed<Self> {
        let mut ids: Vocab = (0..)
            .zip(&vocabulary.tokens)
            .filter(|(_, token)| token.kind == TokenKind::Normal)
            .map(|(id, token)| (token.text.clone(), id))
            .collect();
        let words = match &vocabulary.family {
            Family::ByteLevel { merges, ignore_merges } => {
                let merges = plain_merges(merges, &ids, vocabulary)?;
                let builder = BPE::builder().vocab_and_merges(ids, merges);
                WordModel::Bpe(builder.ignore_merges(*ignore_merges).build().map_err(invalid)?)
            }
            Family::WordPiece { unknown } => {
                let text = vocabulary.text(*unknown).to_owned();
                ids.insert(text.clone(), *unknown);
                let builder = WordPiece::builder().vocab(ids).unk_token(text);
                WordModel::WordPiece(builder.build().map_err(invalid)?)
            }
        };
        Ok(Self {
            normalizer: Option::deserialize(&vocabulary.scheme.normalizer).map_err(invalid)?,
            pre_tokenizer: Option::deserialize(&vocabulary.scheme.pre_tokenizer)
                .map_err(invalid)?,
            words,
        })
    }

    /// Appends the first `limit` ids of `text`.
    pub fn encode(&self, text: &str, limit: usize, ids: &mut Vec<u32>) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.try_encode(text, ids.len().saturating_add(limit), ids)
            .map_err(|error| Error::Invalid(format!("the text cannot be tokenised ({error})")))
    }

    fn try_encode(&self, text: &str, most: usize, ids: &mut Vec<u32>) -> tokenizers::Result<()> {
        let mut text = NormalizedString::from(text);
        if let Some(normalizer) = &self.normalizer {
            normalizer.normalize(&mut text)?;
        }
        let mut words = PreTokenizedString::from(text);
        if let Some(pre_tokenizer) = &self.pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut words)?;
        }
        for (word, ..) in words.get_splits(OffsetReferential::Normalized, OffsetType::None) {
            let tokens = match &self.words {
                WordModel::Bpe(model) => model.tokenize(word)?,
                WordModel::WordPiece(model) => model.tokenize(word)?,
            };
            ids.extend(tokens.iter().map(|token| token.id));
            if ids.len() >= most {
                ids.truncate(most);
                break;
            }
        }
        Ok(())
    }
}

/// The merges that involve no added token. They are checked here because `tokenizers` panics on
/// one whose result is longer than every token.
fn plain_merges(
    merges: &[String],
    ids: &Vocab,
    vocabulary: &Vocabulary,
) -> Parsed<Vec<(String, String)>> {
    let mut plain = Vec::with_capacity(merges.len());
    for merge in merges {
        let unknown = || damaged(format!("the merge `{merge}` is not of known tokens"));
        let (left, right) = merge.split_once(' ').ok_or_else(unknown)?;
        let joined = [left, right].concat();
        match [left, right, &joined].into_iter().find(|part| !ids.contains_key(*part)) {
            None => plain.push((left.to_owned(), right.to_owned())),
            Some(part) => _ = vocabulary.added_id(part).ok_or_else(unknown)?,
        }
    }
    Ok(plain)
}

fn invalid(error: impl std::fmt::Display) -> Fault {
    damaged(format!("the tokenizer is invalid ({error})"))
}
