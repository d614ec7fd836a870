//! `export` of runs and adapters, as weights and as adapters.

use serde_json::json;

use crate::harness::{Ran, Sandbox, fixture, read_json};
use crate::models::{assert_matches_pytorch, expected};
use crate::runs::{assert_learned, generate, set, with_runs};

fn export(sandbox: &Sandbox, flags: &str) -> Ran {
    sandbox.run(&["export"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>())
}

#[test]
fn what_was_learned_survives_every_format() {
    let sandbox = with_runs();
    for (flags, used) in [
        ("lora", "--model"),
        ("lora --quant q8_0", "--model"),
        ("lora --format safetensors", "--model"),
        ("--adapter lora --format adapter", "--model base --adapter"),
        ("lora --format peft", "--model base --adapter"),
        ("full", "--model"),
        ("full --format safetensors --quant f32", "--model"),
    ] {
        let out = format!("out/{}", flags.replace(' ', "_"));
        let paths = export(&sandbox, &format!("{flags} --out {out} --json")).json();
        for path in paths.as_array().unwrap() {
            assert!(sandbox.path(path.as_str().unwrap()).is_file(), "{path}");
        }
        assert_learned(generate(&sandbox, &format!("{used} {out}")));
    }
}

#[test]
fn a_merged_peft_adapter_gives_pytorchs_log_probabilities() {
    let (sandbox, model, adapter) = (Sandbox::new(), fixture("qwen2"), fixture("qwen2/adapter"));
    for format in ["gguf", "safetensors"] {
        let flags = ["--model", &model, "--adapter", &adapter, "--format", format, "--out", format];
        sandbox.run(&[&["export"], &flags[..]].concat()).succeeds();
        let reply = generate(&sandbox, &format!("--model {format}")).json();
        assert_eq!(reply["quant"], "f16");
        assert_matches_pytorch(&reply, &expected("qwen2")["adapted"]);
    }
}

#[test]
fn a_run_is_merged_into_its_base_as_quantised_for_training() {
    let sandbox = with_runs();
    set(&sandbox, "lora", "quant", json!("q4_0"));
    export(&sandbox, "--model base --quant q4_0 --out q4.gguf").succeeds();
    export(&sandbox, "lora --model q4.gguf --out wanted.gguf").succeeds();
    for flags in ["lora", "lora --model base"] {
        export(&sandbox, &format!("{flags} --out merged.gguf")).succeeds();
        assert!(sandbox.read("merged.gguf") == sandbox.read("wanted.gguf"));
    }
    assert!(sandbox.read("merged.gguf") != sandbox.read("full/best.gguf"));
}

#[test]
fn the_checkpoint_can_be_chosen_and_a_full_run_takes_its_own_quantisation() {
    let sandbox = with_runs();
    export(&sandbox, "lora --checkpoint last --format peft --out last").succeeds();
    let config = read_json(sandbox.path("last/adapter_config.json"));
    assert_eq!((&config["r"], &config["base_model_name_or_path"]), (&json!(8), &json!("base")));
    export(&sandbox, "full --out full.gguf").succeeds();
    assert_eq!(generate(&sandbox, "--model full.gguf").json()["quant"], "q8_0");
}

#[test]
fn mistakes_are_explained_and_leave_nothing_behind() {
    let sandbox = with_runs();
    let before = (sandbox.list("."), sandbox.list("base"), sandbox.read("lora/best.adapter"));
    for (flags, phrase) in [
        ("--out x", "--model"),
        ("base --out x", "not a training run"),
        ("lora --quant q4_0 --out x", "f16 or q8_0"),
        ("lora --format safetensors --quant q8_0 --out x", "--format gguf"),
        ("lora --format peft --quant f16 --out x", "leave --quant out"),
        ("full --format peft --out x", "no adapter"),
        ("full --model base --out x", "leave --model out"),
        ("--model base --checkpoint last --out x", "within a run"),
        ("lora --title Mine --out x", "--format site"),
        ("lora --format adapter --out lora/best.adapter", "both read and written"),
        ("lora --format safetensors --out base", "both read and written"),
        ("lora --format peft --out base", "not an earlier export"),
        ("lora --format peft --out corpus.index", "is a file"),
    ] {
        export(&sandbox, flags).fails_with(&[phrase]);
    }
    assert!(before == (sandbox.list("."), sandbox.list("base"), sandbox.read("lora/best.adapter")));
}
