//! A visitor's files are kept when the page says so, and go only when the visitor says so.

use std::{fs, path::PathBuf};

use hopscotch_tests::{Browser, Fault, Host, INSECURE_HOST, Page, Site};
use serde_json::json;

use crate::{OFFERED, READY, ask, download, follow, live_answer};

const QUESTION: &str = "In what year was Zorvik founded?";

fn founded(year: u32) -> String {
    format!("Zorvik is a town that was founded in {year}.")
}

/// Each lies in a folder of its own, so that two can have one name.
fn write(page: &Page, name: &str, text: &str) -> PathBuf {
    let path = tempfile::tempdir_in(page.site.root()).unwrap().keep().join(name);
    fs::write(&path, text).unwrap();
    path
}

fn add(page: &Page, files: &[(&str, &str)]) {
    let files: Vec<_> = files.iter().map(|(name, text)| write(page, name, text)).collect();
    page.choose_files("#documents", &files);
}

fn loaded() -> Page {
    let page = Page::of(Site::complete());
    download(&page, &format!("{}#method=rag", page.url));
    page
}

/// Adds a file, and waits until it can be searched.
fn with_notes() -> Page {
    let page = loaded();
    add(&page, &[("notes.txt", &founded(1871))]);
    page.wait_for_words("#contents", "Its one passage");
    page.wait_for(READY);
    page
}

fn listed(page: &Page) -> Vec<String> {
    page.wait_until("the end of reading", || !page.texts("#remarks").concat().contains("Reading"));
    page.texts("#files li").iter().map(|it| it.replace("Remove ", "")).collect()
}

/// What a new visit finds in the stored files.
fn found_after_a_reload(page: &Page) -> String {
    follow(page, &format!("{}#corpus=files&method=rag&q={QUESTION}", page.url));
    live_answer(page);
    page.texts(".passage").concat()
}

fn chosen_corpus(page: &Page) -> serde_json::Value {
    page.wait_for("#corpus");
    page.run("return document.querySelector('#corpus').value", json!([]))
}

/// It must come before the site stores anything, since Chromium remembers how much room was left.
pub fn set_quota(browser: &Browser, url: &str, bytes: u64) {
    browser.visit(&format!("{url}site.json"));
    let origin = browser.run("return location.origin", json!([]));
    browser.devtools(
        "Storage.overrideQuotaForOrigin",
        json!({ "origin": origin, "quotaSize": bytes }),
    );
}

/// Leaves room for a few kilobytes.
fn fill_storage(page: &Page) {
    let fill = "return caches.open('filler').then(async cache => {
        await cache.put('spare', new Response(new Uint8Array(4096)));
        for (let n = 0, size = 1 << 26; size >= 1024; n++)
            await cache.put(`${n}`, new Response(new Uint8Array(size))).catch(() => size /= 2);
        await cache.delete('spare');
    })";
    page.run(fill, json!([]));
}

#[test]
fn a_listed_file_outlasts_a_reload_though_nothing_was_downloaded() {
    let page = Page::at("#method=rag");
    page.wait_for(OFFERED);
    add(&page, &[("notes.txt", &founded(1871))]);
    page.wait_for("#files li");
    page.visit(&page.address());
    page.wait_for(OFFERED);
    assert_eq!(listed(&page), ["notes.txt"]);
    assert!(found_after_a_reload(&page).contains("1871"));
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_listed_file_outlasts_a_reload_while_it_is_embedded() {
    let page = loaded();
    let rows: String = (0..2000).map(|n| format!("Boat {n},{n}\n")).collect();
    add(&page, &[("boats.csv", &format!("name,length\n{rows}"))]);
    page.wait_for("main:has([data-phase=indexing]) #files li");
    page.visit(&page.address());
    page.wait_for("[data-phase=indexing], [data-phase=ready]");
    assert_eq!(listed(&page), ["boats.csv"]);

    page.click_button("Remove boats.csv");
    page.wait_for(READY);
    assert!(!page.run("return caches.keys()", json!([])).to_string().contains("boats"));
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn two_files_of_one_name_are_both_kept_and_a_third_replaces_one_only_when_told() {
    let page = loaded();
    // They begin alike, as copies of a form do.
    let form = |year| {
        format!("From the records of the county's office of towns and harbours. {}", founded(year))
    };
    add(&page, &[("notes.txt", &form(1871)), ("notes.txt", &form(1902))]);
    page.wait_for("#files li");
    assert_eq!(listed(&page), ["notes.txt", "notes.txt (2)"]);
    let found = found_after_a_reload(&page);
    assert!(found.contains("1871") && found.contains("1902"), "{found}");

    add(&page, &[("notes.txt", &form(1902))]);
    page.wait_for_words("#remarks", "notes.txt (2) already holds this text");
    add(&page, &[("notes.txt", &form(1666))]);
    page.click_button("Cancel");
    add(&page, &[("notes.txt", &form(1955))]);
    page.click_button("Replace notes.txt (2)");
    assert_eq!(listed(&page).len(), 2);
    let found = found_after_a_reload(&page);
    assert_eq!(
        ["1871", "1902", "1666", "1955"].map(|it| found.contains(it)),
        [true, false, false, true]
    );

    add(&page, &[("notes.txt", &form(1999))]);
    page.click_button("Keep both");
    assert_eq!(listed(&page), ["notes.txt", "notes.txt (2)", "notes.txt (3)"]);
}

#[test]
fn a_later_file_of_one_name_replaces_nothing_while_the_page_asks() {
    let page = with_notes();
    add(&page, &[("notes.txt", &founded(1902))]);
    assert_eq!(ask(&page, QUESTION), "1871");
    assert_eq!(page.texts("#attention button"), ["Keep both", "Replace notes.txt", "Cancel"]);
    page.click_button("Replace notes.txt");
    assert_eq!(ask(&page, "When was Zorvik founded?"), "1902");
}

#[test]
fn full_storage_keeps_the_old_file_and_lists_no_new_one_as_stored() {
    let page = Page::of(Site::complete());
    set_quota(&page, &page.url, 220_000_000);
    download(&page, &format!("{}#method=rag", page.url));
    // A long id takes room, and no time to embed.
    let record =
        |year, padding| json!({ "id": "z".repeat(padding), "text": founded(year) }).to_string();
    add(&page, &[("notes.jsonl", &record(1871, 1))]);
    page.wait_for_words("#contents", "Its one passage");
    page.wait_for(READY);
    fill_storage(&page);

    add(&page, &[("notes.jsonl", &record(1902, 50_000))]);
    page.click_button("Replace notes.jsonl");
    assert!(page.wait_for("#refused").contains("notes.jsonl was not replaced"));
    page.open("#corpus=files");
    page.wait_for(READY);
    assert_eq!(listed(&page), ["notes.jsonl"]);
    let found = found_after_a_reload(&page);
    assert!(found.contains("1871") && !found.contains("1902"), "{found}");

    add(&page, &[("more.jsonl", &record(1955, 50_000))]);
    assert_eq!(page.wait_for("#unstored li"), "Remove more.jsonl");
    assert_eq!(listed(&page), ["notes.jsonl"]);
    assert!(!page.texts("#stored").concat().contains("more.jsonl"));
    ask(&page, "When was Zorvik founded?");
    assert!(page.texts(".passage").concat().contains("1955"));
}

#[test]
fn where_there_is_no_storage_files_are_searched_and_listed_apart() {
    let page = Page::of(Site::complete());
    let url = Host::serve(page.site.root()).page().replace("127.0.0.1", INSECURE_HOST);
    download(&page, &format!("{url}#method=rag"));
    add(&page, &[("notes.txt", &founded(1871)), ("notes.txt", &founded(1902))]);
    page.wait_for("#files li, #unstored li");
    assert_eq!(listed(&page), [""; 0]);
    page.click_button("Remove notes.txt");
    page.wait_until("one file", || page.texts("#unstored li") == ["Remove notes.txt (2)"]);
    assert_eq!(ask(&page, QUESTION), "1902");
}

#[test]
fn adding_or_removing_a_file_lets_the_answer_in_progress_finish() {
    let page = loaded();
    // The page hears no more of the answer until it is let go, however fast the machine.
    let hold = "const post = Worker.prototype.postMessage;
        Worker.prototype.postMessage = function (message) {
            if (message.type == 'ask') {
                const hear = this.onmessage, held = [];
                this.onmessage = event => event.data.id == message.id ? held.push(event) : hear(event);
                window.letGo = () => { this.onmessage = hear; held.forEach(hear); window.letGo = null };
            }
            post.call(this, message);
        }";
    page.run(hold, json!([]));
    let ask_during = |question: &str, change: &dyn Fn()| {
        page.type_into("#question", question);
        page.click("#ask");
        page.wait_until("the question", || page.run("return !!window.letGo", json!([])) == true);
        change();
        assert_eq!(page.texts("[data-phase=answering]").len(), 1, "the answer was abandoned");
        page.run("letGo()", json!([]));
        live_answer(&page)
    };
    let add_notes = || {
        add(&page, &[("notes.txt", &founded(1871))]);
        page.wait_for("#files li");
    };
    assert_eq!(ask_during("Who directed Jaws?", &add_notes), "Steven Spielberg");
    let remove_notes = || {
        page.click_button("Remove notes.txt");
        page.wait_for("#files:empty");
    };
    assert_eq!(ask_during(QUESTION, &remove_notes), "1871");
}

#[test]
fn a_return_visit_opens_the_stored_files_and_a_link_what_it_names() {
    let page = with_notes();
    page.open("");
    assert_eq!(chosen_corpus(&page), "files");
    page.wait_for(READY);
    assert_eq!(page.texts("#recording"), [""; 0]);
    page.click("#method option[value=rag]");
    assert_eq!(ask(&page, QUESTION), "1871");
    page.click_button("Training");
    page.wait_until("a link for others", || page.address().ends_with("#view=training"));

    page.open("#method=rag&q=Who directed Jaws?");
    assert_eq!(live_answer(&page), "Steven Spielberg");

    page.open("");
    page.click("#corpus option[value=sample]");
    page.wait_for(READY);
    page.visit(&page.address());
    assert_eq!(chosen_corpus(&page), "sample");
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_refused_files_error_is_on_the_screen() {
    let page = loaded();
    let is_seen = "
        return new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))).then(() => {
            const { top, bottom } = document.querySelector('#refused, #error').getBoundingClientRect();
            return top >= 0 && bottom <= innerHeight;
        })";
    for (width, height) in [(360, 640), (1200, 500)] {
        for (picker, name) in [("#documents", "photo.png"), ("#local", "photo.index")] {
            page.resize(width, height);
            page.open("");
            page.wait_for("#answer");
            page.wait_for(READY);
            page.click("#own summary");
            page.run("document.querySelector(arguments[0]).scrollIntoView()", json!([picker]));
            page.choose_files(picker, &[write(&page, name, "PNG")]);
            assert!(page.wait_for("#refused, #error").contains(name));
            assert_eq!(page.run(is_seen, json!([])), true, "{name} at {width}");
        }
    }
}

#[test]
fn a_file_that_is_slow_to_read_can_be_skipped_and_the_next_is_added() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    let files = ["slow.txt", "next.txt"].map(|name| site.path(name));
    files.iter().for_each(|file| fs::write(file, founded(1871)).unwrap());
    browser.visit(&host.page());
    browser.wait_for(OFFERED);
    host.behaviour().faults.push_back(("reader-text_bg.wasm", Fault::StallAt(0)));
    browser.choose_files("#documents", &files);
    browser.wait_until("the stall", || host.behaviour().faults.is_empty());
    browser.click_button("Skip this file");
    assert!(browser.wait_for("#refused").contains("slow.txt"));
    assert_eq!(browser.wait_for("#files li"), "Remove next.txt");
}

#[test]
fn a_file_that_another_tab_removes_is_no_longer_listed_or_searched() {
    let page = with_notes();
    let remove = "const tab = document.body.appendChild(document.createElement('iframe'));
        tab.src = './#corpus=files';
        const timer = setInterval(() => {
            const button = tab.contentDocument.querySelector('#files button');
            if (button) { clearInterval(timer); button.click() }
        }, 50)";
    page.run(remove, json!([]));
    page.wait_until("an empty list", || listed(&page).is_empty());
    page.wait_until("no passage", || !page.texts("#contents").concat().contains("Its one passage"));
}
