//! The reranker's file, on a site that gains it.

use std::fs;

use hopscotch_tests::{Browser, Host, Site, repository};

use crate::storage::weight_downloads;
use crate::{OFFERED, READY, ask, download};

#[test]
fn a_site_answers_without_the_reranker_and_later_offers_and_stores_it_alone() {
    let (site, browser) = (Site::without_reranker(), Browser::start());
    let host = Host::serve(site.root());
    let url = format!("{}?method=rag", host.page());
    download(&browser, &url);
    assert_eq!(ask(&browser, "Who directed Jaws?"), "Steven Spielberg");
    assert_eq!(weight_downloads(&host), [0; 2]);

    fs::copy(repository("dist").join(Site::RERANKER), site.path(Site::RERANKER)).unwrap();
    browser.visit(&url);
    let offer = browser.wait_for(OFFERED);
    assert!(offer.contains("needs no download. Search needs 26 MB more"), "{offer}");
    browser.click("#download");
    browser.wait_for(READY);
    assert_eq!(weight_downloads(&host), [0]);
    browser.click("#stored summary");
    browser.click("[aria-label='Remove ms-marco-minilm']");
    browser.wait_for("#stored:not(:has([aria-label='Remove ms-marco-minilm']))");
}
