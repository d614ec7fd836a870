//! `--adapter` and `--model` on checkpoints, in run folders laid out as `train` leaves them.

use hopscotch_model::{Adapter, Checkpoint, Config, Provenance};
use pollster::block_on;
use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture, read_json};
use crate::models::expected;
use crate::search::indexed;

pub const METRICS: &str = r#"{"kind":"eval","stage":"base","step":0,"n":8,"em":0.25,"f1":0.3,"difference":null}
{"kind":"step","stage":"sft","step":1,"loss":2.5,"note":"/home/ada/private"}
{"kind":"eval","stage":"sft","step":1,"n":8,"em":0.5,"f1":0.6,"difference":{"mean":0.3,"low":0.1,"high":0.5}}
{"kind":"step","stage":"sf"#;

/// The tiny Qwen2 as `base`, `corpus.index`, a LoRA run in `lora` and a full one in `full`.
///
/// The LoRA's best checkpoint is PEFT's fixture, and the full run's is that, merged.
pub fn with_runs() -> Sandbox {
    let sandbox = indexed(&[]);
    sandbox.copy_fixture("qwen2", "base");
    let mut config = read_json(sandbox.path("base/config.json"));
    config["max_position_embeddings"] = json!(4096);
    sandbox.write("base/config.json", config.to_string());
    sandbox.write("lora/best.adapter", std::fs::read(fixture("qwen2.v1.adapter")).unwrap());
    sandbox.write("lora/last.adapter", synthetic(&sandbox, Provenance::default()));
    let pack = sandbox.run(&["prompts"]).succeeds().stdout.replacen("\"default\"", "\"mine\"", 1);
    for (run, quant) in [("lora", "f32"), ("full", "q8_0")] {
        let settings = json!({
            "version": 1, "recipe": sandbox.path("mine.toml"), "model": sandbox.path("base"),
            "quant": quant, "tuning": run, "method": "rag", "prompts": "prompts.toml",
            "index": sandbox.path("corpus.index"), "retriever": null, "later": {"key": 1},
        });
        sandbox.write(&format!("{run}/run.json"), settings.to_string());
        sandbox.write(&format!("{run}/prompts.toml"), &pack);
        sandbox.write(&format!("{run}/metrics.jsonl"), METRICS);
        sandbox.write(&format!("{run}/groups/1.jsonl"), "SECRET");
        sandbox.write(&format!("{run}/recipe.toml"), "SECRET");
    }
    sandbox.run(&["export", "lora", "--out", "full/best.gguf"]).succeeds();
    sandbox
}

fn synthetic(sandbox: &Sandbox, provenance: Provenance) -> Vec<u8> {
    let base = block_on(Checkpoint::open_path(&sandbox.path("base"))).unwrap();
    let Config::Decoder(config) = base.config() else { panic!() };
    Adapter::synthetic(config, 8, 1).unwrap().with_provenance(provenance).to_compact().unwrap()
}

pub fn set(sandbox: &Sandbox, run: &str, key: &str, value: Value) {
    let mut settings = read_json(sandbox.path(&format!("{run}/run.json")));
    settings[key] = value;
    sandbox.write(&format!("{run}/run.json"), settings.to_string());
}

/// Continues the prompt that PyTorch was given.
pub fn generate(sandbox: &Sandbox, flags: &str) -> Ran {
    let prompt = expected("qwen2")["prompt"].as_str().unwrap().to_owned();
    let fixed = ["generate", &prompt, "--raw", "--max-tokens", "8", "--device", "cpu", "--json"];
    sandbox.run(&fixed.into_iter().chain(flags.split(' ')).collect::<Vec<_>>())
}

#[track_caller]
pub fn assert_learned(reply: Ran) {
    assert_eq!(reply.json()["ids"], expected("qwen2")["adapted"]["greedy_ids"]);
}

fn pack(sandbox: &Sandbox, flags: &[&str]) -> String {
    let fixed = ["ask", "Who?", "--method", "closed-book", "--device", "cpu", "--json"];
    let report = sandbox.run(&[&fixed, flags].concat()).json();
    report["trace"]["origin"]["pack"].as_str().unwrap().split('@').next().unwrap().to_owned()
}

#[test]
fn a_lora_run_serves_as_a_critic_and_as_a_judge() {
    let sandbox = with_runs();
    sandbox.write("quiz.csv", "question,answer\nWho built the bridge?,Ada Stone\n");
    let line = "eval quiz.csv --model base --method feedback --critic lora --judge lora \
                --index corpus.index --retriever bm25 --device cpu --json";
    let results = sandbox.run(&line.split(' ').collect::<Vec<_>>()).json();
    assert!(results["critic"].as_str().unwrap().ends_with("base"));
    assert_eq!((&results["judge"], &results["failed"]), (&json!("lora"), &json!(0)));
}

#[test]
fn a_run_brings_its_base_its_quantisation_and_its_prompts() {
    let sandbox = with_runs();
    for flags in ["--adapter lora", "--adapter lora/best.adapter", "--model full"] {
        assert_learned(generate(&sandbox, flags));
    }
    assert_eq!(generate(&sandbox, "--model full").json()["quant"], "q8_0");
    assert_eq!(generate(&sandbox, "--model full --quant f16").json()["quant"], "f16");
    assert_eq!(pack(&sandbox, &["--adapter", "lora"]), "mine");
    assert_eq!(pack(&sandbox, &["--model", "full"]), "mine");
    assert_eq!(pack(&sandbox, &["--adapter", "lora", "--prompts", "paper"]), "paper");
}

#[test]
fn an_exported_adapter_carries_its_prompts_and_finds_a_base_beside_it() {
    let sandbox = with_runs();
    for format in ["adapter", "peft"] {
        let out = format!("shared/{format}");
        sandbox.run(&["export", "lora", "--format", format, "--out", &out]).succeeds();
        assert_eq!(pack(&sandbox, &["--adapter", &out, "--model", "base"]), "mine");
    }
    generate(&sandbox, "--adapter shared/adapter").fails_with(&["trained on qwen2", "--model"]);
    sandbox.copy_fixture("qwen2", "shared/qwen2");
    assert_learned(generate(&sandbox, "--adapter shared/adapter"));
}

#[test]
fn a_checkpoint_in_any_form_is_asked_by_its_own_method_and_prompts() {
    let sandbox = with_runs();
    sandbox.write("quiz.csv", "question,answer\nWho built the bridge?,Ada Stone\n");
    let json = |line: String| sandbox.run(&line.split(' ').collect::<Vec<_>>()).json();
    json("export lora --out merged.gguf --json".into());
    json("export --model merged.gguf --format safetensors --out folder --json".into());
    for checkpoint in ["--adapter lora", "--model full", "--model merged.gguf", "--model folder"] {
        let flags =
            format!("{checkpoint} --index corpus.index --retriever bm25 --device cpu --json");
        let (trace, scores) =
            (&json(format!("ask Who? {flags}"))["trace"], json(format!("eval quiz.csv {flags}")));
        assert_eq!([&trace["method"], &scores["method"]], ["rag"; 2], "{checkpoint}");
        assert!(trace["origin"]["pack"].as_str().unwrap().starts_with("mine@"), "{checkpoint}");
    }
}

#[test]
fn another_base_is_refused_and_another_quantisation_only_warns() {
    let sandbox = with_runs();
    let mut weights = sandbox.read("base/model.safetensors");
    // The last tensor is the final norm.
    *weights.last_chunk_mut().unwrap() = 1.5f32.to_le_bytes();
    sandbox.copy_fixture("qwen2", "cousin");
    sandbox.write("cousin/model.safetensors", weights);
    for model in ["cousin", "full/best.gguf"] {
        generate(&sandbox, &format!("--adapter lora --model {model}"))
            .fails_with(&["another base", model]);
    }
    let warned = generate(&sandbox, "--adapter lora --quant q8_0").succeeds().stderr;
    assert!(warned.contains("trained on f32 weights and these are q8_0"), "{warned}");
    assert!(!generate(&sandbox, "--adapter lora").succeeds().stderr.contains("Warning"));

    let provenance = Provenance { base: "qwen2.5-1.5b".into(), ..Default::default() };
    sandbox.write("other.adapter", synthetic(&sandbox, provenance));
    generate(&sandbox, "--adapter other.adapter --model acesearcher-1.5b")
        .fails_with(&["use --model qwen2.5-1.5b"]);
}

#[test]
fn a_run_that_cannot_be_used_says_why() {
    let sandbox = with_runs();
    generate(&sandbox, "--model lora").fails_with(&["use --adapter lora"]);
    generate(&sandbox, "--adapter full").fails_with(&["use --model full"]);
    std::fs::remove_file(sandbox.path("lora/best.adapter")).unwrap();
    assert!(generate(&sandbox, "--adapter lora").succeeds().stderr.contains("last checkpoint"));
    set(&sandbox, "lora", "model", json!("/gone/base"));
    generate(&sandbox, "--adapter lora").fails_with(&["/gone/base", "--model"]);
    generate(&sandbox, "--adapter lora --model base").succeeds();
    sandbox.write("lora/last.adapter", &sandbox.read("lora/last.adapter")[..900]);
    generate(&sandbox, "--adapter lora").fails_with(&["last.adapter", "cut short"]);
    std::fs::remove_file(sandbox.path("lora/last.adapter")).unwrap();
    generate(&sandbox, "--adapter lora").fails_with(&["no checkpoint", "hopscotch train"]);
    set(&sandbox, "lora", "version", json!(2));
    generate(&sandbox, "--adapter lora").fails_with(&["run.json has version 2"]);
    sandbox.write("lora/run.json", r#"{"version": 1, "settings": {}}"#);
    generate(&sandbox, "--adapter lora").fails_with(&["a run of `eval`"]);
    sandbox.write("lora/run.json", "[1, 2");
    generate(&sandbox, "--adapter lora").fails_with(&["run.json is damaged"]);
}
