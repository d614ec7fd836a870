//! What the page does on a hardware GPU, which SwiftShader is here made to pass for.

use std::fs;

use hopscotch_tests::{Browser, Host, Site, repository};
use serde_json::json;

use crate::{OFFERED, READY, assert_answers, follow, live_answer};

const LARGE: &str = "models/smollm2-1.7b.q4_0.gguf";
pub const DISGUISE: &str =
    "Object.defineProperty(GPUAdapterInfo.prototype, 'isFallbackAdapter', { value: false });";

/// It computes nothing, and so at once.
pub const IDLE: &str = "GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};";

/// The worker's clock, by which the probe judges the device, gains `rate` milliseconds at each look.
pub fn clock(rate: f64) -> String {
    format!("let ticks = 0; performance.now = () => ++ticks * {rate};")
}

pub fn site_whose_worker_first_runs(script: &str) -> Site {
    let site = Site::complete();
    let start = site.path("start-worker.js");
    fs::write(&start, format!("{script}\n{}", fs::read_to_string(&start).unwrap())).unwrap();
    site
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_quick_gpu_gets_the_largest_model_that_can_be_found_and_a_phone_does_not() {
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

    fs::hard_link(site.path(Site::MODEL), site.path("models/smollm3-3b.q4_0.gguf")).unwrap();
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm3-3b is"));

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
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_gpu_that_computes_wrongly_gives_way_to_the_cpu_before_a_model_loads() {
    let site = site_whose_worker_first_runs(&[DISGUISE, IDLE, &clock(0.001)].concat());
    fs::hard_link(site.path(Site::MODEL), site.path(LARGE)).unwrap();
    let (server, browser) = (site.serve(), Browser::start());
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-1.7b is"));
    browser.click("#download");
    browser.wait_until("the small model", || {
        browser.texts(OFFERED).concat().starts_with("smollm2-135m is")
    });
    assert!(browser.texts(".notice").concat().contains("kernel checks"));
    assert!(browser.wait_for("#backend").contains("CPU"));
    browser.click("#download");
    browser.wait_for(READY);
    assert_answers(&browser);
}

#[test]
fn a_large_model_is_warned_of_before_any_of_it_is_fetched() {
    let (site, browser) = (Site::complete(), Browser::start());
    fs::hard_link(site.path(Site::MODEL), site.path(LARGE)).unwrap();
    let host = Host::serve(site.root());
    browser.visit(&format!("{}?model=smollm2-1.7b", host.page()));
    browser.wait_for(OFFERED);
    assert!(browser.texts(".notice").concat().contains("too much for a phone"));
    assert!(host.behaviour().downloads.iter().all(|(path, _)| !path.ends_with(".gguf")));
}

#[test]
fn with_no_adapter_or_a_weak_one_the_cpu_runs_the_model() {
    let none = "GPU.prototype.requestAdapter = async () => null;";
    let weak = "GPUAdapter.prototype.requestDevice = async () => { throw new Error('weak'); };";
    let untouchable = "GPU.prototype.requestAdapter = () => { throw new Error('touched'); };";
    let browser = Browser::start();
    for (script, query) in [(none, ""), (weak, ""), (untouchable, "?device=cpu")] {
        let site = site_whose_worker_first_runs(&[DISGUISE, script].concat());
        let server = site.serve();
        browser.visit(&format!("{}{query}", server.url));
        browser.wait_for(OFFERED);
        assert!(browser.wait_for("#backend").contains("CPU"), "{script}");
    }
}

/// The tiny model, since a real one would take SwiftShader minutes, on a GPU where `fault` comes
/// during the command `step`, in the first `times` workers. Gives the back end and the notices.
fn ask_on_a_failing_gpu(step: &str, times: usize, fault: &str) -> (String, String) {
    let script = format!(
        "let isDue = false, device;
         const earlier = caches.open('faults').then(async (cache) => [cache, (await cache.keys()).length]);
         addEventListener('message', async (event) => {{
           if (event.data.type !== '{step}') return;
           const [cache, count] = await earlier;
           if (count >= {times}) return;
           isDue = true;
           cache.put('/' + count, new Response());
         }});
         const create = GPUDevice.prototype.createBuffer, submit = GPUQueue.prototype.submit;
         GPUDevice.prototype.createBuffer = function (buffer) {{ device = this; return create.call(this, buffer); }};
         GPUQueue.prototype.submit = function (work) {{
           if (isDue) {{ isDue = false; {fault} }}
           return submit.call(this, work);
         }};"
    );
    let (site, browser) = (site_whose_worker_first_runs(&script), Browser::start());
    site.export("tiny.gguf", repository("tests/fixtures/qwen2"), &[]);
    let server = site.serve();
    let query = "device=gpu&model=tiny.gguf&method=closed-book&q=Who?";
    follow(&browser, &format!("{}?{query}", server.url));
    live_answer(&browser);
    browser.wait_for(READY);
    assert_eq!(browser.texts("#error"), [""; 0]);
    (browser.wait_for("#backend"), browser.texts(".notice").concat())
}

const LOSE: &str = "device.destroy();";

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_gpu_lost_while_loading_or_answering_is_opened_again_and_the_question_answered() {
    for step in ["load_model", "ask"] {
        let (backend, notices) = ask_on_a_failing_gpu(step, 1, LOSE);
        assert!(backend.contains("GPU") && notices.contains("opened again"), "{backend} {notices}");
    }
}

#[test]
fn a_gpu_whose_allocations_keep_failing_gives_way_to_the_cpu() {
    let refused = "create.call(device, { size: 2 ** 40, usage: GPUBufferUsage.STORAGE });";
    let (backend, notices) = ask_on_a_failing_gpu("load_model", 9, refused);
    assert!(backend.contains("CPU") && notices.contains("failed twice"), "{backend} {notices}");
}
