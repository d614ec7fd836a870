//! What the page does on a hardware GPU, which SwiftShader is here made to pass for.

use std::fs;

use hopscotch_tests::{Browser, Site};
use serde_json::json;

use crate::OFFERED;

const LARGE: &str = "models/smollm2-1.7b.q4_0.gguf";
const DISGUISE: &str =
    "Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { value: false });";

/// It computes nothing, and so at once.
const IDLE: &str = "GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};";

/// The worker's clock, by which the probe judges the device, gains `rate` milliseconds at each look.
fn clock(rate: f64) -> String {
    format!("let ticks = 0; performance.now = () => ++ticks * {rate};")
}

fn site_whose_worker_first_runs(script: &str) -> Site {
    let site = Site::complete();
    let start = site.path("start-worker.js");
    fs::write(&start, format!("{script}\n{}", fs::read_to_string(&start).unwrap())).unwrap();
    site
}

#[test]
fn a_quick_gpu_gets_the_large_model_if_it_can_be_found_and_a_phone_does_not() {
    let site = site_whose_worker_first_runs(&[DISGUISE, IDLE, &clock(0.001)].concat());
    let browser = Browser::start();
    let server = site.serve();
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-135m is"));
    assert!(browser.texts(".notice").concat().contains("stands in"));

    fs::hard_link(site.path(Site::MODEL), site.path(LARGE)).unwrap();
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-1.7b is"));
    assert!(browser.wait_for("#backend").contains("GPU (WebGPU, hardware kernels)"));

    browser.devtools("Emulation.setUserAgentOverride", json!({ "userAgent": "Mobile" }));
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-135m is"));
    browser.wait_for("#recording");
}

#[test]
fn a_slow_gpu_gets_the_small_model() {
    let site = site_whose_worker_first_runs(&[DISGUISE, IDLE, &clock(5000.0)].concat());
    fs::hard_link(site.path(Site::MODEL), site.path(LARGE)).unwrap();
    let (server, browser) = (site.serve(), Browser::start());
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-135m is"));
    assert!(browser.wait_for("#wait").starts_with("Expect about"));
}

#[test]
fn a_gpu_that_computes_wrongly_is_noticed_before_a_model_loads() {
    let (site, browser) =
        (site_whose_worker_first_runs(&[DISGUISE, IDLE].concat()), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}?model=smollm2-135m", server.url));
    browser.click("#download");
    browser.wait_for("progress");
    assert!(browser.texts(".notice").concat().contains("kernel checks"));
}
