use hopscotch_model::{Checkpoint, Dtype, Segment, shard_names};
use pollster::block_on;
use serde_json::json;

use crate::support::{Scratch, assert_fails, find, fixture, gguf_bytes, open, open_gguf, replace};

const WEIGHTS: &str = "model.safetensors";

#[test]
fn a_truncated_file_is_called_that() {
    let gguf = gguf_bytes(&open("qwen2"));
    for len in [4, 10, 100, 5000, gguf.len() / 2, gguf.len() - 1] {
        assert_fails(open_gguf(gguf[..len].to_vec()), &["test.gguf", "truncated"]);
    }
    for len in [8, 100, 5000, 425_000] {
        let scratch = Scratch::of("qwen2").edit(WEIGHTS, |bytes| bytes.truncate(len));
        assert_fails(scratch.open(), &[WEIGHTS, "truncated"]);
    }
}

#[test]
fn a_foreign_file_is_named_for_what_it_is() {
    for (content, phrase) in [
        (&b"\n<!DOCTYPE html><html><body>Sign in</body></html>"[..], "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (b"PK\x03\x04\0\0\0\0archive/data.pkl", "pickle"),
        (b"", "empty"),
        (b"Just some notes.", "right file"),
    ] {
        assert_fails(open_gguf(content.to_vec()), &["test.gguf", "not a GGUF", phrase]);
        for file in [WEIGHTS, "config.json", "tokenizer.json"] {
            let scratch = Scratch::of("qwen2").edit(file, |bytes| *bytes = content.to_vec());
            assert_fails(scratch.open(), &[file, phrase]);
        }
    }
}

#[test]
fn a_wrong_path_says_what_to_give_instead() {
    let failure = |path| block_on(Checkpoint::open_path(&fixture(path)));
    assert_fails(failure("qwen2/model.safetensors"), &["give the folder"]);
    assert_fails(failure("qwen2/adapter"), &["no config.json"]);
    assert_fails(failure("nowhere.gguf"), &["nowhere.gguf", "no such file"]);
}

#[test]
fn a_missing_part_is_named() {
    let shard = "model-00002-of-00003.safetensors";
    assert_fails(Scratch::of("llama").without(shard).open(), &[shard, "no such file"]);
    let no_weights = Scratch::of("qwen2").without(WEIGHTS);
    assert_fails(no_weights.open(), &["no model.safetensors"]);
    let pickled = no_weights.edit("pytorch_model.bin", |_| {});
    assert_fails(pickled.open(), &["pytorch_model.bin", "pickle"]);
}

#[test]
fn weights_that_do_not_fit_the_config_are_refused() {
    for (keys, phrase) in [
        (json!({"intermediate_size": 128}), "is 160 x 64, but the model's config calls for 128"),
        (json!({"num_hidden_layers": 3}), "`model.layers.2.input_layernorm.weight` is missing"),
        (json!({"num_hidden_layers": 1}), "does not call for"),
        (json!({"tie_word_embeddings": false}), "`lm_head.weight` is missing"),
    ] {
        assert_fails(Scratch::of("qwen2").set("config.json", keys).open(), &[phrase]);
    }
    let integers = Scratch::of("qwen2").edit(WEIGHTS, |bytes| replace(bytes, "F32", "I32"));
    assert_fails(integers.open(), &["I32", "not supported"]);
}

#[test]
fn an_encoder_that_is_not_mean_pooled_is_refused() {
    let scratch = Scratch::of("bert");
    std::fs::create_dir(scratch.path().join("1_Pooling")).unwrap();
    let settings = br#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#;
    let scratch = scratch.edit("1_Pooling/config.json", |bytes| bytes.extend(settings));
    assert_fails(scratch.open(), &["pooling"]);
}

#[test]
fn an_index_cannot_name_a_file_outside_its_folder() {
    let index = json!({"weight_map": {"a": "../other.safetensors"}}).to_string();
    assert_fails(shard_names("index.json", index.as_bytes()), &["not a shard's name"]);
}

#[test]
fn absurd_counts_are_refused_before_anything_is_allocated() {
    let gguf = gguf_bytes(&open("qwen2"));
    let after = |name: &str| find(&gguf, name) + name.len();
    let places = [8, 16, 24, after("tokenizer.ggml.tokens") + 8, after("token_embd.weight") + 4];
    for at in places {
        let mut bytes = gguf.clone();
        bytes[at..at + 8].fill(0xff);
        assert_fails(open_gguf(bytes), &["test.gguf", "damaged"]);
    }
}

#[test]
fn a_damaged_header_gives_an_error_or_a_model_that_works() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for model in ["llama", "bert"] {
        let gguf = gguf_bytes(&open(model).with_quant(Dtype::Q4_0).unwrap());
        let header_len = find(&gguf, "blk.1.ffn_down.weight");
        for _ in 0..400 {
            let mut bytes = gguf.clone();
            bytes[rng.usize(..header_len)] = rng.u8(..);
            match open_gguf(bytes) {
                Ok(checkpoint) => {
                    let text = [Segment::Template("<|eot_id|>the river".into())];
                    checkpoint.tokenizer().encode(&text).unwrap();
                    for name in checkpoint.tensor_names() {
                        block_on(checkpoint.tensor(name)).unwrap();
                    }
                }
                failure => {
                    assert_fails(failure, &["test.gguf"]);
                    refused += 1;
                }
            }
        }
    }
    assert!(refused > 400, "{refused}");
}
