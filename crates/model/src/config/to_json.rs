//! Writes a decoder's `config.json`, in the spelling that transformers 4 and 5 both read.

use serde_json::{Value, json};

use super::{Architecture, Config, DecoderConfig, from_json};
use crate::error::{Parsed, unsupported};

pub(crate) fn to_json(config: &DecoderConfig) -> Parsed<Value> {
    let class = match config.architecture {
        Architecture::Llama => "LlamaForCausalLM",
        Architecture::Qwen2 => "Qwen2ForCausalLM",
        Architecture::SmolLm3 => "SmolLM3ForCausalLM",
        Architecture::Qwen3 => "Qwen3ForCausalLM",
    };
    let mut json = json!({
        "architectures": [class], "model_type": config.architecture.to_string(), "hidden_act": "silu",
        "num_hidden_layers": config.layers, "hidden_size": config.width,
        "intermediate_size": config.mlp_width, "num_attention_heads": config.heads,
        "num_key_value_heads": config.kv_heads, "head_dim": config.head_dim,
        "vocab_size": config.vocab, "max_position_embeddings": config.context,
        "rms_norm_eps": as_typed(config.norm_eps), "rope_theta": as_typed(config.rope_base),
        "tie_word_embeddings": config.tied_head,
    });
    if config.architecture == Architecture::SmolLm3 {
        // The default is an id of the real vocabulary, which a smaller one does not have.
        json["pad_token_id"] = Value::Null;
    }
    // GGUF keeps only the result of RoPE scaling, so find the settings that give it back.
    for scaling in rope_candidates(config) {
        json["rope_scaling"] = scaling;
        if matches!(from_json(&json)?, Config::Decoder(read) if is_alike(&read, config)) {
            return Ok(json);
        }
    }
    Err(unsupported("writing config.json for this RoPE scaling or these biases", "export GGUF"))
}

fn rope_candidates(config: &DecoderConfig) -> Vec<Value> {
    let Some(&slowest) = config.rope_divisors.last() else { return vec![Value::Null] };
    let linear = json!({ "rope_type": "linear", "factor": as_typed(slowest) });
    let llama3 = (4..=17).map(|power| {
        json!({
            "rope_type": "llama3", "factor": as_typed(slowest), "low_freq_factor": 1.0,
            "high_freq_factor": 4.0, "original_max_position_embeddings": 1 << power,
        })
    });
    std::iter::once(linear).chain(llama3).collect()
}

fn is_alike(read: &DecoderConfig, wanted: &DecoderConfig) -> bool {
    let mut pairs = read.rope_divisors.iter().zip(&wanted.rope_divisors);
    read.qkv_bias == wanted.qkv_bias && pairs.all(|(a, b)| (a / b - 1.0).abs() < 1e-4)
}

/// Widening 1e-5 would make it 9.999999747378752e-6.
fn as_typed(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}
