//! The pages on which the HTML reader is tested show in Chromium what that test says they do.

use hopscotch_tests::{Browser, repository};
use serde_json::json;

const SHOWN: &str =
    "document.open(); document.write('<!doctype html>' + arguments[0]); document.close();
    return document.body.innerText.trim().split(/\\s+/)";

#[test]
fn chromium_hides_what_the_html_reader_leaves_out() {
    let pages = repository("crates/documents/tests/documents/samples/hidden.txt");
    let browser = Browser::start();
    browser.resize(1280, 800);
    for page in std::fs::read_to_string(pages).unwrap().lines() {
        browser.visit("about:blank");
        assert_eq!(browser.run(SHOWN, json!([page])), json!(["one", "two"]), "{page}");
    }
}
