//! What callers ask of a [`Decoder`](super::Decoder), and what they get back.

use hopscotch_model::DecoderConfig;
use serde::{Deserialize, Serialize};

use crate::Sampling;

/// How much a decoder holds and does at once.
#[derive(Clone, Debug)]
pub struct DecoderOptions {
    /// The longest sequence. By default the model's own, up to 4,096 tokens.
    pub context: Option<usize>,
    /// The KV cache's budget. It always holds at least one whole context.
    pub cache_bytes: usize,
    /// The most tokens in one step, which bounds how long a step takes. A GPU takes fewer if
    /// one kernel would otherwise run long enough to be taken for a hang.
    pub step_tokens: usize,
}

impl DecoderOptions {
    /// The context when none is set, unless the model's own is shorter.
    pub const DEFAULT_CONTEXT: usize = 4096;

    /// What `tokens` take in the KV cache: a key and a value of two bytes each, in every layer.
    pub fn cache_bytes_for(config: &DecoderConfig, tokens: usize) -> usize {
        tokens * config.layers * config.kv_heads * config.head_dim * 4
    }
}

impl Default for DecoderOptions {
    fn default() -> Self {
        Self { context: None, cache_bytes: 256 << 20, step_tokens: 256 }
    }
}

/// An adapter loaded into a decoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AdapterId(pub(super) u64);

/// A sequence submitted to a decoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SequenceId(pub(super) u64);

/// A prompt to continue.
#[derive(Clone, Debug)]
pub struct Request {
    /// Token ids.
    pub prompt: Vec<u32>,
    /// The most tokens to write; fewer if the context ends first.
    pub max_tokens: usize,
    /// How tokens are picked.
    pub sampling: Sampling,
    /// The text ends just before the first of these.
    pub stop: Vec<String>,
    /// Applied beside the base weights.
    pub adapter: Option<AdapterId>,
    /// Carries on past the model's end token, as a benchmark wants.
    pub ignore_end: bool,
    /// Lets the CPU verify draft tokens from the prompt beside the next. It changes only the speed.
    pub drafting: bool,
}

impl Request {
    /// A greedy request.
    pub fn new(prompt: Vec<u32>, max_tokens: usize) -> Self {
        Self {
            prompt,
            max_tokens,
            sampling: Sampling::default(),
            stop: Vec::new(),
            adapter: None,
            ignore_end: false,
            drafting: true,
        }
    }
}

/// Why a sequence ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finish {
    /// The model wrote its end token.
    End,
    /// The model wrote a stop string.
    Stop,
    /// `max_tokens` or the context ran out.
    Length,
}

/// One token that a sequence gained.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// Whose it is.
    pub sequence: SequenceId,
    /// Its id.
    pub token: u32,
    /// Its log-probability.
    pub logprob: f32,
    /// The text that is now certain: whole characters, and never part of a stop string.
    pub text: String,
    /// Set on the sequence's last token.
    pub finish: Option<Finish>,
}

/// Everything that a sequence wrote.
#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    /// Without the end token or stop string.
    pub text: String,
    /// Every sampled id, those of the end token or stop string too.
    pub ids: Vec<u32>,
    /// One for each id.
    pub logprobs: Vec<f32>,
    /// Why it ended.
    pub finish: Finish,
}
