//! A GPU whose results take 100 ms to come back, as in Firefox.

use std::fs;

use hopscotch_tests::{Browser, Site, Worker};
use serde_json::json;

use crate::OFFERED;
use crate::hardware::{DISGUISE, IDLE, site_whose_worker_first_runs};

/// The milliseconds until `work` is read back: at once, 100 ms late, and at a timer's next tick.
const WAITS: [&str; 3] = ["work", "work + 100", "100 * Math.floor(work / 100 + 1)"];

/// A hardware GPU on a made-up clock, by which a dispatch takes `cost` milliseconds.
fn gpu(cost: f64, wait: &str) -> Site {
    site_whose_worker_first_runs(&format!(
        "{DISGUISE} let now = 0, work = 0; performance.now = () => now;
         GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {{ work += {cost}; }};
         const map = GPUBuffer.prototype.mapAsync;
         GPUBuffer.prototype.mapAsync = function (...range) {{
           now += {wait};
           work = 0;
           return map.apply(this, range);
         }};"
    ))
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn the_probe_tells_a_slow_read_back_from_a_slow_gpu() {
    let browser = Browser::start();
    for cost in [0.05, 4.0] {
        let paces = WAITS.map(|wait| {
            let site = gpu(cost, wait);
            let server = site.serve();
            Worker::start(&browser, &server.url, "hardware").call(json!({ "type": "probe" }))
        });
        for (pace, rate) in paces.iter().flat_map(|pace| [(pace, "reading"), (pace, "writing")]) {
            let ratio = pace[rate].as_f64().unwrap() / paces[0][rate].as_f64().unwrap();
            // A timer hides up to one of the three or more ticks that are timed.
            assert!((0.99..1.51).contains(&ratio), "{rate} at {cost}: {paces:?}");
        }
    }
}

#[test]
fn a_quick_gpu_with_slow_read_backs_gets_the_large_model() {
    let (site, browser) = (gpu(0.05, WAITS[1]), Browser::start());
    fs::hard_link(site.path(Site::MODEL), site.path("models/smollm2-1.7b.q4_0.gguf")).unwrap();
    let server = site.serve();
    browser.visit(&server.url);
    assert!(browser.wait_for(OFFERED).starts_with("smollm2-1.7b is"));
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn loading_and_the_self_test_wait_for_the_gpu_only_a_few_times() {
    // Read-backs that overlap are one wait. Each reply tells of the waits since the last.
    let delayed = "let waits = 0, pending = 0;
        for (const [kind, name] of [[GPUBuffer, 'mapAsync'], [GPUQueue, 'onSubmittedWorkDone']]) {
          const call = kind.prototype[name];
          kind.prototype[name] = async function (...range) {
            if (pending++ == 0) waits++;
            await call.apply(this, range);
            await new Promise((wake) => setTimeout(wake, 100));
            pending--;
          };
        }
        const post = postMessage;
        postMessage = (reply) => { post({ ...reply, waits }); if (reply.type != 'loading') waits = 0; };";
    let (site, browser) =
        (site_whose_worker_first_runs(&[IDLE, delayed].concat()), Browser::start());
    let server = site.serve();
    let worker = Worker::start(&browser, &server.url, "software");
    for command in [
        json!({ "type": "load_model", "model": "smollm2-135m" }),
        json!({ "type": "load_search" }),
        json!({ "type": "self_test" }),
    ] {
        let waits = worker.call(command.clone())["waits"].as_u64().unwrap();
        assert!((1..=2).contains(&waits), "{waits} in {command}");
    }
}
