//! Reads a hub `config.json`, as written by transformers 4 or 5.

use serde_json::Value;

use super::{
    Architecture, Config, DecoderConfig, EncoderConfig, NO_ROPE_INTERVAL, unknown_architecture,
    unknown_rope_scaling,
};
use crate::error::{Fault, Parsed, damaged, unknown_feature, unsupported};

pub(crate) fn from_json(json: &Value) -> Parsed<Config> {
    let json = Fields(json);
    let model_type = json.text("model_type")?.ok_or_else(|| missing("model_type"))?;
    let config = match model_type.parse().ok() {
        Some(architecture) => Config::Decoder(decoder(json, architecture)?),
        None if model_type == "bert" => Config::Encoder(encoder(json)?),
        None => return Err(unknown_architecture(model_type)),
    };
    if !json.0["quantization_config"].is_null() {
        return Err(unsupported(
            "a checkpoint with a `quantization_config` (GPTQ, AWQ, bitsandbytes)",
            "use the unquantised model, or a GGUF of it",
        ));
    }
    config.checked()
}

fn decoder(json: Fields, architecture: Architecture) -> Parsed<DecoderConfig> {
    json.expect_text("hidden_act", &["silu", "swish"])?;
    for flag in ["mlp_bias", "rope_interleaved"] {
        json.expect_off(flag)?;
    }
    if architecture != Architecture::Qwen2 {
        // This flag also puts a bias on the output projection.
        json.expect_off("attention_bias")?;
    }
    let (width, heads) = (json.size("hidden_size")?, json.size("num_attention_heads")?);
    // What transformers takes for a key that is left out.
    let (head_dim, tied_head, rope_base) = match architecture {
        Architecture::Llama | Architecture::Qwen2 => (width / heads.max(1), false, 1e4),
        Architecture::SmolLm3 => (width / heads.max(1), true, 2e6),
        Architecture::Qwen3 => (128, false, 1e4),
    };
    let mut config = DecoderConfig {
        architecture,
        layers: json.size("num_hidden_layers")?,
        width,
        mlp_width: json.size("intermediate_size")?,
        heads,
        kv_heads: json.optional_size("num_key_value_heads")?.unwrap_or(heads),
        head_dim: json.optional_size("head_dim")?.unwrap_or(head_dim),
        vocab: json.size("vocab_size")?,
        context: json.size("max_position_embeddings")?,
        norm_eps: json.number("rms_norm_eps")?.unwrap_or(1e-6),
        tied_head: json.optional_flag("tie_word_embeddings")?.unwrap_or(tied_head),
        qkv_bias: architecture == Architecture::Qwen2,
        rope_base: json.number("rope_theta")?.unwrap_or(rope_base),
        rope_divisors: Vec::new(),
    };
    config.validate().map_err(damaged)?;
    refuse_sliding_window(json, &config)?;
    if architecture == Architecture::SmolLm3 {
        check_no_rope_layers(json, &config)?;
    }
    apply_rope_settings(json, &mut config)?;
    Ok(config)
}

/// Despite its name, the list has a 1 for each layer that has RoPE.
fn check_no_rope_layers(json: Fields, config: &DecoderConfig) -> Parsed<()> {
    let listed = json.get("no_rope_layers", "a list", Value::as_array)?;
    let interval = json.optional_size("no_rope_layer_interval")?.unwrap_or(NO_ROPE_INTERVAL);
    let has_rope = |layer: usize| match listed {
        Some(listed) => listed.get(layer).map(|flag| flag != 0),
        None => Some(!(layer + 1).is_multiple_of(interval)),
    };
    if (0..config.layers).all(|layer| has_rope(layer) == Some(config.has_rope(layer))) {
        return Ok(());
    }
    Err(unknown_feature("`no_rope_layers` other than every fourth"))
}

/// Qwen2.5 names a window but switches it off, and a window as long as the context never slides.
fn refuse_sliding_window(json: Fields, config: &DecoderConfig) -> Parsed<()> {
    let window = json.optional_size("sliding_window")?.filter(|&window| window < config.context);
    let in_use = match json.0["layer_types"].as_array() {
        Some(types) => types.iter().any(|layer| layer != "full_attention"),
        None => {
            json.flag("use_sliding_window")?
                && json.optional_size("max_window_layers")?.unwrap_or(0) < config.layers
        }
    };
    match window {
        Some(window) if in_use => {
            Err(unknown_feature(format!("a sliding window (`sliding_window` is {window})")))
        }
        _ => Ok(()),
    }
}

fn apply_rope_settings(json: Fields, config: &mut DecoderConfig) -> Parsed<()> {
    let (old, new) = (Fields(&json.0["rope_scaling"]), Fields(&json.0["rope_parameters"]));
    for settings in [json, new, old] {
        if !settings.0.is_null() && !settings.0.is_object() {
            return Err(damaged("the RoPE settings are not a JSON object"));
        }
        if settings.number("partial_rotary_factor")?.is_some_and(|factor| factor != 1.0) {
            return Err(unknown_feature("RoPE over part of a head (`partial_rotary_factor`)"));
        }
        config.rope_base = settings.number("rope_theta")?.unwrap_or(config.rope_base);
    }
    let scaling = if old.0.is_null() { new } else { old };
    let factor = |key: &str| scaling.number(key)?.ok_or_else(|| missing(key));
    config.rope_divisors = match scaling.text("rope_type")?.or(scaling.text("type")?) {
        None if scaling.number("factor")?.is_some() => return Err(missing("rope_type")),
        None | Some("default") => Vec::new(),
        Some("linear") => vec![factor("factor")?; config.head_dim / 2],
        Some("llama3") => {
            let trained_context = factor("original_max_position_embeddings")?;
            let (low, high) = (factor("low_freq_factor")?, factor("high_freq_factor")?);
            let full = factor("factor")?;
            // Waves that turned often in training are kept, slow ones are slowed, the rest blend.
            let divisor = |frequency: f32| {
                let turns = trained_context * frequency / std::f32::consts::TAU;
                let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                1.0 / ((1.0 - kept) / full + kept)
            };
            config.rope_frequencies().into_iter().map(divisor).collect()
        }
        Some(other) => return Err(unknown_rope_scaling(other)),
    };
    Ok(())
}

fn encoder(json: Fields) -> Parsed<EncoderConfig> {
    json.expect_text("hidden_act", &["gelu"])?;
    json.expect_text("position_embedding_type", &["absolute"])?;
    json.expect_off("is_decoder")?;
    Ok(EncoderConfig {
        layers: json.size("num_hidden_layers")?,
        width: json.size("hidden_size")?,
        mlp_width: json.size("intermediate_size")?,
        heads: json.size("num_attention_heads")?,
        vocab: json.size("vocab_size")?,
        context: json.size("max_position_embeddings")?,
        norm_eps: json.number("layer_norm_eps")?.unwrap_or(1e-12),
        token_types: json.optional_size("type_vocab_size")?.unwrap_or(2),
        classifier: has_classifier(json)?,
    })
}

fn has_classifier(json: Fields) -> Parsed<bool> {
    if json.0["architectures"][0] != "BertForSequenceClassification" {
        return Ok(false);
    }
    // transformers leaves out its default of two labels.
    let named = json.get("id2label", "an object", Value::as_object)?.map(|labels| labels.len());
    match named.or(json.optional_size("num_labels")?).unwrap_or(2) {
        1 => Ok(true),
        labels => Err(unsupported(
            format!("a classifier of {labels} labels"),
            "use a cross-encoder that gives one score",
        )),
    }
}

fn missing(key: &str) -> Fault {
    Fault::Malformed(format!("`{key}` is missing; use the config.json that came with the weights"))
}

/// Typed access to an object's fields, for errors that name the key. Null counts as absent.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    fn get<T>(self, key: &str, kind: &str, read: fn(&'a Value) -> Option<T>) -> Parsed<Option<T>> {
        match &self.0[key] {
            Value::Null => Ok(None),
            value => read(value)
                .map(Some)
                .ok_or_else(|| damaged(format!("`{key}` is {value}, and should be {kind}"))),
        }
    }

    fn optional_size(self, key: &str) -> Parsed<Option<usize>> {
        self.get(key, "a whole number", |value| value.as_u64()?.try_into().ok())
    }

    fn size(self, key: &str) -> Parsed<usize> {
        self.optional_size(key)?.ok_or_else(|| missing(key))
    }

    fn number(self, key: &str) -> Parsed<Option<f32>> {
        self.get(key, "a number", |value| Some(value.as_f64()? as f32))
    }

    fn text(self, key: &str) -> Parsed<Option<&'a str>> {
        self.get(key, "a string", Value::as_str)
    }

    fn optional_flag(self, key: &str) -> Parsed<Option<bool>> {
        self.get(key, "true or false", Value::as_bool)
    }

    fn flag(self, key: &str) -> Parsed<bool> {
        Ok(self.optional_flag(key)?.unwrap_or(false))
    }

    fn expect_off(self, key: &str) -> Parsed<()> {
        if self.flag(key)? { Err(unknown_feature(format!("`{key}`"))) } else { Ok(()) }
    }

    fn expect_text(self, key: &str, allowed: &[&str]) -> Parsed<()> {
        match self.text(key)? {
            Some(value) if !allowed.contains(&value) => Err(unsupported(
                format!("`{key}` of `{value}`"),
                &format!("only {} is", allowed[0]),
            )),
            _ => Ok(()),
        }
    }
}
