//! The Self-play and Training views, from recordings.

use std::fs;

use hopscotch_tests::{Browser, Page, Site, repository};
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
    let page = Page::at("#view=self-play");
    page.wait_for(OFFERED);
    page.click("#guess");
    page.click_button("small-sft");
    page.wait_for_words("#recording", "small-sft");
    assert_eq!(page.texts(".leaf, .pairs, #update"), [""; 0]);
    page.click_button("Plan 1 wins");
    assert!(page.wait_for("#guessed").contains("plan 1"));
    for (plan, mean) in (1..).zip(shown(&page, ".mean .reward")) {
        let leaves = shown(&page, &format!(".tree > :nth-child({plan}) .leaf .reward"));
        assert!((leaves.iter().sum::<f64>() / leaves.len() as f64 - mean).abs() < 0.006);
    }
    page.wait_for(".pairs .chosen");
    assert_eq!(page.texts(".chances tbody td").len(), 9);
}

#[test]
fn a_lesson_can_be_seen_at_each_stage_and_the_address_keeps_the_choice() {
    let page = Page::at("#view=self-play&by=small-round-2");
    assert!(page.wait_for("#recording").contains("small-round-2, from release 0.1.0"));
    assert!(page.wait_for(".chances").contains("Before: small-round-1"));

    page.click_button("Dr. Zero");
    let is_by = |name: &str| page.texts("#recording").concat().contains(name);
    page.wait_until("both roles", || is_by("small-zero-proposer") && is_by("small-zero-solver"));
    page.click_button("small-zero-warm-up");
    page.wait_until("the earlier stage", || is_by("small-zero-warm-up"));
    let address = page.run("return location.hash", serde_json::json!([]));
    assert!(address.as_str().unwrap().ends_with("lesson=dr-zero&by=small-zero-warm-up"));
}

#[test]
fn dr_zeros_point_is_on_the_papers_curve_and_alpha_moves_a2searchs_rewards() {
    let page = Page::at("#view=self-play&lesson=dr-zero");
    let earned = shown(&page, ".rewarded p .reward")[0];
    let (tries, right) = (page.texts(".leaf").len(), page.texts(".leaf.right").len());
    assert_eq!((tries, earned), (5, (5 - right) as f64 / 4.0));
    assert_eq!(page.texts(".hop-group").len(), 2);

    page.click_button("A2Search");
    // One of two answers has an AnsF1 of two thirds.
    assert_eq!(shown(&page, ".imagined .reward"), [1.0, 0.87, 0.87, 0.1]);
    let before = shown(&page, ".lists .reward");
    slide(&page, "#alpha", END);
    assert_eq!(shown(&page, ".imagined .reward"), [1.0, 0.67, 0.67, 0.1]);
    assert_ne!(shown(&page, ".lists .reward"), before);
}

#[test]
fn cafe_gives_more_credit_after_a_request_than_before_and_a_tie_is_explained() {
    let page = Page::of(Site::complete());
    let url = format!("{}#view=self-play&lesson=cafe", page.url);
    page.visit(&url);
    page.wait_for(".tint");
    let amounts = page.texts(".rollouts > :first-child .amount");
    let amount = |when| amounts.iter().find_map(|it| it.strip_suffix(when)?.parse::<f64>().ok());
    assert!(amount(" before").unwrap() < amount(" after").unwrap(), "{amounts:?}");

    let file = page.site.path("recordings/lesson-cafe-small-cafe.json");
    let mut lesson = read_json(&file);
    lesson["update"] = Value::Null;
    fs::write(file, lesson.to_string()).unwrap();
    page.visit(&url);
    assert!(page.wait_for("#tie").starts_with("A tie"));
}

#[test]
fn training_shows_curves_a_scrubber_and_the_gain_and_takes_a_visitors_run() {
    let page = Page::at("#view=training");
    assert!(page.wait_for(".curve").starts_with("Loss"));
    assert!(page.wait_for("#gain").starts_with("From untrained to small: +"));
    assert!(page.wait_for(".attempt").starts_with("small"));
    slide(&page, "#at", HOME);
    let untrained = page.wait_for(".attempt");
    assert!(untrained.starts_with("untrained") && !untrained.ends_with("Right."), "{untrained}");

    let (run, folder) = (repository("tests/fixtures/run.v1"), tempfile::tempdir().unwrap());
    let (last, earlier) = (run.join("dev/step-120.jsonl"), folder.path().join("step-90.jsonl"));
    let all_right = fs::read_to_string(&last).unwrap().replace("\"right\":false", "\"right\":true");
    fs::write(&earlier, all_right).unwrap();
    page.choose_files("#own-run", &[run.join("metrics.jsonl"), last, earlier]);
    page.wait_for_words("#gain", "From step 90 to step 120: -66.7");
    assert!(page.wait_for("#worse .query").starts_with("Hue of"));
    assert_eq!(page.texts(".curve").len(), 3);
    page.choose_files("#own-run", &[run.join("run.json")]);
    assert!(page.wait_for("#error").contains("run.json is not a run's metrics.jsonl"));
}

#[test]
fn the_scrubber_follows_the_chosen_run_and_question() {
    let page = Page::at("#view=training&at=0&run=small-cafe");
    let before = page.wait_for(".attempt");
    assert!(before.starts_with("untrained"));
    assert!(page.wait_for("main > .flag").starts_with("small-cafe is no longer shipped"));
    page.click("#about option:last-child");
    page.wait_until("another question", || page.wait_for(".attempt") != before);

    page.click("#run [value=large]");
    page.wait_for("main:not(:has(#gain, .flag)) .curve");
}
