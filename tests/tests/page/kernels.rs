//! The worker's kernels against references that do not come from it.

use std::fs;

use half::f16;
use hopscotch_tests::{Page, Site, Worker, repository};
use serde_json::{Value, json};

use crate::numbers;
use crate::runs::read_json;

const BACKENDS: [&str; 3] = ["hardware", "software", "cpu"];

#[test]
fn every_kernel_passes_its_self_test_at_default_limits() {
    let page = Page::of(Site::with(&[]));
    for backend in BACKENDS {
        let worker = Worker::start(&page, &page.url, backend);
        if backend != "cpu" {
            assert_default_limits(&worker.backend["limits"]);
        }
        // Native tests sweep the WGSL kernels' sizes, but only a browser can sweep simd128's.
        let reply = worker.call(json!({ "type": "self_test", "thorough": backend == "cpu" }));
        let checks = reply["checks"].as_array().unwrap();
        let failed: Vec<_> = checks.iter().filter(|check| check["passed"] != true).collect();
        println!("{backend}: {} checks", checks.len());
        assert!(!checks.is_empty() && failed.is_empty(), "{backend}: {failed:?}");
    }
}

fn assert_default_limits(limits: &Value) {
    let limits: Vec<(String, u64)> = serde_json::from_value(limits.clone()).unwrap();
    for (name, default) in
        [("maxStorageBufferBindingSize", 128 << 20), ("maxBufferSize", 256 << 20)]
    {
        assert!(limits.contains(&(name.into(), default)), "{name} in {limits:?}");
    }
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn small_decoders_match_pytorch_with_and_without_their_adapters() {
    ["qwen2", "smollm3", "qwen3"].into_iter().for_each(assert_matches_pytorch);
}

fn assert_matches_pytorch(family: &str) {
    let page = Page::of(Site::with(&[]));
    let fixture = repository("tests/fixtures").join(family);
    page.site.export("tiny.gguf", &fixture, &["--quant", "f16"]);
    for name in ["adapter/adapter_config.json", "adapter/adapter_model.safetensors"] {
        fs::copy(fixture.join(name), page.site.path(name)).expect(name);
    }
    let expected = read_json(&fixture.join("expected.json"));
    let ids = &expected["prompt_ids"];

    for backend in BACKENDS {
        let worker = Worker::start(&page, &page.url, backend);
        worker.call(json!({ "type": "load_model", "model": "tiny.gguf" }));
        for (variant, adapter) in [("adapted", Some("adapter")), ("base", None)] {
            let expected = &expected[variant];
            let reply = worker.call(json!({ "type": "logits", "ids": ids, "adapter": adapter }));
            let error = relative_error(&numbers(&reply["logits"]), &numbers(&expected["logits"]));
            println!("{family}, {backend}, {variant}: relative error of the logits {error:.1e}");
            assert!(error < 1e-2, "{family}, {backend}, {variant}: {error}");

            let count = numbers(&expected["greedy_ids"]).len();
            let reply = worker.call(
                json!({ "type": "generate", "ids": ids, "max_tokens": count, "adapter": adapter }),
            );
            assert_eq!(reply["ids"], expected["greedy_ids"], "{family}, {backend}, {variant}");
            let error = relative_error(
                &numbers(&reply["logprobs"]),
                &numbers(&expected["greedy_logprobs"]),
            );
            assert!(
                error < 1e-2,
                "{family}, {backend}, {variant}: log-probabilities are off by {error}"
            );
        }
    }
}

fn relative_error(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let difference: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (difference / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

#[test]
fn vector_search_matches_a_plain_sort() {
    const WIDTH: usize = 384;
    const ROWS: usize = 701;
    const K: usize = 20;
    let mut random = fastrand::Rng::with_seed(7);
    let mut draw =
        |count| (0..count).map(|_| f16::from_f32(random.f32() - 0.5).to_f64()).collect::<Vec<_>>();
    let (vectors, query) = (draw(ROWS * WIDTH), draw(WIDTH));
    let scores = vectors.chunks(WIDTH).map(|row| row.iter().zip(&query).map(|(a, b)| a * b).sum());
    let mut expected: Vec<(usize, f64)> = scores.enumerate().collect();
    expected.sort_by(|a, b| b.1.total_cmp(&a.1));

    let page = Page::of(Site::with(&[]));
    for backend in BACKENDS {
        let worker = Worker::start(&page, &page.url, backend);
        let mut reply =
            worker.call(json!({ "type": "nearest", "vectors": vectors, "query": query, "k": K }));
        let hits: Vec<(usize, f64)> = serde_json::from_value(reply["hits"].take()).unwrap();
        assert_eq!(hits.len(), K);
        for (hit, wanted) in hits.iter().zip(&expected) {
            assert!(
                hit.0 == wanted.0 && (hit.1 - wanted.1).abs() < 1e-4,
                "{backend}: {hit:?}, not {wanted:?}"
            );
        }
    }
}
