//! The end of each lesson: how likely the better and the worse rollout are, before and after training.

use hopscotch_checkpoints::Shipped;
use hopscotch_web::{
    annotated::Glossary,
    lesson::{Lesson, Likelihood, Update, chance_in_words, odds_in_words},
};

use crate::view::widgets::*;

const TIE: &str = "A tie: no rollout did better than one that it can be compared with. Learning \
    needs a difference, so this group would change nothing. That is why questions that are always \
    or never solved are wasted. Roll out another.";

/// The text of a reply, less the control token that ends it and the marks that its prompt opened.
pub fn written(glossary: &Glossary, ids: &[u32]) -> String {
    let mut tokens = glossary.spell(ids).unwrap_or_default();
    tokens.retain(|token| !token.starts_with("<|"));
    tokens.concat().replace("### ", "").replace("</think>", " ").trim().into()
}

pub fn draw(lesson: &Lesson) -> AnyView {
    let body = match &lesson.update {
        Some(update) => likelihoods(update, &lesson.glossary),
        None => p("#tie", [text(TIE)]),
    };
    div("#update", [heading("The update"), body])
}

fn likelihoods(Update { checkpoints, rollouts }: &Update, glossary: &Glossary) -> AnyView {
    let [before, after] = checkpoints.each_ref().map(|name| name.as_deref().unwrap_or("untrained"));
    let row = |class, words: &str, it: &Likelihood| {
        let turns: Vec<_> = it.replies.iter().map(|ids| written(glossary, ids)).collect();
        let what = all([label(words), span(class, [text(turns.join("\n"))])]);
        vec![what, text(chance_in_words(it.logprobs[0])), text(chance_in_words(it.logprobs[1]))]
    };
    let [better, worse] = rollouts;
    let lead = |at: usize| better.logprobs[at] - worse.logprobs[at];
    let odds = |at| odds_in_words(lead(at));
    let has_fallen = lead(1) < lead(0) && odds(0) != odds(1);
    let how = match Shipped::find(after) {
        None => format!("{after} learnt from rewards, on other questions."),
        Some(Shipped { summary, .. }) => format!(
            "But {after} was {summary}, and has learnt from no reward. So here both chances may rise, and the odds may move either way."
        ),
    };
    let rows = vec![
        row("chosen", "Better", better),
        row("rejected", "Worse", worse),
        vec![label("Odds, better to worse"), text(odds(0)), text(odds(1))],
    ];
    let about = format!(
        "An update from this group would raise the better rollout's odds against the worse. Below are their chances under two real checkpoints. {how}"
    );
    let headings = ["Rollout", &format!("Before: {before}"), &format!("After: {after}")];
    all([
        prose(about),
        table("chances", &headings, rows),
        maybe(has_fallen.then(|| {
            note("Here the odds fell. Training never saw this group, and what it learnt elsewhere does not help on every question.")
        })),
    ])
}
