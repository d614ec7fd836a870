//! The real page and worker in headless Chromium.

mod agreement;
mod asking;
mod benchmark;
mod exported;
mod hardware;
mod kernels;
mod runs;
mod self_play;
mod sources;
mod storage;

use hopscotch_tests::Browser;

const READY: &str = "#status[data-phase=ready]";
const OFFERED: &str = "#status[data-phase=offered]";

/// Opens the page, agrees to the download, and waits for the model.
fn download(browser: &Browser, url: &str) {
    browser.visit(url);
    browser.click("#download");
    browser.wait_for(READY);
}

/// Asks the loaded model something that it knows, which it cannot answer with damaged weights.
fn assert_answers(browser: &Browser) {
    browser.click("#method option[value=closed-book]");
    browser.type_into("#question", "What is the capital of France?");
    browser.click("#ask");
    assert!(browser.wait_for("#answer").contains("Paris"), "{:?}", browser.texts("#episode"));
}

fn numbers(list: &serde_json::Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}
