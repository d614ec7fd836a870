//! Reads a model's shape from a GGUF header.

use super::{
    Architecture, Config, DecoderConfig, EncoderConfig, unknown_architecture, unknown_rope_scaling,
};
use crate::error::{Parsed, damaged, unknown_feature, unsupported};
use crate::gguf::{Header, MEAN_POOLING, Metadata, RANK_POOLING};

/// `rope_factors` is the content of `rope_freqs.weight`, or empty.
pub(crate) fn from_gguf(header: &Header, rope_factors: Vec<f32>) -> Parsed<Config> {
    let name = header.metadata.required("general.architecture", Metadata::text)?;
    let keys = Keys { metadata: &header.metadata, prefix: name };
    match name.parse().ok() {
        Some(architecture) => Config::Decoder(decoder(header, &keys, architecture, rope_factors)?),
        None if name == "bert" => Config::Encoder(encoder(header, &keys)?),
        None => return Err(unknown_architecture(name)),
    }
    .checked()
}

fn decoder(
    header: &Header,
    keys: &Keys,
    architecture: Architecture,
    rope_factors: Vec<f32>,
) -> Parsed<DecoderConfig> {
    let (width, heads) = (keys.size("embedding_length")?, keys.size("attention.head_count")?);
    let head_dim = keys.optional_size("attention.key_length")?.unwrap_or(width / heads.max(1));
    let mut config = DecoderConfig {
        architecture,
        layers: keys.size("block_count")?,
        width,
        mlp_width: keys.size("feed_forward_length")?,
        heads,
        kv_heads: keys.optional_size("attention.head_count_kv")?.unwrap_or(heads),
        head_dim,
        vocab: rows(header, "token_embd.weight")?,
        context: keys.size("context_length")?,
        norm_eps: keys.number("attention.layer_norm_rms_epsilon")?,
        tied_head: !header.tensors.contains_key("output.weight"),
        qkv_bias: header.tensors.contains_key("blk.0.attn_q.bias"),
        rope_base: keys.optional_number("rope.freq_base")?.unwrap_or(1e4),
        rope_divisors: rope_factors,
    };
    config.validate().map_err(damaged)?;
    refuse_variants(keys, &config)?;
    if let Some(factor) = linear_rope_factor(keys)? {
        config.rope_divisors.resize(head_dim / 2, 1.0);
        config.rope_divisors.iter_mut().for_each(|divisor| *divisor *= factor);
    }
    Ok(config)
}

fn refuse_variants(keys: &Keys, config: &DecoderConfig) -> Parsed<()> {
    for key in ["rope.dimension_count", "attention.value_length"] {
        if keys.optional_size(key)?.is_some_and(|size| size != config.head_dim) {
            return Err(unknown_feature(format!("a `{key}` other than the head size")));
        }
    }
    if keys.optional_size("expert_count")?.is_some_and(|experts| experts > 0) {
        return Err(unknown_feature("a mixture of experts"));
    }
    let window = keys.optional_size("attention.sliding_window")?;
    if window.is_some_and(|window| (1..config.context).contains(&window)) {
        return Err(unknown_feature("a sliding window"));
    }
    if keys.optional_number("rope.scaling.attn_factor")?.is_some_and(|factor| factor != 1.0) {
        return Err(unknown_feature("`rope.scaling.attn_factor`"));
    }
    if keys.metadata.flag(&keys.full("attention.causal"))? == Some(false) {
        return Err(unknown_feature("a decoder whose attention is not causal"));
    }
    Ok(())
}

fn linear_rope_factor(keys: &Keys) -> Parsed<Option<f32>> {
    match keys.metadata.text(&keys.full("rope.scaling.type"))? {
        Some("none") => Ok(None),
        None | Some("linear") => {
            let old = keys.optional_number("rope.scale_linear")?;
            let factor = keys.optional_number("rope.scaling.factor")?.or(old);
            Ok(factor.filter(|&factor| factor != 0.0 && factor != 1.0))
        }
        Some(other) => Err(unknown_rope_scaling(other)),
    }
}

fn encoder(header: &Header, keys: &Keys) -> Parsed<EncoderConfig> {
    // Zero means that the file leaves the choice to its user.
    let pooling = keys.optional_size("pooling_type")?.unwrap_or(0);
    if ![0, MEAN_POOLING, RANK_POOLING].contains(&pooling) {
        return Err(unsupported("pooling other than the mean", "use an encoder such as E5"));
    }
    Ok(EncoderConfig {
        layers: keys.size("block_count")?,
        width: keys.size("embedding_length")?,
        mlp_width: keys.size("feed_forward_length")?,
        heads: keys.size("attention.head_count")?,
        vocab: rows(header, "token_embd.weight")?,
        context: keys.size("context_length")?,
        norm_eps: keys.number("attention.layer_norm_epsilon")?,
        token_types: rows(header, "token_types.weight")?,
        classifier: pooling == RANK_POOLING,
    })
}

fn rows(header: &Header, name: &str) -> Parsed<usize> {
    let tensor = header.tensors.get(name);
    let tensor = tensor.ok_or_else(|| damaged(format!("the tensor `{name}` is missing")))?;
    Ok(usize::try_from(tensor.rows).unwrap_or(usize::MAX))
}

/// The metadata under an architecture's prefix.
struct Keys<'a> {
    metadata: &'a Metadata,
    prefix: &'a str,
}

impl Keys<'_> {
    fn full(&self, key: &str) -> String {
        format!("{}.{key}", self.prefix)
    }

    fn optional_size(&self, key: &str) -> Parsed<Option<usize>> {
        self.metadata.size(&self.full(key))
    }

    fn size(&self, key: &str) -> Parsed<usize> {
        self.metadata.required(&self.full(key), Metadata::size)
    }

    fn optional_number(&self, key: &str) -> Parsed<Option<f32>> {
        self.metadata.number(&self.full(key))
    }

    fn number(&self, key: &str) -> Parsed<f32> {
        self.metadata.required(&self.full(key), Metadata::number)
    }
}
