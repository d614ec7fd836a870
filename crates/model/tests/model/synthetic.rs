use hopscotch_model::{Adapter, Checkpoint, DecoderConfig, Dtype, Preset, Projection, Role, Turn};

use crate::support::{assert_fails, gguf_bytes, tensor};

fn tiny(dtype: Dtype, seed: u64) -> Checkpoint {
    Checkpoint::synthetic(DecoderConfig::default(), dtype, seed).unwrap()
}

#[test]
fn the_seed_alone_decides_the_weights() {
    let bytes = |seed| gguf_bytes(&tiny(Dtype::Q4_0, seed));
    assert!(bytes(1) == bytes(1));
    assert!(bytes(1) != bytes(2));
}

#[test]
fn projections_are_centred_and_keep_activations_near_unit_size() {
    for dtype in [Dtype::F32, Dtype::F16, Dtype::Q8_0, Dtype::Q4_0] {
        let matrix = tensor(&tiny(dtype, 0), "blk.1.ffn_down.weight");
        let weights = matrix.to_f32();
        let gain = weights.iter().map(|w| w * w).sum::<f32>() / matrix.rows() as f32;
        let mean = weights.iter().sum::<f32>() / weights.len() as f32;
        assert!((0.7..1.4).contains(&gain) && mean.abs() < 0.004, "{dtype}: {gain}, {mean}");
    }
}

#[test]
fn the_tokenizer_chats_and_has_a_token_for_every_row() {
    let checkpoint = tiny(Dtype::Q8_0, 0);
    let tokenizer = checkpoint.tokenizer();
    let ids = tokenizer.encode_chat(&[Turn::text(Role::User, "Où? 🙂")], &[]).unwrap();
    assert_eq!(
        tokenizer.decode(&ids),
        "<|im_start|>user\nOù? 🙂<|im_end|>\n<|im_start|>assistant\n"
    );
    assert_eq!(ids.iter().filter(|&&id| tokenizer.is_end(id)).count(), 1);
    assert_eq!(tokenizer.vocab_size(), DecoderConfig::default().vocab);
}

#[test]
fn a_preset_states_the_size_of_its_checkpoint() {
    for name in ["smollm2-135m", "smollm3-3b", "qwen2.5-3b", "qwen3-1.7b"] {
        let preset = Preset::find(name).unwrap();
        let checkpoint = Checkpoint::synthetic(preset.shape().unwrap(), preset.quant, 0).unwrap();
        assert_eq!(checkpoint.weight_bytes(), preset.weight_bytes());
    }
}

#[test]
fn a_synthetic_adapter_fits_its_model() {
    let config = DecoderConfig::default();
    let adapter = Adapter::synthetic(&config, 3, 0).unwrap();
    adapter.check(&config).unwrap();
    assert!(adapter.get(1, Projection::Down).unwrap().b.to_f32().iter().all(|&w| w != 0.0));
    assert_fails(Adapter::synthetic(&config, 0, 0), &["rank"]);
}

#[test]
fn an_impossible_shape_is_refused() {
    let config = DecoderConfig { kv_heads: 0, ..Default::default() };
    assert_fails(Checkpoint::synthetic(config, Dtype::F16, 0), &["KV heads is 0"]);
}
