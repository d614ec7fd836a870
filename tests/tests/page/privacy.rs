//! A visitor's question, table and files go nowhere that they did not send them.

use std::fs;

use hopscotch_tests::{Host, Page, Site};
use serde_json::json;

use crate::address::{fragment, navigate, reload, value};
use crate::{OFFERED, READY, ask, download, live_answer};

const SECRET: &str = "In what year was Zorvik founded?";

#[test]
fn a_table_is_in_the_link_only_while_its_box_is_on_the_screen() {
    let page = Page::at("#method=program");
    page.wait_for(OFFERED);
    page.type_into("#table", "Zorvik | 90000");
    for is_asked in [false, true] {
        if is_asked {
            page.type_into("#question", "What is the salary?\u{e007}");
        }
        assert!(fragment(&page).contains("Zorvik"));
        page.click_button("Training");
        assert_eq!(fragment(&page), "view=training");
        page.click_button("Ask");
        page.click("#method [value=rag]");
        assert_eq!(fragment(&page), "method=rag");
        reload(&page);
        page.wait_for(OFFERED);
        page.click("#method [value=program]");
        assert_eq!(value(&page, "#table"), "Zorvik | 90000");
    }

    page.click_button("A table");
    page.click_button("Ask it live");
    assert_eq!(value(&page, "#table"), "Zorvik | 90000", "the example's table does not replace it");
}

#[test]
fn a_file_on_the_device_is_not_named_in_the_link() {
    let page = Page::at("#method=rag");
    fs::copy(page.site.path(Site::INDEX), page.site.path("zorvik.index")).unwrap();
    page.wait_for(OFFERED);
    page.click("#own summary");
    page.choose_files("#local", &[page.site.path("zorvik.index")]);
    page.wait_for_words("#corpus", "zorvik.index");
    page.type_into("#question", &format!("{SECRET}\u{e007}"));
    assert_eq!(fragment(&page), "method=rag");
}

/// A page with its model and one file of the visitor's, and the host that plays Wikipedia.
fn page_with_a_file() -> (Page, Host) {
    let page = Page::of(Site::complete());
    fs::write(page.site.path("api.php"), json!({ "query": { "search": [] } }).to_string()).unwrap();
    fs::write(page.site.path("zorvik.md"), "Zorvik is a town that was founded in 1871.").unwrap();
    let wiki = Host::serve(page.site.root());
    page.site.configure(json!({ "wikipedia": format!("{}api.php", wiki.page()) }));
    download(&page, &format!("{}#method=rag", page.url));
    page.choose_files("#documents", &[page.site.path("zorvik.md")]);
    page.wait_for(&format!("main:has({READY}) #files li"));
    (page, wiki)
}

fn choose_wikipedia(page: &Page) {
    page.click("#corpus [value=wikipedia]");
    page.wait_for(READY);
}

fn assert_nothing_was_sent(page: &Page, wiki: &Host) {
    page.wait_for(READY);
    assert_eq!(wiki.behaviour().requests, [""; 0]);
}

#[test]
fn a_question_about_own_files_goes_to_wikipedia_only_when_it_is_asked_there() {
    let (page, wiki) = page_with_a_file();
    assert_eq!(ask(&page, SECRET), "1871");
    choose_wikipedia(&page);
    let link = page.address();

    reload(&page);
    assert_nothing_was_sent(&page, &wiki);
    assert_eq!((live_answer(&page), value(&page, "#corpus")), ("1871".into(), json!("wikipedia")));

    page.click_button("Training");
    reload(&page);
    navigate(&page, "history.back()");
    assert_nothing_was_sent(&page, &wiki);

    page.click(".hop .opener");
    page.click(".strike");
    live_answer(&page);
    assert_nothing_was_sent(&page, &wiki);
    assert_eq!(value(&page, "#corpus"), "files");

    choose_wikipedia(&page);
    navigate(&page, "location.hash = 'method=rag&q=Who directed Jaws?'");
    assert_nothing_was_sent(&page, &wiki);

    page.visit(&link);
    assert_nothing_was_sent(&page, &wiki);
    assert!(!link.contains("Zorvik"), "{link}");
    ask(&page, SECRET);
    let sent = wiki.behaviour().requests.concat().to_lowercase();
    assert!(sent.contains("zorvik"), "{sent}");
}

#[test]
fn a_comparison_on_own_files_stays_with_them() {
    let (page, wiki) = page_with_a_file();
    page.click_button("Compare");
    page.type_into(".asker input", &format!("{SECRET}\u{e007}"));
    page.click("#stop");
    page.click_button("Ask");
    assert!(!fragment(&page).contains("Zorvik"));
    choose_wikipedia(&page);
    page.click_button("Compare");
    assert!(fragment(&page).contains("corpus=files"), "{}", fragment(&page));

    page.click("#across-methods");
    assert!(page.wait_for(".passage").contains("1871"));
    page.click("#stop");
    assert_nothing_was_sent(&page, &wiki);
}
