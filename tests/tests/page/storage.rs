//! What the browser keeps, and what happens when it cannot.

use std::fs;

use hopscotch_tests::{Browser, Host, INSECURE_HOST, Page, Site, repository};
use serde_json::{Value, json};

use crate::{OFFERED, READY, ask, assert_answers, download, follow, live_answer};

/// Where each request for weights since the last call began.
pub fn weight_downloads(host: &Host) -> Vec<u64> {
    let downloads = std::mem::take(&mut host.behaviour().downloads).into_iter();
    downloads.filter(|(path, _)| path.ends_with(".gguf")).map(|(_, offset)| offset).collect()
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_reload_downloads_nothing_until_the_model_is_removed() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    download(&browser, &host.page());
    assert_eq!(weight_downloads(&host), [0; 3], "one request for each model");

    browser.visit(&host.page());
    browser.wait_for(READY);
    assert_answers(&browser);
    assert_eq!(weight_downloads(&host), [0; 0]);

    browser.click("#stored summary");
    browser.click("[aria-label='Remove smollm2-135m']");
    browser.wait_for("#stored:not(:has([aria-label='Remove smollm2-135m']))");
    browser.visit(&host.page());
    assert!(browser.wait_for(OFFERED).ends_with("MB, from this site."));
}

/// Fills Cache Storage as release 0.1.0's page does. Visitors hold this layout, so never change it.
const STORE_AS_RELEASED: &str = r#"
    const [files, ownRecord, ownIndex] = arguments;
    const store = async (key, record, blob, chunk) => {
        const cache = await caches.open(`hopscotch-v1 ${key}`);
        await cache.put("stored/record", new Response(JSON.stringify({ ...record, size: blob.size })));
        for (let offset = 0; offset < blob.size; offset += chunk) {
            const part = blob.slice(offset, offset + chunk);
            await cache.put(`stored/${offset}+${part.size}`, new Response(part));
        }
    };
    return (async () => {
        for (const [owner, name] of files) {
            const response = await fetch(name);
            const edition = response.headers.get("ETag");
            await store(response.url, { owner, edition }, await response.blob(), 8 << 20);
        }
        // A visitor's file is kept as its index, in one piece.
        const record = JSON.parse(ownRecord);
        await store(record.owner, record, new Blob([new Uint8Array(ownIndex)]), record.size);
        await (await caches.open(`hopscotch-offline-1 ${new URL("./", location)}`)).add("./");
    })();
"#;

/// A file, and what that release's page stored when it was added.
const OWN_FILE: &str = "tests/fixtures/release-0.1.0/own-file";

/// Stores the [`OWN_FILE`], and `files`, each an owner and an address.
pub fn store_as_released(browser: &Browser, files: Value) {
    let record = fs::read_to_string(repository(OWN_FILE).join("record")).unwrap();
    let index = fs::read(repository(OWN_FILE).join("zorvik.index")).unwrap();
    browser.run(STORE_AS_RELEASED, json!([files, record, index]));
}

/// The name of every cache, with its entries' addresses.
fn stored_layout(browser: &Browser) -> Value {
    let script = "return caches.keys().then((names) => Promise.all(names.sort().map(async (name) =>
        [name, (await (await caches.open(name)).keys()).map((entry) => entry.url).sort()])))";
    browser.run(script, json!([]))
}

#[test]
fn what_release_0_1_0_stored_is_used_as_it_lies() {
    let (site, browser) = (Site::without_reranker(), Browser::start());
    let host = Host::serve(site.root());
    // Its offline copy came with every checkpoint of the small model, and this one stands for them.
    let retired = "checkpoints/small-sft/weights.adapter";
    fs::copy(site.path("checkpoints/small/weights.adapter"), site.path(retired)).unwrap();
    let files = [
        ("smollm2-135m", Site::MODEL),
        ("e5-small", Site::EMBEDDER),
        ("sample index", Site::INDEX),
        ("smollm2-135m", retired),
    ];
    // Any file of the site but the page, which would store things itself.
    browser.visit(&format!("{}start-worker.js", host.page()));
    store_as_released(&browser, json!(files));
    let before = stored_layout(&browser);
    fs::remove_file(site.path(retired)).unwrap();
    host.behaviour().downloads.clear();

    follow(&browser, &format!("{}#adapter=small-sft", host.page()));
    browser.wait_for(READY);
    browser.wait_for("#offline-remove");
    assert_answers(&browser);
    let fetched = std::mem::take(&mut host.behaviour().downloads);
    let is_stored = |path: &str| files.iter().any(|(_, name)| path.ends_with(name));
    assert!(!fetched.iter().any(|(path, _)| is_stored(path)), "{fetched:?}");

    browser.visit(&format!("{}#corpus=files&method=rag&q=When was Zorvik founded?", host.page()));
    assert_eq!(live_answer(&browser), "1871");
    // That release took a Korean word with its particle for one term.
    ask(&browser, "조르빅");
    assert!(browser.texts(".passage")[0].contains("1902"));
    let after = stored_layout(&browser);
    assert!(before.as_array().unwrap().iter().all(|it| after.as_array().unwrap().contains(it)));

    // The same file now splits otherwise, and takes its own place without a question.
    browser.choose_files("#documents", &[repository(OWN_FILE).join("zorvik.md")]);
    browser.wait_for_words("#remarks", "zorvik.md is up to date");
    ask(&browser, "Which ferry sails on Fridays?");
    assert!(browser.texts(".passage")[0].contains("Mondays\n- Tern"));
    assert_eq!(browser.texts("#files li, #attention *"), ["Remove zorvik.md"]);
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_cut_download_resumes() {
    const CUT: u64 = 100_000_000;
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    host.behaviour().cuts_at = Some(CUT);
    browser.visit(&host.page());
    browser.click("#download");
    assert!(browser.wait_for("#error").contains("resumes"));
    host.behaviour().downloads.clear();

    host.behaviour().cuts_at = None;
    browser.visit(&host.page());
    assert!(browser.wait_for(OFFERED).contains("still to come"));
    browser.click("#download");
    browser.wait_for(READY);
    let downloads = std::mem::take(&mut host.behaviour().downloads);
    let resumed = downloads.iter().filter(|(path, _)| path.ends_with(Site::MODEL));
    let whole_chunks = CUT - CUT % (8 << 20);
    assert_eq!(resumed.map(|(_, offset)| *offset).collect::<Vec<_>>(), [whole_chunks]);
    assert_answers(&browser);
}

#[test]
fn a_full_quota_only_means_that_nothing_is_kept() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    browser.visit(&format!("{}site.json", host.page()));
    let quota = json!({ "origin": host.url, "quotaSize": 20_000_000 });
    browser.devtools("Storage.overrideQuotaForOrigin", quota);
    download(&browser, &host.page());
    assert!(browser.texts(".notice").concat().contains("would not store"));
    assert_answers(&browser);
}

#[test]
fn an_insecure_host_without_ranges_still_runs() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    host.behaviour().ignores_ranges = true;
    download(&browser, &host.page().replace("127.0.0.1", INSECURE_HOST));
    assert_eq!(browser.run("return isSecureContext", json!([])), false);
    assert!(browser.texts(".notice").concat().contains("plain http"));
    assert!(browser.wait_for("#backend").contains("CPU"));
    let passes = weight_downloads(&host).len();
    assert!(passes <= 6, "{passes} passes over three files");
    assert_answers(&browser);
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn an_index_is_built_in_the_page_and_kept() {
    let page = Page::of(Site::with(&[Site::MODEL, Site::EMBEDDER]));
    let url = format!("{}?method=rag&q=Which river flows through Prague?", page.url);
    follow(&page, &url);
    page.wait_for("#status[data-phase=indexing]");
    page.wait_for(".passage");
    let found = page.texts(".passage");
    assert!(found.iter().any(|passage| passage.contains("Vltava")), "{found:?}");

    page.visit(&url);
    let first = page.wait_for("#status[data-phase=indexing], .passage");
    assert_eq!(first, found[0]);
    assert!(stored_layout(&page).to_string().contains("hopscotch-v1 sample index, built here"));
}

#[test]
fn one_button_stores_a_lesson_that_then_opens_and_answers_with_the_server_off() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    let url = server.url.clone();
    browser.visit(&url);
    browser.wait_for(OFFERED);
    browser.click("#class summary");
    browser.click("#offline");
    browser.click("#download");
    browser.wait_for("#offline-ready");
    drop(server);

    browser.devtools("Network.clearBrowserCache", json!({}));
    browser.click_button("Compare");
    browser.wait_for(".outcome");
    browser.visit(&format!("{url}#view=self-play&lesson=cafe"));
    browser.wait_for("#worth");
    browser.visit(&format!("{url}#method=rag&q=Who directed Jaws?"));
    assert_eq!(browser.wait_for("#answer"), "Steven Spielberg");
    let pdf = repository("crates/documents/tests/documents/samples/tides.pdf");
    browser.choose_files("#documents", &[pdf]);
    assert_eq!(browser.wait_for("#files li, #refused"), "Remove tides.pdf");
    browser.wait_for_words("#map", "tides");
    browser.wait_for(READY);
    browser.click("#class summary");
    browser.click("#offline-remove");
    browser.wait_for("#class:not(:has(#offline-ready))");
}
