//! BERT, as an embedder and as a cross-encoder.

mod bert;
mod cross;
mod embed;

pub use cross::CrossEncoder;
pub use embed::Encoder;
use hopscotch_model::EncoderConfig;

use crate::Result;
use crate::batch::MAX_SEQUENCES;
use crate::error::require;

/// One sequence.
struct Text<'a> {
    ids: &'a [u32],
    /// Where the tokens of type 1 start.
    second: usize,
}

fn check(texts: &[Text], &EncoderConfig { context, vocab, .. }: &EncoderConfig) -> Result<()> {
    texts.iter().try_for_each(|Text { ids, .. }| {
        require((1..=context).contains(&ids.len()), || {
            format!("a text to encode must have 1 to {context} tokens, not {}", ids.len())
        })?;
        require(ids.iter().all(|&id| (id as usize) < vocab), || {
            format!("a token id is outside the vocabulary of {vocab}")
        })
    })
}

/// `texts` in runs of at most `capacity` tokens.
fn passes<'a>(mut texts: &'a [Text<'a>], capacity: usize) -> impl Iterator<Item = &'a [Text<'a>]> {
    std::iter::from_fn(move || {
        let mut tokens = 0;
        let fitting = texts.iter().take(MAX_SEQUENCES).take_while(|text| {
            tokens += text.ids.len();
            tokens <= capacity
        });
        let count = fitting.count();
        texts.split_off(..count).filter(|pass| !pass.is_empty())
    })
}
