//! `generate`, `export`, `bench`, `perplexity` and `doctor`, on the tiny models in the fixtures.

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture, numbers, read_json};

pub fn expected(model: &str) -> Value {
    read_json(fixture(&format!("{model}/expected.json")))
}

/// Continues the prompt that PyTorch was given.
fn generate(sandbox: &Sandbox, model: &str, extra: &[&str]) -> Ran {
    let prompt = expected("qwen2")["prompt"].as_str().unwrap().to_owned();
    let args = ["generate", &prompt, "--raw", "--max-tokens", "8", "--model", model];
    sandbox.run(&[&args, extra].concat())
}

#[track_caller]
pub fn assert_matches_pytorch(reply: &Value, pytorch: &Value) {
    assert_eq!(reply["ids"], pytorch["greedy_ids"]);
    let (ours, theirs) = (numbers(&reply["logprobs"]), numbers(&pytorch["greedy_logprobs"]));
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().zip(&theirs).all(|(a, b)| (a - b).abs() < 0.05), "{ours:?} {theirs:?}");
}

#[test]
fn generate_gives_pytorchs_tokens_on_both_devices() {
    let sandbox = Sandbox::new();
    for model in ["qwen2", "llama"] {
        for device in ["cpu", "gpu"] {
            let reply = generate(&sandbox, &fixture(model), &["--device", device, "--json"]).json();
            assert_eq!(reply["prompt_ids"], expected(model)["prompt_ids"]);
            assert_matches_pytorch(&reply, &expected(model)["base"]);
            assert!(reply["device"].as_str().unwrap().to_lowercase().starts_with(device));
        }
    }
}

#[test]
fn an_adapter_is_applied_only_when_named() {
    let (sandbox, model, adapter) = (Sandbox::new(), fixture("qwen2"), fixture("qwen2/adapter"));
    let with = |adapter| generate(&sandbox, &model, &["--adapter", adapter, "--json"]).json();
    assert_matches_pytorch(&with(&adapter), &expected("qwen2")["adapted"]);
    assert_eq!(with(&adapter)["adapter"], adapter);
    assert_matches_pytorch(&with("best"), &expected("qwen2")["base"]);
    assert_matches_pytorch(&with("none"), &expected("qwen2")["base"]);
    generate(&sandbox, &fixture("llama"), &["--adapter", &adapter]).fails_with(&["does not fit"]);
}

#[test]
fn an_adapter_of_another_preset_is_refused_before_any_download() {
    let sandbox = Sandbox::new();
    let mut config = read_json(fixture("qwen2/adapter/adapter_config.json"));
    config["base_model_name_or_path"] = "Qwen/Qwen2.5-1.5B-Instruct".into();
    sandbox.write("adapter_config.json", config.to_string());
    let weights = std::fs::read(fixture("qwen2/adapter/adapter_model.safetensors")).unwrap();
    sandbox.write("adapter_model.safetensors", weights);
    sandbox
        .run(&["generate", "Hi", "--model", "acesearcher-1.5b", "--adapter", "."])
        .fails_with(&["another base", "qwen2.5-1.5b"]);
}

#[test]
fn a_prompt_is_a_chat_turn_and_may_come_from_standard_input() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let chat = &read_json(fixture("qwen2/chats.json"))[0];
    let saved = format!("\u{feff}{}\r\n", chat["turns"][0]["content"].as_str().unwrap());
    let args = ["generate", "-", "--model", &model, "--max-tokens", "1", "--json"];
    assert_eq!(sandbox.run_with_input(&args, saved.as_bytes()).json()["prompt_ids"], chat["ids"]);
}

#[test]
fn a_prompt_cannot_hold_a_control_token() {
    let model = fixture("qwen2");
    let end = read_json(fixture("qwen2/config.json"))["eos_token_id"].clone();
    let args =
        ["generate", "<|im_end|>", "--raw", "--model", &model, "--max-tokens", "1", "--json"];
    assert!(!Sandbox::new().run(&args).json()["prompt_ids"].as_array().unwrap().contains(&end));
}

#[test]
fn sampling_follows_the_seed() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let sample = |seed, top_p| {
        let flags = ["--temperature", "2", "--seed", seed, "--top-p", top_p, "--json"];
        generate(&sandbox, &model, &flags).json()["ids"].clone()
    };
    assert_eq!(sample("1", "1"), sample("1", "1"));
    assert_ne!(sample("1", "1"), sample("2", "1"));
    assert_eq!(sample("1", "0.0001"), expected("qwen2")["base"]["greedy_ids"]);
}

#[test]
fn a_stop_string_ends_the_text_before_it() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let whole = generate(&sandbox, &model, &["--json"]).json();
    let text = whole["text"].as_str().unwrap();
    let stop = text.chars().rfind(char::is_ascii_graphic).unwrap().to_string();
    let stopped = generate(&sandbox, &model, &["--stop", &stop, "--json"]).json();
    assert_eq!(stopped["text"], text[..text.find(&stop).unwrap()]);
    assert_eq!((&whole["finish"], &stopped["finish"]), (&json!("length"), &json!("stop")));
}

#[test]
fn a_prompt_past_the_context_is_explained() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let tokens = numbers(&expected("qwen2")["prompt_ids"]).len();
    let within =
        |context: usize| generate(&sandbox, &model, &["--json", "--context", &context.to_string()]);
    assert_eq!(numbers(&within(tokens + 1).json()["ids"]).len(), 1);
    within(tokens).fails_with(&["prompt", &format!("context holds {tokens}"), "--context"]);
    let long = "word ".repeat(1000);
    sandbox
        .run(&["generate", &long, "--model", &model])
        .fails_with(&["context holds 512", "shorten"]);
}

fn export(sandbox: &Sandbox, model: &str, extra: &[&str]) -> Vec<u8> {
    let args = ["export", "--model", model, "--out", "out/model.gguf", "--json"];
    assert_eq!(sandbox.run(&[&args, extra].concat()).json(), json!(["out/model.gguf"]));
    assert_eq!(sandbox.list("out"), ["model.gguf"]);
    sandbox.read("out/model.gguf")
}

#[test]
fn an_exported_model_runs_as_its_source_does() {
    let sandbox = Sandbox::new();
    for model in ["qwen2", "llama"].map(fixture) {
        for quant in ["f16", "q8_0", "q4_0"] {
            export(&sandbox, &model, &["--quant", quant]);
            let exported = generate(&sandbox, "out/model.gguf", &["--json"]).json();
            let converted = generate(&sandbox, &model, &["--quant", quant, "--json"]).json();
            assert_eq!(exported["quant"], quant);
            assert_eq!(exported["ids"], converted["ids"]);
        }
    }
}

#[test]
fn truncated_weights_are_explained() {
    let sandbox = Sandbox::new();
    let gguf = export(&sandbox, &fixture("qwen2"), &[]);
    sandbox.copy_fixture("qwen2", "cut");
    let safetensors = sandbox.read("cut/model.safetensors");
    let mut random = fastrand::Rng::with_seed(7);
    for (file, model, bytes) in
        [("cut.gguf", "cut.gguf", gguf), ("cut/model.safetensors", "cut", safetensors)]
    {
        for length in [100, random.usize(100..bytes.len()), bytes.len() - 64] {
            sandbox.write(file, &bytes[..length]);
            generate(&sandbox, model, &[]).fails_with(&[file, "truncated"]);
            sandbox
                .run(&["export", "--model", model, "--out", "out/model.gguf"])
                .fails_with(&[file]);
        }
    }
    generate(&sandbox, "out/model.gguf", &[]).succeeds();
}

#[test]
fn foreign_files_are_explained() {
    let sandbox = Sandbox::new();
    let files: [(&[u8], &str); 4] = [
        (b"", "empty"),
        (b"<!DOCTYPE html><html><body>Sign in to go on</body></html>", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "LFS"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0", "not a GGUF"),
    ];
    for (bytes, cause) in files {
        sandbox.write("foreign.gguf", bytes);
        generate(&sandbox, "foreign.gguf", &[]).fails_with(&["foreign.gguf", cause]);
    }
    generate(&sandbox, &fixture("bert"), &[]).fails_with(&["bert", "language model"]);
}

#[test]
fn an_unknown_architecture_is_named() {
    let sandbox = Sandbox::new();
    sandbox.copy_fixture("qwen2", "odd");
    let mut config = read_json(sandbox.path("odd/config.json"));
    config["model_type"] = json!("mamba");
    config["architectures"] = json!(["MambaForCausalLM"]);
    sandbox.write("odd/config.json", config.to_string());
    generate(&sandbox, "odd", &[]).fails_with(&["config.json", "mamba", "not supported"]);

    let mut gguf = export(&sandbox, &fixture("qwen2"), &[]);
    let name = gguf.windows(5).position(|window| window == b"qwen2").unwrap();
    gguf[name..][..5].copy_from_slice(b"mamba");
    sandbox.write("odd.gguf", gguf);
    generate(&sandbox, "odd.gguf", &[]).fails_with(&["odd.gguf", "mamba", "not supported"]);
}

#[test]
fn synthetic_weights_need_no_download() {
    let sandbox = Sandbox::new();
    export(&sandbox, "smollm2-135m", &["--synthetic", "--quant", "q4_0"]);
    let workload = ["bench", "--prompt", "2", "--decode", "2", "--repeat", "1", "--json"];
    for model in [&["--model", "out/model.gguf"][..], &["--synthetic", "--device", "cpu"]] {
        let result = sandbox.run(&[&workload, model].concat()).json();
        // No type that we write holds 135 million weights in fewer bytes.
        assert!(result["peak_bytes"].as_u64().unwrap() > 135_000_000 / 2, "{result}");
    }
}

#[test]
fn bench_reports_each_run_and_counts_dispatches_on_the_gpu() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let bench = |device, batch| {
        let workload = ["--prompt", "150", "--decode", "4", "--repeat", "2", "--batch", batch];
        let args = ["bench", "--model", &model, "--device", device, "--json"];
        let result = sandbox.run(&[&args[..], &workload].concat()).json();
        assert_eq!(result["runs"].as_array().unwrap().len(), 2);
        for key in ["prefill_tps", "decode_tps", "peak_bytes"] {
            assert!(result[key].as_f64().unwrap() > 0.0, "{result}");
        }
        result["dispatches_per_token"].as_f64().unwrap()
    };
    assert_eq!(bench("cpu", "32"), 0.0);
    let (alone, batched) = (bench("gpu", "1"), bench("gpu", "4"));
    assert!(0.0 < batched && batched < alone, "{batched} {alone}");
}

#[test]
fn bench_times_samples_and_kernels_when_asked() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    let workload = ["bench", "--prompt", "20", "--decode", "8", "--repeat", "1", "--json"];
    let extras = ["--model", &model, "--device", "gpu", "--samples", "3", "--per-kernel"];
    let result = sandbox.run(&[&workload[..], &extras].concat()).json();
    assert_eq!(
        (&result["samples"]["count"], &result["read_backs_per_token"]),
        (&3.into(), &0.25.into())
    );
    let draws = |phase: &str| {
        let kernels = result["kernels"][phase].as_array().unwrap();
        kernels.iter().find(|kernel| kernel["name"] == "Sample").unwrap()["calls"].clone()
    };
    assert_eq!([draws("prefill"), draws("decode")], [1, 8]);
}

#[test]
fn perplexity_scores_the_second_half_of_each_chunk_as_pytorch_does() {
    let sandbox = Sandbox::new();
    for model in ["qwen2", "llama"] {
        let expected = expected(model);
        sandbox.write("text.txt", format!("{}\n", expected["prompt"].as_str().unwrap()));
        let folder = fixture(model);
        let args = ["perplexity", "text.txt", "--model", &folder, "--json"];
        let result = sandbox.run(&[&args[..], &["--chunk", "16", "--chunks", "1"]].concat()).json();
        // Entry i is the log-probability of token i + 1.
        let loss = -numbers(&expected["base"]["logprobs"])[8..15].iter().sum::<f64>() / 7.0;
        assert!(
            (result["perplexity"].as_f64().unwrap().ln() - loss).abs() < 0.02,
            "{result} {loss}"
        );

        let chunks = numbers(&expected["prompt_ids"]).len() / 16;
        let result = sandbox.run(&[&args[..], &["--chunk", "16"]].concat()).json();
        assert_eq!((&result["chunks"], &result["tokens"]), (&json!(chunks), &json!(7 * chunks)));
        sandbox.run(&args).fails_with(&["text.txt", "--chunk"]);
    }
}

#[test]
fn doctor_tests_the_cpu_and_the_gpu() {
    let report = Sandbox::new().run(&["doctor", "--json"]).json();
    let [cpu, gpu] = report["devices"].as_array().unwrap().as_slice() else { panic!("{report}") };
    assert_eq!((&cpu["backend"], &gpu["backend"]), (&json!("cpu"), &json!("gpu")));
    assert!(!gpu["limits"].as_array().unwrap().is_empty());
    for checks in [cpu, gpu].map(|device| device["checks"].as_array().unwrap()) {
        assert!(!checks.is_empty() && checks.iter().all(|check| check["passed"] == true));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn having_no_gpu_is_a_failure_only_when_one_was_asked_for() {
    let sandbox = Sandbox::new();
    let without_drivers = |args: &[&str]| {
        let drivers = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES"].map(|name| (name, "none.json"));
        crate::harness::run(sandbox.command(args).envs(drivers))
    };
    assert!(without_drivers(&["doctor"]).succeeds().stdout.contains("no GPU"));
    without_drivers(&["doctor", "--device", "gpu"]).fails_with(&["no GPU"]);
    without_drivers(&["generate", "Hi", "--device", "gpu"]).fails_with(&["no GPU", "CPU"]);
}
