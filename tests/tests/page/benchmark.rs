//! The benchmark button.

use hopscotch_tests::{Browser, Site, repository};
use serde_json::json;

use crate::{READY, assert_answers, download};

#[test]
fn a_visitor_measures_their_gpu_and_copies_the_result() {
    let (site, browser) = (Site::with(&[Site::EMBEDDER, Site::INDEX]), Browser::start());
    site.export("tiny.gguf", repository("tests/fixtures/qwen2"), &["--quant", "q4_0"]);
    let server = site.serve();
    download(&browser, &format!("{}?model=tiny.gguf&device=gpu", server.url));
    browser.click("#measure");
    let report = browser.wait_for("#speed");
    for part in ["tiny.gguf, q4_0", "emulated in software", "swiftshader", "Prefill: ", "Chrome/"] {
        assert!(report.contains(part), "{part} is not in {report}");
    }
    browser.devtools(
        "Browser.grantPermissions",
        json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
    );
    browser.click("#copy");
    while browser.wait_for("#copied").trim().is_empty() {}
    assert_eq!(browser.run("return navigator.clipboard.readText()", json!([])), report);
}

#[test]
fn a_stopped_benchmark_gives_no_figure_and_leaves_the_model_ready() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    download(&browser, &server.url);
    browser.click("#measure");
    browser.wait_for("#status[data-phase=measuring]");
    browser.click("#measure");
    browser.wait_for(READY);
    assert_answers(&browser);
    assert_eq!(browser.texts("#speed"), [""; 0]);
}
