//! The proposer's reward, and HRPO.

use hopscotch_agent::{Agent, Method, Trace, propose};
use hopscotch_selfplay::dr_zero::*;

use crate::scripted::*;
use crate::world::{World, corpus, pack};

fn asks(question: &str, answer: &str) -> String {
    format!("<think>a</think><question>{question}</question><answer>{answer}</answer>")
}

/// `right` of five attempts give the proposer's answer.
fn rewarded(trace: Trace, right: usize) -> Proposal {
    let attempt =
        |n| episode(Method::Search, &[&answer(if n < right { trace.answer() } else { "no one" })]);
    let attempts = (0..5).map(attempt).collect();
    Proposal::new(trace, attempts, FORMAT_WEIGHT)
}

#[test]
fn difficulty_follows_the_worked_examples() {
    assert_near((0..=5).map(|right| difficulty(right, 5)), &[0.0, 1.0, 0.75, 0.5, 0.25, 0.0]);
    assert_near([difficulty(2, 4)], &[0.6667]);
}

#[test]
fn the_reward_follows_the_worked_examples() {
    let (unfounded, long) = ("a lake", asks("What?", "Harbour is drama directed by Tomas Renn"));
    let all = [
        rewarded(proposal(3, &[SEARCH, SEARCH, &asks("Who?", "Tomas Renn")]), 1),
        rewarded(proposal(4, &["<search>Salt Harbour</search>", &long]), 3),
        rewarded(proposal(2, &[&asks("What?", unfounded)]), 5),
    ];
    assert_near(all.iter().map(|it| it.format), &[1.0, 0.625, 0.5]);
    assert_near(all.iter().map(|it| it.rollout.reward), &[1.5, 0.8125, 0.25]);
    assert_eq!(all.map(|it| it.hops), [3, 4, 2]);
}

#[test]
fn two_calls_in_one_turn_are_more_calls_than_turns_of_results() {
    let call =
        r#"<tool_call>{"name": "search", "arguments": {"query_list": ["Salt"]}}</tool_call>"#;
    let (pack, world) = (pack("dr-zero"), World::whole());
    let tool = |turns: &[&str]| {
        let (model, source) = (script(turns), corpus().next().unwrap());
        let trace = propose(&source, 3, Agent::new(&pack, &model, Some(&world)), |_| {});
        Format::of(&pollster::block_on(trace).unwrap()).unwrap().tool
    };
    let last = asks("Who?", "Renn");
    assert_near([tool(&[call, call, &last]), tool(&[&call.repeat(2), &last])], &[1.0, 0.0]);
}

#[test]
fn a_question_that_gives_its_answer_away_earns_nothing_and_is_not_tried() {
    let (pack, world) = (unaided(), World::whole());
    let policy = |_| script(&[&answer("Renn")]);
    for (turn, tries) in [
        (asks("Who?", "Renn"), 5),
        (asks("Is it the Renn?", "renn"), 0),
        (asks("Who?", "the"), 0),
        (asks("", "Renn"), 0),
        (answer("Renn"), 0),
    ] {
        let trace = proposal(1, &[&turn]);
        let attempts = attempt(&trace, Method::Search, &pack, Some(&world), &policy, 5);
        let attempts = pollster::block_on(attempts).unwrap();
        assert_eq!(attempts.len(), tries, "{turn}");
        assert_eq!(Proposal::new(trace, attempts, FORMAT_WEIGHT).rollout.reward > 0.0, tries > 0);
    }
}

#[test]
fn an_attempt_with_no_answer_is_graded_on_its_last_message() {
    let attempts = ["Renn", "Moray"].map(|text| episode(Method::Search, &[text]));
    let found = Proposal::new(proposal(1, &[&asks("Who?", "Renn")]), attempts.into(), 0.0);
    assert_eq!(found.rollout.reward, 1.0);
}

#[test]
fn hrpo_compares_questions_of_as_many_hops_in_any_order() {
    let with = |(hops, reward)| {
        let mut found = Proposal::new(proposal(hops, &[&asks("Who?", "Renn")]), Vec::new(), 0.0);
        found.rollout.reward = reward;
        found
    };
    let mut groups =
        by_hops([(2, 1.0), (1, 1.5), (3, 0.75), (1, 0.5), (2, 0.5), (1, 0.0)].map(with).into());
    groups.iter_mut().for_each(|group| compare(group));
    let found = groups.iter().flatten().map(|it| it.rollout.advantages[0]);
    let half = std::f32::consts::FRAC_1_SQRT_2;
    assert_near(found, &[1.0911, -0.2182, -0.8729, half, -half, 0.75]);
}

#[test]
fn the_first_best_formed_proposal_is_written_and_cut_to_fifty_words() {
    let long = "why ".repeat(60);
    let turns = [
        asks("Renn?", "Renn"),
        asks("Where?", "nowhere"),
        asks(&long, "Renn"),
        asks("Who?", "Renn"),
    ];
    let traces = turns.map(|turn| proposal(1, &[&turn]));
    assert_eq!(best_written(&traces).unwrap().question, ["why"; 50].join(" "));
    assert!(best_written(&traces[..1]).is_none());
}

#[test]
fn diversity_falls_as_questions_repeat() {
    let found = Diversity::of([
        ("Who made Jaws?", "A"),
        ("who made jaws", "B"),
        ("Who made Alien?", "B"),
        ("When?", "C"),
    ]);
    assert_near(
        [found.questions, found.bigrams, found.openings, found.answers],
        &[0.75, 0.5, 0.5, 0.75],
    );
}
