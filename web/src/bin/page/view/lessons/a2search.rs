//! A2Search: the same rollouts under exact match and under AnsF1.

use hopscotch_agent::metrics::{Hits, exact_match};
use hopscotch_selfplay::{
    a2search::{self, is_valid, reward_for},
    grpo::{Group, Rollout},
};
use hopscotch_web::lesson::ALPHA;
use leptos::prelude::*;

use super::{advantage, asked, reward};
use crate::{app::App, view::widgets::*};

/// The slider's steps from 0 to 1.
const STEPS: usize = 20;

pub fn draw(app: App, group: &Group) -> AnyView {
    let (setting, alpha) = (app.settings.alpha, app.alpha().unwrap_or(ALPHA));
    let mut group = group.clone();
    a2search::score(&mut group, alpha);
    let references = &group.answer_groups;
    let accepted: Vec<&str> =
        references.iter().filter_map(|aliases| Some(aliases.first()?.as_str())).collect();
    let labelled = references.first().cloned().unwrap_or_default();

    let row = |rollout: &Rollout| {
        let answers = rollout.trace.answers();
        let fault = if is_valid(&rollout.trace) { "" } else { " (out of form)" };
        vec![
            text(or_nothing(&answers.join("; ")).to_owned() + fault),
            text(u8::from(exact_match(rollout.trace.answer(), &labelled)).to_string()),
            text(decimal(Hits::new(&answers, references).ans_f1() as f32, 2)),
            reward(rollout.reward),
            advantage(rollout),
        ]
    };
    let imagined = |words: &str, answers: &[&str]| {
        let hits = Hits::new(answers, references);
        vec![text(words), text(decimal(hits.ans_f1() as f32, 2)), reward(reward_for(&hits, alpha))]
    };
    let padded = [&accepted[..], &["a guess", "another guess"]].concat();
    let others = vec![
        imagined("Every accepted answer", &accepted),
        imagined("One of them", &accepted[..accepted.len().min(1)]),
        imagined("All of them, and two wrong guesses", &padded),
        imagined("A wrong guess", &["a guess"]),
    ];
    let slide = move |step: usize| setting.set(decimal(step as f32 / STEPS as f32, 2));
    let position = [(alpha * STEPS as f32).round() as usize, STEPS];
    let reading = decimal(alpha, 2);
    all([
        heading("When there is more than one right answer"),
        prose(format!(
            "A data set usually has one label, here “{}”, and exact match punishes any other right answer. AnsF1 scores a list against them all. The reward is 1 − α × (1 − AnsF1), so the larger α, the more a short or padded list costs. A list with no hit earns 0.1. A rollout is out of form, and earns 0, if it does not search and then give a list.",
            accepted.first().unwrap_or(&"")
        )),
        asked(&group.question, accepted.join("; ")),
        slider("alpha", &format!("Alpha: {reading}"), position, reading, Box::new(slide)),
        table(
            "lists",
            &["The rollout's answers", "Exact match", "AnsF1", "Reward", "Advantage"],
            group.rollouts.iter().map(row).collect(),
        ),
        table("imagined", &["What other lists would earn", "AnsF1", "Reward"], others),
    ])
}
