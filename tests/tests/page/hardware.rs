//! What the page does on a hardware GPU, which SwiftShader is here made to pass for.

use std::fs;

use hopscotch_tests::{Browser, Site};

use crate::OFFERED;

const DISGUISE: &str =
    "Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { value: false });";

fn site_whose_worker_first_runs(script: &str) -> Site {
    let site = Site::complete();
    let start = site.path("start-worker.js");
    fs::write(&start, format!("{script}\n{}", fs::read_to_string(&start).unwrap())).unwrap();
    site
}

#[test]
fn a_hardware_gpu_gets_the_large_model_if_it_can_be_found() {
    let (site, browser) = (site_whose_worker_first_runs(DISGUISE), Browser::start());
    let server = site.serve();
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-135m is"));
    assert!(browser.texts(".notice").concat().contains("stands in"));

    fs::rename(site.path(Site::MODEL), site.path("models/smollm2-1.7b.q4_0.gguf")).unwrap();
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-1.7b is"));
    assert!(browser.wait_for("#backend").contains("GPU (WebGPU, hardware kernels)"));
}

#[test]
fn a_gpu_that_computes_wrongly_is_noticed_before_a_model_loads() {
    let idle = "GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};";
    let (site, browser) =
        (site_whose_worker_first_runs(&[DISGUISE, idle].concat()), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}?model=smollm2-135m", server.url));
    browser.click("#download");
    browser.wait_for("progress");
    assert!(browser.texts(".notice").concat().contains("kernel checks"));
}
