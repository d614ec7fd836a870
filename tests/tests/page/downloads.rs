//! Downloads from hosts that are busy, cut off, silent, or odd about sizes and ranges.

use std::{fs, process::Command};

use hopscotch_tests::{Browser, Fault, Host, Site, Worker, output_of, repository};
use serde_json::{Value, json};

use crate::hardware::{DISGUISE, IDLE, clock, site_whose_worker_first_runs};
use crate::sources::on_hub;
use crate::storage::{store_as_released, weight_downloads};
use crate::{OFFERED, READY, assert_answers};

const LARGE: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";
const SAFETENSORS: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
const LARGE_GGUF: [&str; 2] =
    ["HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf"];

/// A hub with the 1.7B both as a GGUF, for which the small model stands in, and as safetensors.
fn hub_of(site: &Site) -> (Site, Host) {
    let hub = Site::with(&[]);
    fs::copy(repository("dist").join(Site::MODEL), on_hub(&hub, LARGE_GGUF[0], LARGE_GGUF[1]))
        .unwrap();
    for file in SAFETENSORS {
        let place = on_hub(&hub, LARGE, file);
        fs::copy(repository("tests/fixtures/qwen2").join(file), place).unwrap();
    }
    let host = Host::serve(hub.root());
    site.configure(json!({ "hub": host.page() }));
    (hub, host)
}

fn quick_gpu() -> Site {
    site_whose_worker_first_runs(&[DISGUISE, IDLE, &clock(0.001)].concat())
}

pub fn logits(worker: &Worker, model: &str) -> Value {
    worker.call(json!({ "type": "load_model", "model": model }));
    worker.call(json!({ "type": "logits", "ids": [5, 17, 42] }))["logits"].take()
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_gpu_visitor_is_offered_the_gguf_and_never_the_safetensors_because_the_hub_was_busy() {
    let site = quick_gpu();
    let ((_hub, host), server, browser) = (hub_of(&site), site.serve(), Browser::start());
    for (refusals, offer) in [(2, "smollm2-1.7b is 145 MB, from 127"), (9, "smollm2-135m is")] {
        host.behaviour().faults = vec![(LARGE_GGUF[1], Fault::Busy(503, 0)); refusals].into();
        browser.visit(&server.url);
        let offered = browser.wait_for(OFFERED);
        assert!(offered.starts_with(offer), "{offered}");
    }
    assert!(!host.behaviour().requests.concat().contains("1.7B-Instruct/resolve"));
}

#[test]
fn a_gpu_visitor_who_has_the_releases_safetensors_is_offered_no_other_model() {
    let site = quick_gpu();
    fs::hard_link(site.path(Site::MODEL), site.path("models/smollm3-3b.q4_0.gguf")).unwrap();
    let ((_hub, host), server, browser) = (hub_of(&site), site.serve(), Browser::start());
    let files = SAFETENSORS
        .map(|file| ("smollm2-1.7b", format!("{}{LARGE}/resolve/main/{file}", host.page())));
    browser.visit(&format!("{}site.json", server.url));
    store_as_released(&browser, json!(files));
    browser.visit(&server.url);
    let offer = browser.wait_for(OFFERED);
    assert!(offer.starts_with("smollm2-1.7b is") && offer.contains("needs no download"), "{offer}");
}

#[test]
fn a_model_is_one_request_even_if_its_tensors_are_out_of_order() {
    let (site, browser) = (Site::with(&[]), Browser::start());
    let ((hub, host), server) = (hub_of(&site), site.serve());
    let worker = Worker::start(&browser, &server.url, "cpu");
    logits(&worker, "smollm2-1.7b");
    assert_eq!(weight_downloads(&host), [0]);

    // Safetensors lie in the order of their names, which puts layer 10 before layer 2.
    let (home, model) =
        ("HuggingFaceTB/SmolLM2-135M-Instruct", repository("dist").join(Site::MODEL));
    hub.export(&format!("{home}/resolve/main"), model, &["--format", "safetensors"]);
    logits(&worker, "smollm2-135m");
    let downloads = std::mem::take(&mut host.behaviour().downloads);
    assert_eq!(downloads.iter().filter(|(path, _)| path.ends_with(".safetensors")).count(), 1);
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_download_outlasts_cuts_refusals_and_a_stall_of_which_the_visitor_is_told() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    browser.visit(&host.page());
    browser.wait_for(OFFERED);
    // More faults than one request has tries. The first request only looks at the file.
    let cuts = (1..=5).map(|n| Fault::CutAt(n * 20_000_000));
    let faults = [Fault::None, Fault::Busy(503, 0), Fault::Busy(429, 1)].into_iter().chain(cuts);
    let faults = faults.chain([Fault::StallAt(120_000_000)]);
    host.behaviour().faults = faults.map(|fault| (Site::MODEL, fault)).collect();
    browser.click("#download");
    browser.wait_for_words("#delay", "has stalled");
    browser.wait_for(READY);
    assert_eq!(browser.texts("#delay"), [""; 0]);
    assert!(weight_downloads(&host).contains(&120_000_000), "it goes on at the same byte");
    assert_answers(&browser);
}

#[test]
fn a_host_that_states_no_sizes_serves_the_page_once_and_after_agreement() {
    let (site, browser) = (Site::complete(), Browser::start());
    _ = fs::remove_file(site.path("checksums.json"));
    for ignores_ranges in [true, false] {
        let host = Host::serve(site.root());
        host.behaviour().hides_sizes = true;
        host.behaviour().ignores_ranges = ignores_ranges;
        browser.visit(&host.page());
        assert!(browser.wait_for(OFFERED).starts_with("smollm2-135m is a download of unstated"));
        assert_eq!(weight_downloads(&host), [0; 0]);
        browser.click("#download");
        browser.wait_for(READY);
        browser.visit(&host.page());
        browser.wait_for(READY);
        assert_answers(&browser);
        assert_eq!(weight_downloads(&host), [0; 3]);
    }
}

#[test]
fn ranges_of_a_compressed_file_are_not_taken_for_the_file() {
    // Chromium fails such a request. Firefox hands the reply over, and fails in decoding it.
    let as_firefox = "const send = fetch;
        fetch = async (url, options) => {
          if (!String(url).endsWith('packed.gguf') || !options.headers.has('Range')) return send(url, options);
          const { status, headers } = await send(url + '.gz', options);
          const encoded = [...headers, ['Content-Encoding', 'gzip']];
          return new Response(new ReadableStream({ start: (body) => body.error() }), { status, headers: encoded });
        };";
    let browser = Browser::start();
    for script in ["", as_firefox] {
        let site = site_whose_worker_first_runs(script);
        let plain = site.export("plain.gguf", repository("tests/fixtures/qwen2"), &[]);
        let packed = site.path("packed.gguf");
        fs::copy(plain, &packed).unwrap();
        output_of(Command::new("gzip").arg("--keep").arg(packed));
        let (host, elsewhere) = (Host::serve(site.root()), Host::serve(site.root()));
        site.configure(json!({ "hub": elsewhere.page() }));
        let worker = Worker::start(&browser, &host.page(), "cpu");
        let expected = logits(&worker, "plain.gguf");
        for host in [&host, &elsewhere] {
            host.behaviour().compresses = true;
            assert_eq!(logits(&worker, &format!("{}packed.gguf", host.page())), expected);
        }
    }
}
