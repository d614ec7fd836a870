//! The default pack's answers to the ways in which small models fail.

use hopscotch_agent::CallKind;

use crate::script::*;

/// A plan for [`QUESTION`] that is a sound chain.
const CHAIN: &str = " Who directed Jaws?\n### Q2: Where was #1 born?";

fn second_query(step: &str) -> String {
    let played =
        play(QUESTION, &[&format!(" Who directed Jaws?\n### Q2: {step}"), " Coppola", " Detroit"]);
    assert_eq!((played.malformed(), played.trace.answer()), (vec![CallKind::Plan], "Detroit"));
    played.queries().remove(1)
}

#[test]
fn a_bridge_named_from_memory_gives_way_to_the_corpus() {
    assert_eq!(second_query("Where was Steven Spielberg born?"), "Where was Coppola born?");
    assert_eq!(second_query("What is Gus van Sant's birthplace?"), "What is Coppola's birthplace?");
}

#[test]
fn a_step_that_forgets_its_reference_is_given_one() {
    assert_eq!(second_query("Where was he born?"), "Where was Coppola born?");
    assert_eq!(second_query("What is his birthplace?"), "What is Coppola's birthplace?");
    assert_eq!(second_query("Where was #2 born?"), "Where was Coppola born?");
    assert_eq!(
        second_query("Where was the director born?"),
        "Where was the director born? (Coppola)"
    );
}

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
    let surplus = " Who directed Jaws?\n### Q2: Where was #1 born?\n### Q3: How big is #2?";
    assert_eq!(play(QUESTION, &[surplus, " A", " B", " C"]).trace.answer(), "B");

    let endless: String =
        (1..9).map(|step| format!("\n### Q{step}: What follows #{}?", step - 1)).collect();
    assert_eq!(play(QUESTION, &[&endless]).queries().len(), 4);
    assert_eq!(
        play(QUESTION, &[" Who made Jaws?\n### Q2: Where w…"]).queries(),
        ["Who made Jaws?"]
    );
}

#[test]
fn a_word_asked_twice_takes_two_steps() {
    let plan = " Who is the father of Otto?\n### Q2: Who is the father of #1?";
    assert_eq!(
        play("Who is the father of the father of Otto?", &[plan, " A", " B"]).trace.answer(),
        "B"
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

#[test]
fn a_role_that_the_last_step_found_is_replaced_with_the_guessed_name() {
    let plan = " Who is the director of Jaws?\n### Q2: Where was the director of Vertigo born?";
    assert_eq!(play(QUESTION, &[plan, " Spielberg"]).queries()[1], "Where was Spielberg born?");
}
