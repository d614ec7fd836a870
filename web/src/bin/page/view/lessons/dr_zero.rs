//! Dr. Zero: a question from a passage, five tries at it, the difficulty curve, and the hop groups.

use hopscotch_agent::Event;
use hopscotch_selfplay::dr_zero::{FORMAT_WEIGHT, Proposal, difficulty};
use hopscotch_web::lesson::ATTEMPTS;
use leptos::prelude::*;

use super::{advantage, leaf, reward};
use crate::{
    address::number,
    app::App,
    view::{evidence::marked, widgets::*},
};

pub fn draw(app: App, groups: &[Vec<Proposal>]) -> AnyView {
    let proposals: Vec<_> = groups.iter().flatten().collect();
    let hardest = (0..proposals.len())
        .max_by(|&a, &b| proposals[a].difficulty.total_cmp(&proposals[b].difficulty));
    let named = number(app.settings.proposal)
        .and_then(|it| it.checked_sub(1))
        .filter(|&it| it < proposals.len());
    let Some(chosen) = named.or(hardest) else { return nothing() };
    let question = |place: usize| {
        let choose = move || app.settings.proposal.set((place + 1).to_string());
        chip(format!("Question {}", place + 1), place == chosen, choose)
    };
    let proposal = proposals[chosen];
    all([
        heading("The model sets its own questions"),
        prose(
            "A proposer writes a question from a passage, and a solver tries it five times. The proposer earns most when exactly one try succeeds: hard, but not impossible.",
        ),
        div("chips proposals", (0..proposals.len()).map(question)),
        div("row", [proposed(proposal), attempts(proposal), curve(proposal)]),
        heading("The hop groups"),
        prose(format!(
            "The reward is the difficulty, plus up to {} for keeping to the format. A question is compared only with others for which as many hops were asked, whether or not it has them, so one question a passage is enough. Its advantage is its distance from their mean, divided by their spread.",
            decimal(FORMAT_WEIGHT, 1)
        )),
        all(groups.iter().map(|group| hop_group(group))),
    ])
}

fn right(proposal: &Proposal) -> usize {
    proposal.attempts.iter().filter(|attempt| attempt.right).count()
}

fn question(proposal: &Proposal) -> &str {
    let question = &proposal.rollout.trace.question;
    if question.is_empty() { "It wrote no question." } else { question }
}

fn proposed(proposal: &Proposal) -> AnyView {
    let trace = &proposal.rollout.trace;
    let passage = |passage| div("passage", [marked(passage, &[trace.answer()]).0]);
    let source = trace.events.iter().flat_map(Event::passages).next().map(passage);
    let question = h3("", [text(question(proposal))]);
    let answer = p("sub-answer", [text(or_nothing(trace.answer()))]);
    div("card plan", [label("1. The proposer writes"), maybe(source), question, answer])
}

fn attempts(proposal: &Proposal) -> AnyView {
    let leaves = proposal.attempts.iter().map(|attempt| {
        let verdict = span("note", [text(if attempt.right { "same" } else { "differs" })]);
        leaf(attempt.right, or_nothing(attempt.trace.answer()), verdict)
    });
    let untried = proposal.attempts.is_empty().then(|| note("The question is missing or gives its answer away, so it is not tried, and earns nothing."));
    div("card final", [label("2. The solver tries"), ul("leaves", leaves), maybe(untried)])
}

fn curve(proposal: &Proposal) -> AnyView {
    let tries = proposal.attempts.len().max(ATTEMPTS);
    let point = |right: usize| [right as f32 / tries as f32, 1.0 - difficulty(right, tries)];
    let paths = vec![
        ("trace", line((0..=tries).map(point))),
        ("dot", dots((0..=tries).map(point))),
        ("dot landed", dots([point(right(proposal))])),
    ];
    let mut pins: Vec<_> =
        (0..=tries).map(|it| measured("tick under", [point(it)[0], 1.0], it.to_string())).collect();
    pins.extend([0.0, 1.0].map(|it| measured("tick left", [0.0, 1.0 - it], decimal(it, 0))));
    let words = format!("{} of {tries} tries agree, which earns ", right(proposal));
    let earned = decimal(proposal.difficulty, 2);
    let description = format!("Reward by the number of tries that agree. {words}{earned}");
    let chart = plot("chart reward", Some(description), paths, pins);
    let caption = p("", [text(words), reward(proposal.difficulty)]);
    div("card rewarded", [label("3. The difficulty curve"), chart, caption])
}

fn hop_group(group: &[Proposal]) -> AnyView {
    let row = |it: &Proposal| {
        let agreed = match it.attempts.len() {
            0 => "not tried".into(),
            tries => format!("{} of {tries}", right(it)),
        };
        vec![
            text(question(it)),
            text(agreed),
            text(decimal(it.rollout.reward - it.difficulty, 2)),
            reward(it.rollout.reward),
            advantage(&it.rollout),
        ]
    };
    let name = match group.first().map_or(1, |it| it.hops) {
        1 => "Asked for one hop".into(),
        hops => format!("Asked for {hops} hops"),
    };
    let headings = [&name, "Agree", "Format", "Reward", "Advantage"];
    table("hop-group", &headings, group.iter().map(row).collect())
}
