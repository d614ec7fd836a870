//! Where weights come from, and what a bad file or host does.

use std::{fs, path::PathBuf};

use hopscotch_tests::{Browser, Host, Page, Site, Worker, repository};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{OFFERED, READY, assert_answers, download, follow};

/// A folder of `site` that plays a repository of the hub.
pub fn on_hub(site: &Site, repository: &str, file: &str) -> PathBuf {
    site.path(&format!("{repository}/resolve/main/{file}"))
}

#[test]
fn truncated_and_foreign_files_are_explained_and_not_kept() {
    let page = Page::of(Site::complete());
    let whole = fs::read(page.site.path(Site::MODEL)).unwrap();
    fs::write(page.site.path("half.gguf"), &whole[..whole.len() / 2]).unwrap();
    fs::write(page.site.path("foreign.gguf"), b"\x89PNG\r\n\x1a\n".repeat(100)).unwrap();
    for (file, explanation) in
        [("half.gguf", "truncated"), ("foreign.gguf", "GGUF"), (Site::EMBEDDER, "embedder")]
    {
        follow(&page, &format!("{}?model={file}&q=Why?", page.url));
        let error = page.wait_for("#error");
        assert!(error.contains(file) && error.contains(explanation), "{error}");
    }
    page.wait_for("#stored");
    assert_eq!(page.texts("#stored li").len(), 1, "only the sound file is kept");
}

#[test]
fn parts_are_checked_against_their_hashes() {
    let (site, browser) = (Site::with(&[Site::EMBEDDER, Site::INDEX]), Browser::start());
    let elsewhere = Site::with(&[]);
    let host = Host::serve(elsewhere.root());
    let whole = fs::read(repository("dist").join(Site::MODEL)).unwrap();
    let pieces: Vec<_> = whole.chunks(50_000_001).collect();
    let parts = pieces.iter().enumerate().map(|(number, piece)| {
        fs::write(elsewhere.path(&format!("part{number}")), piece).unwrap();
        let sha256 = format!("{:x}", Sha256::digest(piece));
        json!({ "name": format!("part{number}"), "bytes": piece.len(), "sha256": sha256 })
    });
    let files = json!({ "smollm2-135m.q8_0.gguf": parts.collect::<Value>() });
    site.configure(json!({ "weights": { "url": host.page(), "files": files } }));
    let mut damaged = pieces[1].to_vec();
    damaged[12_345] ^= 1;
    fs::write(elsewhere.path("part1"), damaged).unwrap();

    let server = site.serve();
    browser.visit(&server.url);
    browser.click("#download");
    assert!(browser.wait_for("#error").contains("part1 does not have the hash"));
    fs::write(elsewhere.path("part1"), pieces[1]).unwrap();
    download(&browser, &server.url);
    assert_answers(&browser);
}

#[test]
fn the_makers_gguf_waits_for_agreement_and_then_outlasts_the_hub() {
    let (site, browser) = (Site::with(&[Site::EMBEDDER, Site::INDEX]), Browser::start());
    let hub = Site::with(&[]);
    // The small model stands in for the file: the page believes a GGUF's own header.
    let file = on_hub(&hub, "Qwen/Qwen2.5-3B-Instruct-GGUF", "qwen2.5-3b-instruct-q4_0.gguf");
    fs::copy(repository("dist").join(Site::MODEL), file).unwrap();
    let (own_host, hub_host) = (Host::serve(site.root()), Host::serve(hub.root()));
    own_host.behaviour().has_fallback_page = true;
    site.configure(json!({ "hub": hub_host.page() }));

    let url = format!("{}?model=qwen2.5-3b", own_host.page());
    browser.visit(&format!("{url}&method=closed-book&q=What is the capital of France?"));
    let offer = browser.wait_for(OFFERED);
    assert!(offer.contains(hub_host.url.trim_start_matches("http://")), "{offer}");
    assert!(browser.texts(".notice").concat().contains("not for commercial use"));
    assert_eq!(hub_host.behaviour().downloads, []);
    browser.click("#download");
    assert!(browser.wait_for("#answer").contains("Paris"));

    hub_host.behaviour().refuses_with = Some(429);
    browser.visit(&url);
    browser.wait_for(READY);
}

#[test]
fn safetensors_from_the_hub_are_quantised_as_export_does_it() {
    let (site, browser) = (Site::with(&[]), Browser::start());
    let hub = Site::with(&[]);
    let (server, host) = (site.serve(), Host::serve(hub.root()));
    site.configure(json!({ "hub": host.page() }));
    let worker = Worker::start(&browser, &server.url, "cpu");
    let logits = |model: &str| {
        worker.call(json!({ "type": "load_model", "model": model }));
        worker.call(json!({ "type": "logits", "ids": [5, 17, 42] }))["logits"].take()
    };

    // The first fixture is one file, and the second is in shards.
    for (fixture, preset, home, quant) in [
        ("qwen2", "smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "q4_0"),
        ("llama", "smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", "q8_0"),
    ] {
        let folder = repository("tests/fixtures").join(fixture);
        let entries = fs::read_dir(&folder).unwrap().map(Result::unwrap);
        for entry in entries.filter(|entry| entry.path().is_file()) {
            fs::copy(entry.path(), on_hub(&hub, home, entry.file_name().to_str().unwrap()))
                .unwrap();
        }
        site.export(&format!("{fixture}.gguf"), &folder, &["--quant", quant]);
        let exported = logits(&format!("{fixture}.gguf"));
        for hub_refuses_with in [None, Some(429)] {
            host.behaviour().refuses_with = hub_refuses_with;
            assert_eq!(logits(preset), exported, "{fixture}, {hub_refuses_with:?}");
        }
    }
}
