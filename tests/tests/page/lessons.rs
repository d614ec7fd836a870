//! The Self-play and Training views, from recordings.

use std::fs;

use hopscotch_tests::{Browser, Site, repository};
use serde_json::Value;

use crate::OFFERED;
use crate::runs::read_json;

const END: &str = "\u{e010}";
const HOME: &str = "\u{e011}";

fn shown(browser: &Browser, selector: &str) -> Vec<f64> {
    browser.wait_for(selector);
    browser.texts(selector).iter().map(|text| text.parse().unwrap()).collect()
}

fn slide(browser: &Browser, selector: &str, key: &str) {
    browser.wait_for(selector);
    browser.run("document.querySelector(arguments[0]).focus()", serde_json::json!([selector]));
    browser.press(key);
}

#[test]
fn a_class_guesses_the_plan_and_then_sees_rewards_flow_up_into_pairs() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}#view=self-play", server.url));
    browser.wait_for(OFFERED);
    browser.click("#guess");
    browser.click_button("small-sft");
    browser.wait_until("its group", || browser.texts("#recording").concat().contains("small-sft"));
    assert_eq!(browser.texts(".leaf, .pairs, #update"), [""; 0]);
    browser.click_button("Plan 1 wins");
    assert!(browser.wait_for("#guessed").contains("plan 1"));
    for (plan, mean) in (1..).zip(shown(&browser, ".mean .reward")) {
        let leaves = shown(&browser, &format!(".tree > :nth-child({plan}) .leaf .reward"));
        assert!((leaves.iter().sum::<f64>() / leaves.len() as f64 - mean).abs() < 0.006);
    }
    browser.wait_for(".pairs .chosen");
    assert_eq!(browser.texts(".chances tbody td").len(), 9);
}

#[test]
fn a_lesson_can_be_seen_at_each_stage_and_the_address_keeps_the_choice() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}#view=self-play&by=small-round-2", server.url));
    assert!(browser.wait_for("#recording").contains("small-round-2"));
    assert!(browser.wait_for(".chances").contains("Before: small-round-1"));

    browser.click_button("Dr. Zero");
    let is_by = |name: &str| browser.texts("#recording").concat().contains(name);
    browser.wait_until("both roles", || is_by("small-zero-proposer") && is_by("small-zero-solver"));
    browser.click_button("small-zero-warm-up");
    browser.wait_until("the earlier stage", || is_by("small-zero-warm-up"));
    let address = browser.run("return location.hash", serde_json::json!([]));
    assert!(address.as_str().unwrap().ends_with("lesson=dr-zero&by=small-zero-warm-up"));
}

#[test]
fn dr_zeros_point_is_on_the_papers_curve_and_alpha_moves_a2searchs_rewards() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}#view=self-play&lesson=dr-zero", server.url));
    let earned = shown(&browser, ".rewarded p .reward")[0];
    let (tries, right) = (browser.texts(".leaf").len(), browser.texts(".leaf.right").len());
    assert_eq!((tries, earned), (5, (5 - right) as f64 / 4.0));
    assert_eq!(browser.texts(".hop-group").len(), 2);

    browser.click_button("A2Search");
    // One of two answers has an AnsF1 of two thirds.
    assert_eq!(shown(&browser, ".imagined .reward"), [1.0, 0.87, 0.87, 0.1]);
    let before = shown(&browser, ".lists .reward");
    slide(&browser, "#alpha", END);
    assert_eq!(shown(&browser, ".imagined .reward"), [1.0, 0.67, 0.67, 0.1]);
    assert_ne!(shown(&browser, ".lists .reward"), before);
}

#[test]
fn cafe_gives_more_credit_after_a_request_than_before_and_a_tie_is_explained() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    let url = format!("{}#view=self-play&lesson=cafe", server.url);
    browser.visit(&url);
    browser.wait_for(".tint");
    let amounts = browser.texts(".rollouts > :first-child .amount");
    let amount = |when| amounts.iter().find_map(|it| it.strip_suffix(when)?.parse::<f64>().ok());
    assert!(amount(" before").unwrap() < amount(" after").unwrap(), "{amounts:?}");

    let file = site.path("recordings/lesson-cafe-small-cafe.json");
    let mut lesson = read_json(&file);
    lesson["update"] = Value::Null;
    fs::write(file, lesson.to_string()).unwrap();
    browser.visit(&url);
    assert!(browser.wait_for("#tie").starts_with("A tie"));
}

#[test]
fn training_shows_curves_a_scrubber_and_the_gain_and_takes_a_visitors_run() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}#view=training", server.url));
    assert!(browser.wait_for(".curve").starts_with("Loss: from"));
    assert!(browser.wait_for("#gain").contains(" points (+"));
    assert!(browser.wait_for("#self-play-gain").contains("alone, from small-sft to small-round"));
    assert!(browser.wait_for("#no-gain").starts_with("Self-play has shown no gain"));
    assert!(browser.wait_for(".attempt").ends_with("Right."));
    slide(&browser, "#at", HOME);
    let untrained = browser.wait_for(".attempt");
    assert!(untrained.starts_with("untrained") && untrained.contains("Wrong: "), "{untrained}");

    let (run, folder) = (repository("tests/fixtures/run.v1"), tempfile::tempdir().unwrap());
    let (last, earlier) = (run.join("dev/step-120.jsonl"), folder.path().join("step-90.jsonl"));
    let all_right = fs::read_to_string(&last).unwrap().replace("\"right\":false", "\"right\":true");
    fs::write(&earlier, all_right).unwrap();
    browser.choose_files("#own-run", &[run.join("metrics.jsonl"), last, earlier]);
    browser.wait_until("the run", || {
        browser.texts("#gain").concat().contains("From step 90 to step 120: -66.7")
    });
    assert!(browser.wait_for("#worse .query").starts_with("Hue of"));
    assert_eq!([browser.texts(".curve").len(), browser.texts("#self-play-gain").len()], [3, 0]);
    browser.choose_files("#own-run", &[run.join("run.json")]);
    assert!(browser.wait_for("#error").contains("run.json is not a run's metrics.jsonl"));
}

#[test]
fn the_scrubber_follows_the_chosen_run_and_question() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}#view=training&at=0", server.url));
    assert!(browser.wait_for(".attempt").starts_with("untrained"));
    browser.click("#run [value=small-zero-proposer]");
    let gain = || browser.texts("#gain").concat();
    browser.wait_until("Dr. Zero's", || gain().contains("small-zero-warm-up to small-zero-solver"));
    assert!(browser.wait_for(".attempt").starts_with("small-zero-solver"));

    browser.click("#run [value=small-cafe]");
    browser.wait_until("CAFE's", || gain().contains("small-warm-up to small-cafe"));
    let before = browser.wait_for(".attempt");
    browser.click("#about option:last-child");
    browser.wait_until("another question", || browser.wait_for(".attempt") != before);

    browser.click("#run [value=small-claims-tables]");
    browser.wait_until("curves alone", || gain().is_empty() && !browser.texts(".curve").is_empty());
}
