//! The page as a client of a wiki.

use std::fs;

use hopscotch_tests::{Browser, Fault, Host, Site};
use serde_json::json;

use crate::{READY, download, live_answer};

#[test]
fn the_page_says_who_it_is_and_heeds_retry_after() {
    let (site, browser) = (Site::complete(), Browser::start());
    // The host ignores queries, so one reply serves as both the search and the article.
    let page = json!({ "pageid": 7, "title": "Zorvik", "extract": "Zorvik was founded in 1871." });
    let reply = json!({ "query": { "search": [page], "pages": [page] } });
    fs::write(site.path("api.php"), reply.to_string()).unwrap();
    let (host, wiki) = (Host::serve(site.root()), Host::serve(site.root()));
    site.configure(json!({ "wikipedia": format!("{}api.php", wiki.page()) }));
    download(&browser, &format!("{}#method=rag&corpus=wikipedia", host.page()));
    let ask = |retry_after| {
        wiki.behaviour().faults = [("api.php", Fault::Busy(429, retry_after))].into();
        browser.type_into("#question", "In what year was Zorvik founded?");
        browser.click("#ask");
    };

    ask(5);
    browser.wait_for_words("#delay", "waiting 5 s");
    assert_eq!(live_answer(&browser), "1871");
    let caller = format!("api-user-agent: hopscotch/{} ({})", env!("CARGO_PKG_VERSION"), host.url);
    let requests = std::mem::take(&mut wiki.behaviour().requests);
    assert!(requests.len() > 1, "{requests:?}");
    assert!(requests.iter().all(|head| head.to_lowercase().contains(&caller)), "{requests:?}");

    // Too long to sit through, and until it is over nothing is sent.
    for _ in 0..2 {
        ask(3600);
        assert!(
            browser.wait_for(&format!("main:has({READY}) #error")).contains(" seconds and try")
        );
    }
    assert_eq!(wiki.behaviour().requests.len(), 1);
}
