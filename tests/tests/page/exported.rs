//! Sites made by `hopscotch export`, behind a plain file server.

use std::{fs, path::PathBuf, time::Duration};

use hopscotch_tests::{Browser, Server};
use serde_json::json;

use crate::runs::{
    TAUGHT, assert_agrees, export_site, final_text, native_trace, read_json, tiny_run,
};
use crate::{READY, follow};

const QUESTION: &str = "Who built <b>the</b> bridge?";
const TITLE: &str = "Bridges & <i>builders</i>";

/// A tiny run and its site, which is served from a sub-folder.
struct Exported {
    run: PathBuf,
    site: PathBuf,
    url: String,
    _server: Server,
    _folder: tempfile::TempDir,
}

fn exported(tuning: &str, flags: &[&str]) -> Exported {
    let folder = tempfile::tempdir().unwrap();
    let (run, site) = (tiny_run(folder.path(), tuning), folder.path().join("host/site"));
    export_site(&run, &site, &[&["--title", TITLE, "--example", QUESTION], flags].concat());
    let server = Server::plain(&folder.path().join("host"));
    Exported { run, site, url: format!("{}site/", server.url), _server: server, _folder: folder }
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_lora_runs_site_and_a_fully_tuned_ones_agree_with_the_native_engine() {
    let browser = Browser::start();
    for tuning in ["lora", "full"] {
        let exported = exported(tuning, &[]);
        let native = native_trace(&exported.run, QUESTION);
        let answer = final_text(&native);
        assert_eq!(answer == TAUGHT, tuning == "full", "{answer}");
        for kernels in ["cpu", "software"] {
            assert!(assert_agrees(&browser, &exported.url, kernels, &native) > 0);
        }
    }
}

#[test]
fn a_visitor_sees_the_title_a_labelled_recording_the_scores_and_then_live_answers() {
    let (exported, browser) = (exported("lora", &["--retriever", "bm25"]), Browser::start());
    browser.visit(&exported.url);
    assert_eq!(browser.wait_for("h1"), TITLE);
    assert_eq!(browser.run("return document.title", json!([])), TITLE);
    browser.click_button("Training");
    browser.wait_for("#history");
    assert_eq!(
        browser.texts("#history tr:last-child td")[..5],
        ["sft", "40", "8", "50.0%", "50.0%"]
    );
    browser.click_button("Ask");
    assert_eq!(browser.texts("#model option"), ["tiny, trained", "tiny, untrained"]);
    assert_eq!(browser.texts("#method option"), ["One search", "From memory"]);
    assert_eq!(browser.texts("#examples button"), [QUESTION]);

    browser.wait_for(READY);
    browser.click("#examples button");
    let recorded = browser.wait_for("#answer");
    assert!(browser.wait_for("#recording").contains("This is a recording"));
    assert_eq!(browser.texts(".hop .passage b"), ["bridge"]);
    browser.resize(360, 700);
    assert_eq!(browser.run("return document.documentElement.scrollWidth <= 360", json!([])), true);

    browser.click("#recording button");
    assert_eq!(browser.wait_for("main:not(:has(#recording)) #answer"), recorded);
    browser.wait_for(READY);
    browser.click("#model option[value=base]");
    browser.wait_for(READY);
    browser.click("#ask");
    browser.wait_for(READY);
    assert_ne!(browser.wait_for("#answer"), recorded);
}

#[test]
fn a_recording_plays_without_the_model_and_a_damaged_adapter_is_never_skipped() {
    let (exported, browser) = (exported("lora", &[]), Browser::start());
    // By script, since a pointer can miss a button that the loading page is still moving.
    let choose_example = || {
        browser.wait_for("#examples button");
        browser.run("document.querySelector('#examples button').click()", json!([]));
    };
    let adapter = exported.site.join("checkpoint.adapter");
    let bytes = fs::read(&adapter).unwrap();
    fs::write(&adapter, &bytes[..1000]).unwrap();
    browser.visit(&exported.url);
    assert!(browser.wait_for("#error").contains("checkpoint.adapter"));
    browser.run("document.querySelector('#error').remove()", json!([]));
    choose_example();
    browser.wait_for("#answer");

    fs::write(&adapter, bytes).unwrap();
    fs::remove_file(exported.site.join("recordings/1.json")).unwrap();
    browser.visit(&exported.url);
    choose_example();
    browser.wait_for("#answer");
    assert_eq!(browser.texts("#recording"), [""; 0], "with no recording, it was asked live");
}

#[test]
fn the_real_page_holds_no_path_of_the_machine_that_built_it() {
    let exported = exported("lora", &[]);
    let home = std::env::home_dir().unwrap().join("").display().to_string();
    let checkout = hopscotch_tests::repository(".").canonicalize().unwrap().display().to_string();
    for entry in fs::read_dir(&exported.site).unwrap().flatten() {
        let bytes = fs::read(entry.path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains(&home) && !text.contains(&checkout), "{:?}", entry.path());
    }
}

#[test]
#[ignore = "needs HOPSCOTCH_RUN, which `scripts/check-release export` sets"]
fn a_trained_runs_site_agrees_with_the_native_engine() {
    let run = PathBuf::from(std::env::var_os("HOPSCOTCH_RUN").expect("HOPSCOTCH_RUN is not set"));
    let question = "In which town was the composer of Finlandia born?";
    let site = tempfile::tempdir().unwrap();
    export_site(&run, site.path(), &["--example", question]);
    let native = native_trace(&run, question);
    let recorded = read_json(&site.path().join("recordings/1.json"));
    assert_eq!(final_text(&recorded), final_text(&native));

    let (server, browser) =
        (Server::plain(site.path()), Browser::with_patience(Duration::from_secs(3600)));
    assert_agrees(&browser, &server.url, "cpu", &native);
    follow(&browser, &format!("{}?device=cpu&q={question}", server.url));
    println!("The page: {}\nNatively: {}", browser.wait_for("#answer"), final_text(&native));
}
