use hopscotch_model::{Architecture, Checkpoint, DecoderConfig, Dtype, write_gguf};
use pollster::block_on;
use strum::VariantArray;

use crate::support::{
    assert_fails, assert_same_weights, find, gguf_bytes, open, open_gguf, replace, through_gguf,
};

/// This pins the names, each family's order of Q and K rows, and the rounding.
#[test]
fn llama_cpps_conversion_holds_the_same_weights_as_ours() {
    for model in ["llama", "smollm3", "qwen3", "bert"] {
        let ours = open(model).with_quant(Dtype::Q8_0).unwrap();
        assert_same_weights(&ours, &open(format!("{model}.q8_0.gguf")));
    }
}

#[test]
fn a_written_model_reads_back_and_writes_the_same_bytes() {
    for model in ["qwen2", "llama", "smollm3", "qwen3", "bert", "cross-encoder"] {
        for quant in [Dtype::Bf16, Dtype::Q4_0] {
            let original = open(model).with_quant(quant).unwrap();
            let copy = through_gguf(&original);
            assert_eq!(copy.config(), original.config());
            assert_same_weights(&copy, &original);
            assert!(gguf_bytes(&copy) == gguf_bytes(&original), "{model} at {quant}");
        }
    }
}

#[test]
fn models_of_random_shapes_read_back() {
    let mut rng = fastrand::Rng::with_seed(2);
    for seed in 0..30 {
        let architecture = *rng.choice(Architecture::VARIANTS).unwrap();
        let mut config = DecoderConfig { architecture, ..Default::default() };
        (config.layers, config.vocab) = (rng.usize(1..3), rng.usize(3..400));
        (config.width, config.mlp_width) = (8 * rng.usize(1..13), rng.usize(1..100));
        (config.kv_heads, config.head_dim) = (rng.usize(1..4), 2 * rng.usize(1..17));
        config.heads = config.kv_heads * rng.usize(1..4);
        (config.tied_head, config.qkv_bias) = (rng.bool(), rng.bool());
        let dtype = rng.choice([Dtype::F16, Dtype::Q8_0, Dtype::Q4_0]).unwrap();
        let original = Checkpoint::synthetic(config, dtype, seed).unwrap();
        let copy = through_gguf(&original);
        assert_eq!(copy.config(), original.config());
        assert_same_weights(&copy, &original);
    }
}

#[test]
fn progress_rises_to_the_size_of_the_weights() {
    let (checkpoint, mut seen) = (open("qwen2"), Vec::new());
    let note = |done, total| seen.push((done, total));
    block_on(write_gguf(&checkpoint, &mut std::io::sink(), note)).unwrap();
    assert!(seen.len() > 1 && seen.is_sorted());
    assert_eq!(seen.last(), Some(&(checkpoint.weight_bytes(), checkpoint.weight_bytes())));
}

#[test]
fn a_full_disk_is_an_error() {
    let mut room = [0u8; 20_000];
    let written = block_on(write_gguf(&open("qwen2"), &mut &mut room[..], |_, _| {}));
    assert_fails(written, &["cannot be written"]);
}

fn text(value: &str) -> Vec<u8> {
    [&(value.len() as u64).to_le_bytes(), value.as_bytes()].concat()
}

/// The tiny Qwen2 with one more key, and a second that keeps the tensors aligned.
fn with_key(key: &str, tag: u32, value: &[u8]) -> Vec<u8> {
    let mut added =
        [&text(key), &tag.to_le_bytes()[..], value, &text("pad"), &[8, 0, 0, 0]].concat();
    added.extend(text(&"x".repeat(32 - (added.len() + 8) % 32)));
    let mut bytes = gguf_bytes(&open("qwen2"));
    bytes[16] += 2;
    bytes.splice(24..24, added);
    bytes
}

#[test]
fn unknown_keys_are_passed_over() {
    let opened = open_gguf(with_key("general.note", 12, &1.5f64.to_le_bytes())).unwrap();
    assert_same_weights(&opened, &open("qwen2"));
}

#[test]
fn what_would_be_ignored_is_refused_by_name() {
    let renamed = |old, new| {
        let mut bytes = gguf_bytes(&open("qwen2"));
        replace(&mut bytes, old, new);
        bytes
    };
    let mut iq3_s = gguf_bytes(&open("qwen2"));
    let type_at = find(&iq3_s, "token_embd.weight") + "token_embd.weight".len() + 4 + 16;
    iq3_s[type_at] = 21;
    for (bytes, name) in [
        (renamed("qwen2", "mamba"), "architecture `mamba`"),
        (renamed("gpt2", "rwkv"), "SentencePiece"),
        (renamed("blk.0.attn_q.bias", "blk.0.ffn_up.bias"), "the tensor `blk.0.attn_k.bias`"),
        (iq3_s, "IQ3"),
        (with_key("qwen2.rope.scaling.type", 8, &text("yarn")), "`yarn`"),
        (with_key("qwen2.attention.sliding_window", 4, &8u32.to_le_bytes()), "sliding window"),
        (with_key("qwen2.expert_count", 4, &8u32.to_le_bytes()), "experts"),
        (with_key("split.count", 2, &3u16.to_le_bytes()), "split into 3 files"),
    ] {
        assert_fails(open_gguf(bytes), &["test.gguf", name, "not supported"]);
    }
}
