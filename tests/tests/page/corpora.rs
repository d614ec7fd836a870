//! Searching something other than the sample, and loading files from the visitor's device.

use std::fs;

use hopscotch_tests::{Browser, Host, Page, Site, repository};
use serde_json::json;

use crate::{READY, ask, download, follow, live_answer};

#[test]
fn a_visitors_files_are_searched_kept_and_removed_and_nothing_of_them_reaches_the_host() {
    let (site, browser) = (Site::complete(), Browser::start());
    let (host, folder) = (Host::serve(site.root()), tempfile::tempdir().unwrap());
    let own = [
        ("zorvik.md", "\u{feff}# Zorvik\r\n\r\nZorvik is a town that was founded in 1871.\r\n"),
        ("<i>.txt", "The <img src=x> festival is held in June."),
        ("boats.csv", "name,length\nGull,12\n"),
        ("photo.png", "PNG"),
    ];
    let write = |(name, text)| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let documents = repository("crates/documents/tests/documents/samples");
    let files =
        [&own.map(write)[..], &["tides.pdf", "harbour.html"].map(|it| documents.join(it))].concat();
    download(&browser, &format!("{}?method=rag", host.page()));
    browser.choose_files("#documents", &files);
    assert!(browser.wait_for("#refused").contains("photo.png"));
    browser.click_button("Close");
    browser.wait_for("#files li");
    browser.wait_for(READY);
    assert_eq!(browser.texts("#files li").len(), 5);
    assert_eq!(ask(&browser, "In what year was Zorvik founded?"), "1871");
    browser.wait_for(".pin.landing");

    browser.visit(&browser.address());
    assert_eq!(live_answer(&browser), "1871");
    browser.click_button("Remove zorvik.md");
    browser.wait_until("four files", || browser.texts("#files li").len() == 4);
    ask(&browser, "When is the Zorvik festival held?");
    let read = browser.texts(".passage").concat();
    assert!(
        read.contains("<img src=x>") && !read.contains("1871") && browser.texts("img").is_empty(),
        "{read}"
    );
    assert!(!host.behaviour().requests.concat().to_lowercase().contains("zorvik"));
}

#[test]
fn a_question_beyond_the_sample_says_so_and_goes_to_wikipedia_only_on_a_click() {
    let (site, browser) = (Site::complete(), Browser::start());
    // The host ignores queries, so one reply serves as both the search and the article.
    let (folder, text) =
        (tempfile::tempdir().unwrap(), "Zorvik is a town that was founded in 1871.");
    let page = json!({ "pageid": 7, "title": "Zorvik", "extract": text });
    let reply = json!({ "query": { "search": [page], "pages": [page] } });
    fs::write(folder.path().join("api.php"), reply.to_string()).unwrap();
    let (server, wiki) = (site.serve(), Host::serve(folder.path()));
    site.configure(json!({ "wikipedia": format!("{}/api.php", wiki.url) }));

    follow(&browser, &format!("{}#method=rag&q=In what year was Zorvik founded?", server.url));
    assert_eq!(live_answer(&browser), "Not in these sample documents");
    assert_eq!(wiki.behaviour().requests, [""; 0]);
    browser.click("#wikipedia");
    assert_eq!(live_answer(&browser), "1871");
    assert_eq!(browser.texts(".declined"), [""; 0]);
    assert!(browser.wait_for(".final .quoted").contains(text));
}

#[test]
fn a_model_an_adapter_and_an_index_load_from_the_visitors_device() {
    let page = Page::of(Site::complete());
    let files = [Site::MODEL, "checkpoints/small/weights.adapter", Site::INDEX];
    page.open("?method=rag");
    page.click("#own summary");
    page.choose_files("#local", &files.map(|file| page.site.path(file)));
    page.wait_until("only the encoders on offer", || page.texts("#download") == ["Download 63 MB"]);
    page.click("#download");
    page.wait_for(READY);
    assert_eq!(ask(&page, "Who directed Jaws?"), "Steven Spielberg");
    assert!(page.wait_for("#checkpoint").contains("weights.adapter"));

    page.run("location.reload()", json!([]));
    assert!(page.wait_for("#error").contains("Choose it again"));
}
