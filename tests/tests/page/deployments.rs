//! What visitors keep when a site is deployed again, and every ETag changes.

use std::fs;

use hopscotch_tests::{Browser, Fault, Host, Site, Worker, hopscotch, output_of, repository};
use serde_json::json;

use crate::downloads::logits;
use crate::storage::{store_as_released, weight_downloads};
use crate::{OFFERED, READY, assert_answers};

const SMALL: &str = "smollm2-135m";

fn missing(worker: &Worker) -> u64 {
    let offer = worker.call(json!({ "type": "locate", "model": SMALL }));
    offer["model"]["missing"].as_u64().unwrap()
}

#[test]
fn what_the_release_stored_outlasts_deployments_of_the_built_page() {
    let (site, browser) = (Site::without_reranker(), Browser::start());
    let host = Host::serve(site.root());
    let files = [(SMALL, Site::MODEL), ("e5-small", Site::EMBEDDER), ("sample index", Site::INDEX)];
    browser.visit(&format!("{}start-worker.js", host.page()));
    store_as_released(&browser, json!(files));
    for ignores_ranges in [false, true] {
        host.behaviour().deployment += 1;
        host.behaviour().ignores_ranges = ignores_ranges;
        // Samples of a file get through, and a download would not.
        host.behaviour().cuts_at = ignores_ranges.then_some(1_000_000);
        host.behaviour().downloads.clear();
        browser.visit(&host.page());
        browser.wait_for(&format!("{READY}, {OFFERED}"));
        assert_eq!(browser.texts(OFFERED), [""; 0]);
        assert!(ignores_ranges || !weight_downloads(&host).contains(&0));
    }
    assert_answers(&browser);

    host.behaviour().downloads.clear();
    browser.visit(&host.page());
    browser.wait_for(READY);
    assert_eq!(weight_downloads(&host), [0; 0], "a copy is checked once a deployment");
}

#[test]
fn half_a_download_outlasts_a_deployment() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    let worker = Worker::start(&browser, &host.page(), "cpu");
    let size = missing(&worker);
    host.behaviour().cuts_at = Some(20_000_000);
    assert_eq!(worker.post(json!({ "type": "load_model", "model": SMALL }))["type"], "failed");
    host.behaviour().cuts_at = None;
    host.behaviour().deployment += 1;
    assert_eq!(missing(&worker), size - (16 << 20));

    host.behaviour().downloads.clear();
    host.behaviour().faults.push_back((".gguf", Fault::Dropped));
    assert_ne!(worker.post(json!({ "type": "load_model", "model": SMALL }))["type"], "failed");
    let downloads = host.behaviour().downloads.clone();
    let is_from_start = |(path, start): &(String, u64)| path.ends_with(".gguf") && *start == 0;
    assert!(!downloads.iter().any(is_from_start), "a dropped probe began it again: {downloads:?}");
}

#[test]
fn other_weights_of_the_same_size_replace_the_copy_whether_or_not_they_are_listed() {
    let (site, browser) = (Site::with(&[]), Browser::start());
    let file = site.export("tiny.gguf", repository("tests/fixtures/qwen2"), &[]);
    let list = || output_of(hopscotch().arg("checksums").arg(site.path("")));
    list();
    let host = Host::serve(site.root());
    let worker = Worker::start(&browser, &host.page(), "cpu");
    let mut seen = vec![logits(&worker, "tiny.gguf")];
    for (from_end, is_listed) in [(20_000, true), (200, false)] {
        let mut bytes = fs::read(&file).unwrap();
        let start = bytes.len() - from_end;
        bytes[start..start + 128].fill(0);
        fs::write(&file, &bytes).unwrap();
        is_listed.then(list);
        let changed = logits(&worker, "tiny.gguf");
        assert!(!seen.contains(&changed), "listed: {is_listed}");
        seen.push(changed);
    }
}
