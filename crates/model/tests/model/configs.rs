use hopscotch_model::Preset;
use serde_json::{Value, json};

use crate::support::{Scratch, assert_fails, decoder_config, open, read_json, through_gguf};

fn with_config(model: &str, keys: Value) -> Scratch {
    Scratch::of(model).set("config.json", keys)
}

#[test]
fn llama3_scaling_gives_the_frequencies_of_transformers() {
    let expected = read_json("llama/expected.json")["rope_frequencies"].take();
    let expected: Vec<f32> = serde_json::from_value(expected).unwrap();
    for model in ["llama", "llama.q8_0.gguf"] {
        let ours = decoder_config(&open(model)).rope_frequencies();
        assert_eq!(ours.len(), expected.len());
        for (ours, theirs) in ours.iter().zip(&expected) {
            assert!((ours / theirs - 1.0).abs() < 1e-5, "{model}: {ours} and {theirs}");
        }
    }
}

#[test]
fn the_older_rope_keys_mean_the_same() {
    let older = Scratch::of("llama").edit_json("config.json", |config| {
        let mut scaling = config["rope_parameters"].take();
        config["rope_theta"] = scaling["rope_theta"].take();
        config["rope_scaling"] = scaling;
    });
    assert_eq!(older.open().unwrap().config(), open("llama").config());
}

#[test]
fn linear_scaling_slows_every_frequency_and_survives_gguf() {
    let scratch = with_config("qwen2", json!({"rope_scaling": {"type": "linear", "factor": 4}}));
    let scaled = scratch.open().unwrap();
    let plain = decoder_config(&open("qwen2")).rope_frequencies();
    let expected: Vec<f32> = plain.iter().map(|frequency| frequency / 4.0).collect();
    assert_eq!(decoder_config(&scaled).rope_frequencies(), expected);
    assert_eq!(through_gguf(&scaled).config(), scaled.config());
}

#[test]
fn a_window_that_is_switched_off_is_accepted() {
    let keys = json!({"sliding_window": 8, "use_sliding_window": false, "layer_types": null});
    assert_eq!(with_config("qwen2", keys).open().unwrap().config(), open("qwen2").config());
}

#[test]
fn settings_that_would_be_ignored_are_refused_by_name() {
    let window = json!({
        "sliding_window": 8, "use_sliding_window": true, "max_window_layers": 1, "layer_types": null,
    });
    let layers =
        json!({"sliding_window": 8, "layer_types": ["full_attention", "sliding_attention"]});
    for (model, keys, name) in [
        ("qwen2", json!({"model_type": "mamba"}), "architecture `mamba`"),
        ("qwen2", json!({"rope_scaling": {"type": "yarn", "factor": 4}}), "`yarn`"),
        ("qwen2", json!({"rope_parameters": {"rope_type": "dynamic"}}), "`dynamic`"),
        ("qwen2", window, "sliding window"),
        ("qwen2", layers, "sliding window"),
        ("qwen2", json!({"quantization_config": {"bits": 4}}), "quantization_config"),
        ("llama", json!({"mlp_bias": true}), "mlp_bias"),
        ("llama", json!({"attention_bias": true}), "attention_bias"),
        ("llama", json!({"hidden_act": "relu"}), "`relu`"),
        ("llama", json!({"partial_rotary_factor": 0.5}), "partial_rotary_factor"),
        ("smollm3", json!({"no_rope_layers": [1, 0, 1, 0, 1]}), "no_rope_layers"),
        ("smollm3", json!({"no_rope_layers": [1, 1, 1, 0]}), "no_rope_layers"),
        ("smollm3", json!({"no_rope_layers": null, "no_rope_layer_interval": 2}), "no_rope_layers"),
        ("qwen3", json!({"attention_bias": true}), "attention_bias"),
        ("bert", json!({"hidden_act": "gelu_new"}), "`gelu_new`"),
        ("bert", json!({"position_embedding_type": "relative_key"}), "`relative_key`"),
        ("cross-encoder", json!({"id2label": {"0": "no", "1": "yes"}}), "2 labels"),
    ] {
        let refused = with_config(model, keys).open();
        assert_fails(refused, &["config.json", name, "not supported"]);
    }
}

#[test]
fn impossible_shapes_are_refused() {
    for (keys, phrase) in [
        (json!({"num_attention_heads": 0}), "number of heads is 0"),
        (json!({"num_key_value_heads": 3}), "do not divide"),
        (json!({"num_hidden_layers": 4_000_000_000u64}), "number of layers"),
        (json!({"hidden_size": -64}), "`hidden_size` is -64"),
        (json!({"vocab_size": null}), "`vocab_size` is missing"),
        (json!({"head_dim": 15}), "even"),
        (json!({"rms_norm_eps": 0}), "epsilon"),
        (json!({"rope_scaling": {"type": "linear", "factor": 0}}), "RoPE factor"),
        (json!({"rope_scaling": "linear"}), "RoPE settings"),
    ] {
        assert_fails(with_config("qwen2", keys).open(), &["config.json", phrase]);
    }
}

#[test]
fn presets_have_their_published_numbers_of_weights() {
    for (name, weights) in [
        ("smollm2-135m", 134_515_008),
        ("smollm2-360m", 361_821_120),
        ("smollm2-1.7b", 1_711_376_384),
        ("smollm3-3b", 3_075_098_624),
        ("qwen3-1.7b", 1_720_574_976),
        ("qwen2.5-1.5b", 1_543_714_304),
        ("qwen2.5-3b", 3_085_938_688),
    ] {
        assert_eq!(Preset::find(name).unwrap().safetensors_bytes(), 2 * weights, "{name}");
    }
}

#[test]
fn only_the_3b_is_marked_non_commercial() {
    let marked = Preset::all().iter().filter(|preset| preset.non_commercial);
    assert_eq!(marked.map(Preset::file_name).collect::<Vec<_>>(), ["qwen2.5-3b.q4_0.gguf"]);
}
