//! The real page and worker in headless Chromium.

mod access;
mod address;
mod agreement;
mod asking;
mod benchmark;
mod corpora;
mod declining;
mod deployments;
mod downloads;
mod editing;
mod errors;
mod exported;
mod failing_host;
mod folders;
mod hardware;
mod hidden;
mod kernels;
mod lessons;
mod links;
mod namesakes;
mod offline_copy;
mod own_files;
mod phone;
mod privacy;
mod quotes;
mod read_backs;
mod readers;
mod recordings;
mod reranker;
mod runs;
mod self_play;
mod slow;
mod sources;
mod storage;
mod wiki;

use hopscotch_tests::Browser;

const READY: &str = "#status[data-phase=ready]";
const OFFERED: &str = "#status[data-phase=offered]";

/// Opens the page, agrees to the download, and waits for the model.
fn download(browser: &Browser, url: &str) {
    browser.visit(url);
    browser.click("#download");
    browser.wait_for(READY);
}

/// Opens a link that asks for live work, and agrees to a download if there is one.
fn follow(browser: &Browser, url: &str) {
    browser.visit(url);
    browser.wait_for("#status:not([data-phase=locating])");
    if !browser.texts("#download").is_empty() {
        browser.click("#download");
    }
}

/// The answer to a question that was asked live, once the model is free again.
fn live_answer(browser: &Browser) -> String {
    browser.wait_for(&format!("main:has({READY}):not(:has(#recording)) #answer"))
}

fn ask(browser: &Browser, question: &str) -> String {
    browser.type_into("#question", question);
    browser.click("#ask");
    live_answer(browser)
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
