use hopscotch_model::{Adapter, Projection, Result};
use serde_json::json;

use crate::support::{Scratch, assert_fails, decoder_config, fixture, open, replace};

const CONFIG: &str = "adapter_config.json";
const WEIGHTS: &str = "adapter_model.safetensors";

fn altered(change: impl FnOnce(Scratch) -> Scratch) -> Result<Adapter> {
    Adapter::open_path(change(Scratch::of("qwen2/adapter")).path())
}

#[test]
fn a_peft_adapter_has_an_update_for_each_projection() {
    let config = decoder_config(&open("qwen2"));
    for path in ["qwen2/adapter", "qwen2/adapter/adapter_model.safetensors"] {
        let adapter = Adapter::open_path(&fixture(path)).unwrap();
        adapter.check(&config).unwrap();
        for projection in Projection::ALL {
            let update = adapter.get(1, projection).unwrap();
            assert_eq!((update.b.rows(), update.a.cols()), projection.shape(&config));
            assert_eq!((update.a.rows(), update.b.cols(), update.scale), (4, 4, 2.0));
        }
        assert!(adapter.get(2, Projection::Q).is_none());
    }
}

#[test]
fn rank_stabilised_scaling_is_applied() {
    let adapter = altered(|folder| folder.set(CONFIG, json!({"use_rslora": true}))).unwrap();
    assert_eq!(adapter.get(0, Projection::V).unwrap().scale, 4.0);
}

#[test]
fn an_adapter_for_another_model_is_refused() {
    let adapter = Adapter::open_path(&fixture("qwen2/adapter")).unwrap();
    let refused = adapter.check(&decoder_config(&open("llama")));
    assert_fails(refused, &[WEIGHTS, "another model", "64 x 64", "96 x 96"]);
    let mut shallow = decoder_config(&open("qwen2"));
    shallow.layers = 1;
    assert_fails(adapter.check(&shallow), &["layer 1"]);
}

#[test]
fn variants_of_lora_are_refused_by_name() {
    for (keys, name) in [
        (json!({"use_dora": true}), "use_dora"),
        (json!({"alpha_pattern": {"q_proj": 1}}), "alpha_pattern"),
        (json!({"peft_type": "IA3"}), "IA3"),
    ] {
        assert_fails(altered(|folder| folder.set(CONFIG, keys)), &[CONFIG, name]);
    }
}

#[test]
fn damaged_adapters_are_refused() {
    type Edit = fn(&mut Vec<u8>);
    let edits: [(Edit, &str); 4] = [
        (|bytes| bytes.truncate(20_000), "truncated"),
        (|bytes| replace(bytes, "q_proj.lora_A", "x_proj.lora_A"), "x_proj"),
        (|bytes| replace(bytes, "layers.0", "layers.7"), "needs a lora_A and a lora_B"),
        (|bytes| *bytes.last_chunk_mut().unwrap() = f32::NAN.to_le_bytes(), "NaN"),
    ];
    for (edit, phrase) in edits {
        assert_fails(altered(|folder| folder.edit(WEIGHTS, edit)), &[WEIGHTS, phrase]);
    }
}
