//! The benchmark button.

use hopscotch_tests::{Page, Site, repository};
use serde_json::json;

use crate::{READY, assert_answers, download};

#[test]
fn a_visitor_measures_their_gpu_and_copies_the_result() {
    let page = Page::of(Site::with(&[Site::EMBEDDER, Site::INDEX]));
    page.site.export("tiny.gguf", repository("tests/fixtures/qwen2"), &["--quant", "q4_0"]);
    download(&page, &format!("{}?model=tiny.gguf&device=gpu", page.url));
    page.click("#measure");
    let report = page.wait_for("#speed");
    for part in ["tiny.gguf, q4_0", "emulated in software", "swiftshader", "Prefill: ", "Chrome/"] {
        assert!(report.contains(part), "{part} is not in {report}");
    }
    page.devtools(
        "Browser.grantPermissions",
        json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
    );
    page.click("#copy");
    while page.wait_for("#copied").trim().is_empty() {}
    assert_eq!(page.run("return navigator.clipboard.readText()", json!([])), report);
}

#[test]
fn a_stopped_benchmark_gives_no_figure_and_leaves_the_model_ready() {
    let page = Page::of(Site::complete());
    download(&page, &page.url);
    page.click("#measure");
    page.wait_for("#status[data-phase=measuring]");
    page.click("#measure");
    page.wait_for(READY);
    assert_answers(&page);
    assert_eq!(page.texts("#speed"), [""; 0]);
}
