//! Full-sized weights streamed into WebGPU, against the native engine on the CPU.
//!
//! The large ones take minutes and gigabytes each, so `scripts/check-release` runs them.

use std::{path::Path, time::Duration};

use hopscotch_tests::{Browser, Site, Worker, hopscotch, output_of};
use serde_json::{Value, json};

use crate::numbers;

/// Short for a byte-level vocabulary too, which is what synthetic models have.
const PROMPT: &str = "1, 2,";
const TOKENS: usize = 3;
/// In nats. The CPU rounds activations to 8 bits, and WebGPU does not.
const BOUND: f64 = 0.25;

#[test]
fn the_135m_agrees_with_the_native_engine() {
    let site = Site::with(&[Site::MODEL]);
    assert_agreement(&site, "smollm2-135m", &site.path(Site::MODEL));
}

#[test]
#[ignore = "downloads 3.4 GB"]
fn release_the_1_7b_agrees_with_the_native_engine() {
    assert_exported_agreement("smollm2-1.7b", &[]);
}

#[test]
#[ignore = "downloads 6.2 GB"]
fn release_the_3b_agrees_with_the_native_engine() {
    assert_exported_agreement("smollm3-3b", &[]);
}

#[test]
fn a_checkpoint_is_refused_by_other_weights_of_its_shape() {
    let (site, browser) = (Site::with(&[]), Browser::start());
    site.export("random.gguf", "smollm2-135m", &["--synthetic"]);
    let server = site.serve();
    let worker = Worker::start(&browser, &server.url, "cpu");
    worker.call(json!({ "type": "load_model", "model": "random.gguf" }));
    let reply = worker.post(json!({ "type": "use_checkpoint", "name": "small" }));
    assert!(reply["message"].as_str().unwrap().contains("trained on another base"), "{reply}");
}

#[test]
#[ignore = "slow on a software adapter"]
fn release_a_synthetic_qwen_1_5b_agrees_with_the_native_engine() {
    assert_exported_agreement("qwen2.5-1.5b", &["--synthetic"]);
}

#[test]
#[ignore = "slow on a software adapter"]
fn release_a_synthetic_qwen_3b_agrees_with_the_native_engine() {
    assert_exported_agreement("qwen2.5-3b", &["--synthetic"]);
}

fn assert_exported_agreement(preset: &str, options: &[&str]) {
    let site = Site::with(&[]);
    let file = site.export(&format!("models/{preset}.q4_0.gguf"), preset, options);
    assert_agreement(&site, preset, &file);
}

fn assert_agreement(site: &Site, preset: &str, file: &Path) {
    let browser = Browser::with_patience(Duration::from_secs(3600));
    let mut generate = hopscotch();
    generate.args(["generate", PROMPT, "--raw", "--json", "--device", "cpu", "--model"]).arg(file);
    let native = output_of(generate.args(["--max-tokens", &TOKENS.to_string()]));
    let native: Value = serde_json::from_str(&native).unwrap();

    let server = site.serve();
    let worker = Worker::start(&browser, &server.url, "software");
    worker.call(json!({ "type": "load_model", "model": preset }));
    let mut ids = native["prompt_ids"].as_array().unwrap().clone();
    let page = worker.call(json!({ "type": "generate", "ids": ids, "max_tokens": TOKENS }));
    println!("{preset}, native: {} {}", native["ids"], native["logprobs"]);
    println!("{preset}, WebGPU: {} {}", page["ids"], page["logprobs"]);

    for step in 0..TOKENS {
        let token = &native["ids"][step];
        let [wanted, best] = [&native, &page].map(|run| numbers(&run["logprobs"])[step]);
        assert!((best - wanted).abs() < BOUND, "token {step}: {best}, and natively {wanted}");
        if page["ids"][step] != *token {
            // Only a near-tie may part them, and what follows it cannot be compared.
            let logits = numbers(&worker.call(json!({ "type": "logits", "ids": ids }))["logits"]);
            let logit = |token: &Value| logits[token.as_u64().unwrap() as usize];
            let gap = logit(&page["ids"][step]) - logit(token);
            println!("{preset}: they part at token {step}, where the two are {gap:.3} apart");
            assert!(gap < BOUND, "token {step} differs, and is no near-tie");
            return;
        }
        ids.push(token.clone());
    }
}
