//! AceSearcher: plans, their solutions, the rewards that flow up, and the pairs that result.

use hopscotch_selfplay::acesearcher::{Group, PairKind, Plan, Solution, pairs};
use hopscotch_web::{annotated::Glossary, episode::Episode};
use leptos::prelude::*;

use super::{asked, leaf, reward};
use crate::{
    address::number,
    app::App,
    view::{cards::steps, widgets::*},
};

pub fn draw(app: App, group: &Group, glossary: &Glossary) -> AnyView {
    let (guess, is_hidden) = (app.settings.guess, app.is_guessing());
    let best = group.plans.iter().map(|plan| plan.reward).fold(0.0, f32::max);
    let outcome = number(guess).and_then(|number| {
        let is_best = group.plans.get(number.checked_sub(1)?)?.reward == best;
        let verdict = if is_best { "No plan did better." } else { "Another plan did better." };
        Some(p("#guessed", [text(format!("You chose plan {number}. {verdict}"))]))
    });
    let (state, toggle) = (State::Pressed(is_hidden), move || app.set_guessing(!is_hidden));
    let toggle = stateful_button("chip#guess", state, "Hide the rewards, and guess first", toggle);
    let plans = group.plans.iter().zip(1..).map(|(plan, number)| branch(app, plan, number));
    let centre = |place: usize| (place as f32 + 0.5) / group.plans.len() as f32;
    let forks =
        (0..group.plans.len()).map(|place| line([[0.5, 0.0], [centre(place), 1.0]])).collect();
    let asked = asked(&group.question, group.golden_answers.first().cloned().unwrap_or_default());
    let forks = plot("lines", None, vec![("", forks)], Vec::new());
    all([
        heading("Which plan wins?"),
        prose(
            "The model writes several plans, and carries out each several times. A solution earns 1 if its final answer is right. A plan earns the mean of its solutions, so no hop ever needs marking.",
        ),
        div("chips", [toggle, maybe(outcome)]),
        div("board", [asked, forks, div("row tree", plans)]),
        maybe((!is_hidden).then(|| preferences(group, glossary))),
    ])
}

fn branch(app: App, plan: &Plan, number: usize) -> AnyView {
    let first = plan
        .solutions
        .first()
        .map(|it| Episode::of(&it.trace.events, usize::MAX))
        .unwrap_or_default();
    let steps = steps(first.steps());
    let name = label(format!("Plan {number}"));
    if app.is_guessing() {
        let choose = button("small guess", format!("Plan {number} wins"), move || {
            app.settings.guess.set(number.to_string())
        });
        return div("card plan", [div("card-head", [name, nothing()]), steps, choose]);
    }
    let solution = |Solution { reward: earned, trace, .. }: &Solution| {
        let mut answers: Vec<_> = trace.steps().into_iter().map(|it| it.answer).collect();
        answers.extend(Some(trace.answer().to_owned()).filter(|last| answers.last() != Some(last)));
        let answers: Vec<_> = answers.iter().map(|it| or_nothing(it)).collect();
        leaf(*earned > 0.0, answers.join(" → "), reward(*earned))
    };
    let mean = span("mean", [text("mean "), reward(plan.reward)]);
    let leaves = ul("leaves", plan.solutions.iter().map(solution));
    div("card plan", [div("card-head", [name, mean]), steps, leaves])
}

fn preferences(group: &Group, glossary: &Glossary) -> AnyView {
    let spell = |class, ids: &[u32]| span(class, [text(super::update::written(glossary, ids))]);
    let row = |pair: hopscotch_selfplay::acesearcher::Pair| {
        let kind = match pair.kind {
            PairKind::Plan => "The plan",
            PairKind::SubAnswer => "A hop's answer",
            _ => "The final answer",
        };
        vec![text(kind), spell("chosen", &pair.chosen), spell("rejected", &pair.rejected)]
    };
    let rows: Vec<_> = pairs(group).into_iter().map(row).collect();
    maybe((!rows.is_empty()).then(|| {
        all([
            heading("The pairs that result"),
            prose("Where two replies to one prompt led to different rewards, they make a pair. Training raises the first against the second. Rows that look alike come from different solutions."),
            table("pairs", &["Reply", "Preferred", "Rejected"], rows),
            prose("These are the paper's pairs. Our own rounds kept fewer, and also imitated each question's likeliest right solution. They have shown no gain on new questions."),
        ])
    }))
}
