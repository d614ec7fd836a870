//! The shapes of the models that Hopscotch runs.

mod from_gguf;
mod from_json;
mod to_json;

pub(crate) use from_gguf::from_gguf;
pub(crate) use from_json::from_json;
use strum::{Display, EnumString, VariantArray};
pub(crate) use to_json::to_json;

use crate::error::{Fault, Parsed, Result, damaged, require, unsupported};

/// A family of decoders. It prints as the name that both `config.json` and GGUF use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Architecture {
    /// Llama, and SmolLM2.
    Llama,
    /// Qwen2 and Qwen2.5.
    Qwen2,
    /// A Llama with no rotary positions in every fourth layer.
    SmolLm3,
    /// A Qwen2 with no biases, and an RMS norm on each head of Q and K.
    Qwen3,
}

/// SmolLM3's distance between layers without RoPE. GGUF has no key for it, so no other is read.
const NO_ROPE_INTERVAL: usize = 4;

/// A model that writes text. The default is a tiny Qwen2, to be altered for synthetic weights.
#[derive(Clone, Debug, PartialEq)]
pub struct DecoderConfig {
    /// The family.
    pub architecture: Architecture,
    /// Transformer blocks.
    pub layers: usize,
    /// The length of the residual stream.
    pub width: usize,
    /// The length of the gated MLP's hidden vector.
    pub mlp_width: usize,
    /// Query heads.
    pub heads: usize,
    /// Key and value heads; they divide `heads`.
    pub kv_heads: usize,
    /// The length of one head; even.
    pub head_dim: usize,
    /// Rows of the embedding, which may be more than the tokenizer has ids.
    pub vocab: usize,
    /// The most positions that the model was trained for.
    pub context: usize,
    /// Added to the mean square in RMS norms.
    pub norm_eps: f32,
    /// Whether the embedding is also the output head.
    pub tied_head: bool,
    /// Whether Q, K and V have biases.
    pub qkv_bias: bool,
    /// RoPE's base, theta.
    pub rope_base: f32,
    /// RoPE scaling, as a divisor for each of the `head_dim / 2` frequencies; empty for none.
    pub rope_divisors: Vec<f32>,
}

impl Default for DecoderConfig {
    fn default() -> Self {
        Self {
            architecture: Architecture::Qwen2,
            layers: 2,
            width: 64,
            mlp_width: 128,
            heads: 4,
            kv_heads: 2,
            head_dim: 16,
            vocab: 320,
            context: 2048,
            norm_eps: 1e-6,
            tied_head: true,
            qkv_bias: true,
            rope_base: 1e4,
            rope_divisors: Vec::new(),
        }
    }
}

impl DecoderConfig {
    /// Whether RoPE turns this layer's queries and keys.
    pub fn has_rope(&self, layer: usize) -> bool {
        self.architecture != Architecture::SmolLm3 || !(layer + 1).is_multiple_of(NO_ROPE_INTERVAL)
    }

    /// Whether each head of Q and K goes through an RMS norm, before RoPE.
    pub fn has_qk_norm(&self) -> bool {
        self.architecture == Architecture::Qwen3
    }

    /// The `head_dim / 2` inverse frequencies of RoPE, with any scaling applied.
    pub fn rope_frequencies(&self) -> Vec<f32> {
        (0..self.head_dim / 2)
            .map(|pair| {
                let exponent = -2.0 * pair as f64 / self.head_dim as f64;
                let divisor = self.rope_divisors.get(pair).copied().unwrap_or(1.0);
                (f64::from(self.rope_base).powf(exponent) / f64::from(divisor)) as f32
            })
            .collect()
    }

    /// Checks that the fields describe a possible model. Those of an opened checkpoint do.
    pub fn validate(&self) -> Result<()> {
        check_common(self.layers, self.width, self.mlp_width, self.heads, self.vocab)?;
        check_size("context length", self.context, MAX_LENGTH)?;
        check_size("number of KV heads", self.kv_heads, self.heads)?;
        check_size("head size", self.head_dim, 1024)?;
        check_positive("norm epsilon", self.norm_eps)?;
        check_positive("RoPE base", self.rope_base)?;
        let Self { heads, kv_heads, head_dim, .. } = *self;
        require(heads.is_multiple_of(kv_heads), || {
            format!("{kv_heads} KV heads do not divide {heads} heads")
        })?;
        require(head_dim.is_multiple_of(2), || {
            format!("RoPE needs an even head size, not {head_dim}")
        })?;
        require([0, head_dim / 2].contains(&self.rope_divisors.len()), || {
            format!("RoPE scaling needs {} factors", head_dim / 2)
        })?;
        self.rope_divisors.iter().try_for_each(|&factor| check_positive("RoPE factor", factor))
    }
}

/// A BERT that turns a text into a vector, or a pair of texts into a score.
#[derive(Clone, Debug, PartialEq)]
pub struct EncoderConfig {
    /// Transformer blocks.
    pub layers: usize,
    /// The length of the residual stream, and of the vectors.
    pub width: usize,
    /// The length of the MLP's hidden vector. Its activation is the exact (erf) GELU.
    pub mlp_width: usize,
    /// Attention heads; they divide `width`.
    pub heads: usize,
    /// Rows of the embedding.
    pub vocab: usize,
    /// Rows of the position embedding.
    pub context: usize,
    /// Added to the variance in layer norms.
    pub norm_eps: f32,
    /// Rows of the token type embedding; a single text uses the first.
    pub token_types: usize,
    /// Whether it is a cross-encoder: a pooler and a classifier make one logit of `[CLS]`.
    pub classifier: bool,
}

impl EncoderConfig {
    fn validate(&self) -> Result<()> {
        check_common(self.layers, self.width, self.mlp_width, self.heads, self.vocab)?;
        check_size("context length", self.context, MAX_LENGTH)?;
        check_size("number of token types", self.token_types, 1024)?;
        check_positive("norm epsilon", self.norm_eps)?;
        require(!self.classifier || self.token_types >= 2, || {
            "a cross-encoder needs a token type for each of its two texts".into()
        })?;
        require(self.width.is_multiple_of(self.heads), || {
            format!("{} heads do not divide a width of {}", self.heads, self.width)
        })
    }
}

/// The shape of either kind of model.
#[derive(Clone, Debug, PartialEq)]
pub enum Config {
    /// One of the [`Architecture`]s.
    Decoder(DecoderConfig),
    /// BERT.
    Encoder(EncoderConfig),
}

impl Config {
    /// The shape of a model that writes text; `None` for an encoder.
    pub fn decoder(&self) -> Option<&DecoderConfig> {
        match self {
            Self::Decoder(config) => Some(config),
            Self::Encoder(_) => None,
        }
    }

    /// The shape of a model that makes vectors.
    pub fn embedder(&self) -> Option<&EncoderConfig> {
        self.encoder().filter(|config| !config.classifier)
    }

    /// The shape of a model that scores pairs of texts.
    pub fn cross_encoder(&self) -> Option<&EncoderConfig> {
        self.encoder().filter(|config| config.classifier)
    }

    fn encoder(&self) -> Option<&EncoderConfig> {
        match self {
            Self::Decoder(_) => None,
            Self::Encoder(config) => Some(config),
        }
    }

    pub(crate) fn vocab(&self) -> usize {
        match self {
            Self::Decoder(config) => config.vocab,
            Self::Encoder(config) => config.vocab,
        }
    }

    fn checked(self) -> Parsed<Self> {
        match &self {
            Self::Decoder(config) => config.validate(),
            Self::Encoder(config) => config.validate(),
        }
        .map_err(damaged)?;
        Ok(self)
    }
}

/// Far above any real vocabulary or context, and small enough that no product of sizes overflows.
const MAX_LENGTH: usize = 1 << 24;

fn check_common(layers: usize, width: usize, mlp: usize, heads: usize, vocab: usize) -> Result<()> {
    check_size("number of layers", layers, 1024)?;
    check_size("width", width, 1 << 16)?;
    check_size("MLP width", mlp, 1 << 18)?;
    check_size("number of heads", heads, 1024)?;
    check_size("vocabulary size", vocab, MAX_LENGTH)
}

fn check_size(what: &str, value: usize, most: usize) -> Result<()> {
    require((1..=most).contains(&value), || {
        format!("the {what} is {value}, and must be from 1 to {most}")
    })
}

fn check_positive(what: &str, value: f32) -> Result<()> {
    require(value.is_finite() && value > 0.0, || {
        format!("the {what} is {value}, and must be a positive number")
    })
}

fn unknown_architecture(name: &str) -> Fault {
    unsupported(
        format!("the architecture `{name}`"),
        "use a Llama, SmolLM3, Qwen2, Qwen3 or BERT model",
    )
}

fn unknown_rope_scaling(name: &str) -> Fault {
    unsupported(format!("RoPE scaling of type `{name}`"), "only linear and llama3 scaling are")
}
