//! Mending plans, and letting the last hop stand.

use hopscotch_agent::CallKind;

use crate::script::*;

/// A plan for [`QUESTION`] that is a sound chain.
const CHAIN: &str = " Who directed Jaws?\n### Q2: Where was #1 born?";

#[test]
fn repeats_are_dropped_and_references_follow() {
    let plan = " Who made Jaws?\n### Q2: who made Jaws\n### Q3: Where was #2 born?\n### Q4: Where was #1 born?";
    assert_eq!(
        play(QUESTION, &[plan, " A", " B"]).queries(),
        ["Who made Jaws?", "Where was A born?"]
    );
}

#[test]
fn a_plan_that_runs_on_is_cut() {
    let endless: String =
        (1..9).map(|step| format!("\n### Q{step}: What follows #{}?", step - 1)).collect();
    assert_eq!(play(QUESTION, &[&endless]).queries().len(), 4);
    assert_eq!(
        play(QUESTION, &[" Who made Jaws?\n### Q2: Where w…"]).queries(),
        ["Who made Jaws?"]
    );
}

#[test]
fn a_chains_last_hop_is_not_overridden() {
    let played = play(QUESTION, &[CHAIN, " A", " B", " wrong"]);
    assert_eq!((played.trace.answer(), played.calls.len(), played.malformed()), ("B", 3, vec![]));
}

#[test]
fn comparisons_yes_or_no_and_short_plans_get_a_final_call() {
    let both = " When did Jaws come out?\n### Q2: When did Alien come out?";
    let played = play(
        "Which came out first, Jaws or Alien?",
        &[both, " 1975", " 1979", "<answer>Jaws</answer>"],
    );
    assert_eq!((played.trace.answer(), played.malformed()), ("Jaws", vec![]));

    let asked = "Was the director of Jaws born in Ohio?";
    assert_eq!(play(asked, &[CHAIN, " A", " Ohio", " yes"]).trace.answer(), "yes");
    assert_eq!(play(QUESTION, &[" Who directed Jaws?", " A", " Ohio"]).trace.answer(), "Ohio");
}

#[test]
fn an_empty_final_reply_falls_back_on_the_last_hop() {
    let played = play(QUESTION, &[" Who directed Jaws?", " A", ""]);
    assert_eq!((played.trace.answer(), played.malformed()), ("A", vec![CallKind::Answer]));
}
