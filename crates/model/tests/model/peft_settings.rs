//! A PEFT setting that would change the text is refused by name, and no other is.

use hopscotch_model::{Adapter, Projection, Result};
use serde_json::{Value, json};

use crate::support::{Scratch, assert_fails, replace};

const CONFIG: &str = "adapter_config.json";

fn with(keys: Value) -> Result<Adapter> {
    Adapter::open_path(Scratch::of("qwen2/adapter").set(CONFIG, keys).path())
}

#[test]
fn a_start_that_changes_the_base_is_refused_by_name() {
    for (start, name) in [
        ("pissa", "PiSSA"),
        ("pissa_niter_16", "PiSSA"),
        ("OLoRA", "OLoRA"),
        ("corda", "CorDA"),
        ("lora_ga", "LoRA-GA"),
        ("loftq", "LoftQ"),
        ("next_years", "unknown"),
    ] {
        assert_fails(with(json!({"init_lora_weights": start})), &[CONFIG, name, start, "merge"]);
    }
}

#[test]
fn an_unknown_switch_is_refused_by_name() {
    for (key, value) in [
        ("use_bdlora", json!({"nblocks": 2})),
        ("target_parameters", json!(["q_proj.weight"])),
        ("use_next_years", json!(true)),
    ] {
        assert_fails(with(json!({key: value})), &[CONFIG, key]);
    }
}

#[test]
fn a_tensor_that_peft_would_pass_over_is_refused() {
    for (key, value) in [
        ("target_modules", json!(["q_proj", "proj"])),
        ("target_modules", json!(r".*\.self_attn\..*")),
        ("target_modules", json!("_proj")),
        ("exclude_modules", json!(["mlp.up_proj"])),
        ("exclude_modules", json!(r"model\.layers\.1\..*")),
        ("layers_to_transform", json!([1])),
        ("layers_to_transform", json!(0)),
    ] {
        assert_fails(with(json!({key: value})), &[key, "leaves out"]);
    }
}

#[test]
fn two_tensors_for_one_projection_are_refused() {
    let folder = Scratch::of("qwen2/adapter").edit("adapter_model.safetensors", |bytes| {
        replace(bytes, "model.layers.1.mlp.up_proj.lora_A", "tower.layers.0.mlp.up_proj.lora_A");
    });
    assert_fails(Adapter::open_path(folder.path()), &["up_proj", "a second"]);
}

#[test]
fn settings_that_change_nothing_are_accepted() {
    let plain = with(json!({})).unwrap();
    for keys in [
        json!({"init_lora_weights": false}),
        json!({"init_lora_weights": "Gaussian"}),
        json!({"init_lora_weights": "orthogonal"}),
        json!({"init_lora_weights": "eva", "eva_config": {"rho": 1.0}}),
        // What PEFT leaves after converting a CorDA adapter.
        json!({"init_lora_weights": true, "corda_config": {"corda_method": "ipm"}}),
        json!({"use_next_years": false, "next_years_size": 16, "next_years_config": null}),
        json!({"target_modules": "all-linear", "exclude_modules": ["lm_head"]}),
        json!({"target_modules": r"^(?!.*vision).*_proj", "layers_to_transform": []}),
        json!({"layers_to_transform": [0, 1], "layers_pattern": ["layers"]}),
    ] {
        let adapter = with(keys).unwrap();
        let [ours, theirs] = [&adapter, &plain].map(|it| it.get(1, Projection::Up).unwrap());
        assert_eq!((&ours.a, &ours.b, ours.scale), (&theirs.a, &theirs.b, theirs.scale));
    }
}
