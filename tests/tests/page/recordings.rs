//! The Ask and Compare views, from recordings and saved traces, with no model.

use std::fs;

use hopscotch_tests::{Browser, Host, Page, Site, repository};
use serde_json::json;

use crate::OFFERED;
use crate::runs::read_json;

#[test]
fn the_page_opens_on_a_labelled_recording_and_downloads_no_weights_even_for_a_link() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    browser.visit(&host.page());
    assert!(browser.wait_for("#recording").starts_with("This is a recording"));
    let answers = browser.texts(".sub-answer");
    assert_eq!(browser.texts(".hop .filled"), answers[..1], "#1 has become the first answer");
    assert!(browser.wait_for(".hop .quoted").contains(&answers[0]));
    browser.wait_for(".pin.landing");
    assert_eq!(browser.texts(".pin.landing"), ["1", "2"]);

    browser.visit(&format!("{}?q=Who directed Jaws?", host.page()));
    assert!(browser.wait_for(OFFERED).contains("waits for a download"));
    assert!(!host.behaviour().downloads.iter().any(|(path, _)| path.ends_with(".gguf")));
}

#[test]
fn a_recording_pauses_steps_and_plays_on() {
    let page = Page::at("#step=1");
    assert_eq!(page.wait_for(".hop .reference"), "#1");
    assert_eq!(page.texts(".passage, #answer"), [""; 0]);
    // The offer moves what is below it, and a click under way would miss.
    page.wait_for(OFFERED);
    (0..3).for_each(|_| page.click("#step"));
    assert_eq!([page.texts(".sub-answer").len(), page.texts(".hop .filled").len()], [1, 1]);
    page.click_button("Play");
    page.wait_for("#answer");
    page.click_button("Replay");
    page.click_button("Pause");
    assert!(page.address().contains("step="));
}

#[test]
fn a_hop_opens_to_its_ranking_its_exact_prompt_and_its_tokens() {
    let page = Page::at("");
    page.wait_for(OFFERED);
    page.click(".hop .opener");
    let (query, prompt) = (page.wait_for(".inside .query"), page.wait_for(".prompt"));
    assert!(prompt.starts_with("<|im_start|>system") && prompt.contains(&query), "{prompt}");
    let recording = read_json(&page.site.path("recordings/ask-two-hops.json"));
    let (events, ranked) = (&recording["events"], &recording["notes"]["searches"][0]["ranked"]);
    assert_eq!(page.texts(".ranking tbody tr").len(), ranked.as_array().unwrap().len().max(8));
    let reply = events.as_array().unwrap().iter().find(|it| it["type"] == "sub_answer").unwrap();
    let logprobs = crate::numbers(&reply["generation"]["logprobs"]).into_iter();
    let percents: Vec<_> = logprobs.map(|it| format!("{}%", (100.0 * it.exp()).round())).collect();
    assert_eq!(page.texts(".token .bar"), percents);
}

#[test]
fn every_method_has_its_own_view() {
    let page = Page::at("");
    page.wait_for(OFFERED);
    for (example, sign, words) in [
        ("A comparison", ".row > .hop + .hop", "Pasteur"),
        ("A claim", ".final", "Supported"),
        ("A table", ".board:has(.document) .program", "ans = "),
        ("Several answers", ".answers:has(.answer) .quote", "Puccini"),
        ("A critic", ".critic", "The critic interrupts"),
        ("Not in the documents", ".declined:has(#wikipedia)", "Not in these sample documents"),
    ] {
        page.click_button(example);
        page.wait_for_words(sign, words);
        assert_eq!(page.texts("#recording").len(), 1);
    }
}

#[test]
fn one_question_stands_across_checkpoints_and_across_methods() {
    let page = Page::at("");
    page.click_button("Compare");
    page.wait_for(".outcome");
    let checkpoints = ["Untrained", "small"];
    page.wait_until("every checkpoint", || page.texts(".contender-head h3") == checkpoints);
    page.click("#across-methods");
    page.wait_until("three answers", || page.texts(".outcome").len() == 3);
    assert_eq!(page.texts(".contender-head h3"), ["From memory", "One search", "Hop by hop"]);
    page.wait_for(".contender:last-child .quote");
    assert_eq!(page.texts(".contender:first-child .quote"), [""; 0]);
}

#[test]
fn a_saved_trace_opens_again_and_its_markup_stays_text() {
    let (site, browser) = (Site::complete(), Browser::start());
    let (server, folder) = (site.serve(), tempfile::tempdir().unwrap());
    browser.visit(&server.url);
    let answer = browser.wait_for("#answer");
    let saving = json!({ "behavior": "allow", "downloadPath": folder.path() });
    browser.devtools("Browser.setDownloadBehavior", saving);
    browser.wait_for(OFFERED);
    browser.click("#save");
    let file = folder.path().join("hopscotch-trace.json");
    browser.wait_until("the saved file", || file.exists());

    let markup = "<img src=x onerror=alert(1)>";
    let changed = fs::read_to_string(&file).unwrap().replace("Finlandia", markup);
    fs::write(&file, format!("\u{feff}{changed}\r\n")).unwrap();
    browser.choose_files("#open-trace", std::slice::from_ref(&file));
    browser.wait_for("#opened");
    assert_eq!(browser.wait_for("#answer"), answer);
    assert!(browser.wait_for(".asked h2").contains(markup) && browser.texts("img").is_empty());

    browser.choose_files("#open-trace", &[repository("tests/fixtures/run.v1/dev/step-120.jsonl")]);
    browser.wait_until("a run's trace", || browser.wait_for(".asked h2").starts_with("Hue of"));
    for (contents, cause) in [
        (changed.replacen("\"version\":1", "\"version\":9", 1), "version 9"),
        (changed[..500].to_owned(), "is not JSON"),
        ("[]".into(), "is not a trace"),
    ] {
        fs::write(&file, contents).unwrap();
        browser.visit(&server.url);
        browser.choose_files("#open-trace", std::slice::from_ref(&file));
        assert!(browser.wait_for("#error").contains(cause), "{:?}", browser.texts("#error"));
    }
}
