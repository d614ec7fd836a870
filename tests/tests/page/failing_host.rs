//! The offline copy, behind a host that is there but is of no use.

use hopscotch_tests::{Browser, Host, Site};
use serde_json::json;

use crate::OFFERED;

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn the_offline_copy_answers_when_the_host_gives_errors_or_hangs() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    browser.visit(&host.page());
    browser.wait_for(OFFERED);
    browser.click("#class summary");
    browser.click("#offline");
    browser.click("#download");
    browser.wait_for("#offline-ready");

    for status in [Some(502), Some(503), Some(404), None] {
        host.behaviour().refuses_with = status;
        host.behaviour().hangs = status.is_none();
        browser.devtools("Network.clearBrowserCache", json!({}));
        browser.visit(&format!("{}?method=rag#q=Who directed Jaws?", host.page()));
        assert_eq!(browser.run("return document.title", json!([])), "Hopscotch", "{status:?}");
        assert_eq!(browser.wait_for("#answer"), "Steven Spielberg", "{status:?}");
    }

    host.behaviour().hangs = false;
    std::fs::write(site.path("index.html"), "<p id=newer>A newer page").unwrap();
    browser.visit(&host.page());
    browser.wait_for("#newer");
}
