//! What a finished run says of itself: before and after, on what, and with which labels.

use std::fmt::Write;

use hopscotch_eval::escape_markdown;
use hopscotch_formats::{Evaluation, Scores};

use super::evaluate::DevSet;
use super::{Setup, Training, dev, folder};
use crate::Result;
use crate::recipe::{START, without_folders};
use crate::stages::StageKind;

/// The report's file in a run's folder.
pub const REPORT: &str = "report.md";
/// Questions shown of those that were gained, and of those lost.
const SHOWN: usize = 5;

impl Setup {
    /// A sentence on what the run is scored on.
    pub fn describe_dev(&self) -> String {
        let sets: Vec<_> = self.recipe.dev.sets.iter().map(|name| without_folders(name)).collect();
        let is_carried_on = self.adapter.is_some() || self.proposer.is_some();
        let caveat =
            if is_carried_on { " The adapter that it began with may have read them." } else { "" };
        match sets.join(", ") {
            _ if self.recipe.holds_out() => format!(
                "Scored on questions built by rule, before any training, from documents that were \
                 kept out of it ({}).{caveat} They are in the style of a label-free warm-up's; to score \
                 on questions as people ask them, --set dev=FILE.",
                dev::FILE
            ),
            sets if sets.is_empty() => "Nothing was scored; --set dev=FILE gives questions.".into(),
            sets => format!("Scored on the questions of {sets}, none of which was trained on."),
        }
    }

    /// A sentence on the labelled data that it learns from.
    pub fn describe_labels(&self) -> String {
        let mined = self.recipe.has(|kind| matches!(kind, StageKind::Mine(_)));
        let mined = if mined { " Any answers that mining adds are model-labelled." } else { "" };
        match self.labelled().join(", ") {
            names if names.is_empty() => format!("Labelled data trained on: none.{mined}"),
            names => format!("Labelled data trained on: {names}.{mined}"),
        }
    }
}

pub(super) fn write(training: &mut Training) -> Result<()> {
    let (setup, scores) = (training.setup, &training.cursor.scores);
    let mut text = format!(
        "# Before and after\n\n{}, answering by `{}`.\n\n{}\n\n{}\n",
        quoted(&without_folders(&setup.recipe.model)),
        setup.data.method(),
        escape_markdown(&setup.describe_dev()),
        escape_markdown(&setup.describe_labels())
    );
    if !training.cursor.idle_rounds.is_empty() {
        let idle = format!(
            "These rounds found nothing to learn from, and changed no weight: {}.",
            training.cursor.idle_rounds.join(", ")
        );
        let _ = writeln!(text, "\n{idle}");
        training.watch.note(idle);
    }
    if let Some(last) = scores.last() {
        text += "\n| After | Step | Questions | EM | F1 | Accuracy |\n|---|---|---|---|---|---|\n";
        for Evaluation { stage, step, scores: it, .. } in scores {
            let Scores { n, em, f1, accuracy } = it;
            let _ =
                writeln!(text, "| {stage} | {step} | {n} | {em:.3} | {f1:.3} | {accuracy:.3} |");
        }
        let since = last.difference.as_ref().map(|it| it.since.as_str());
        let earlier = scores.iter().rfind(|it| it.step < last.step && Some(&*it.stage) == since);
        let start = scores.first().filter(|it| it.stage == START && since != Some(START));
        for before in start.into_iter().chain(earlier).filter(|it| it.step < last.step) {
            text += &comparison(training, before, last).unwrap_or_default();
        }
    }
    folder::write_bytes(training.files, REPORT, text.as_bytes())
}

fn comparison(training: &Training, before: &Evaluation, after: &Evaluation) -> Option<String> {
    let dev = DevSet::of(training);
    let (then, now) = (dev.scores_at(training, before.step)?, dev.scores_at(training, after.step)?);
    let change = dev.difference(&before.stage, &then, &now)?;
    let verdict = match (change.low > 0.0, change.high < 0.0) {
        (true, _) => "It improved.",
        (_, true) => "It got worse.",
        _ => "The interval includes zero, so this run does not show a change.",
    };
    let mut text = format!(
        "\n## From {} to {}\n\nAccuracy changed by {:+.3} (paired 95% interval {:+.3} to {:+.3}). {verdict}\n",
        before.stage, after.stage, change.mean, change.low, change.high
    );
    let pairs = || then.iter().zip(&now).filter(|(a, b)| a.error.is_none() && b.error.is_none());
    for (title, was_right) in [("Gained", false), ("Lost", true)] {
        let changed =
            || pairs().filter(|(a, b)| a.is_right() == was_right && b.is_right() != was_right);
        let _ = writeln!(text, "\n{title}: {}", changed().count());
        for (then, now) in changed().take(SHOWN) {
            let question = quoted(&now.item.question);
            let [then, now] =
                [then, now].map(|it| quoted(it.answers.first().map_or("", String::as_str)));
            let _ = writeln!(text, "- {question}: {then}, and now {now}");
        }
    }
    Some(text)
}

/// As code, so that a question's own marks are never Markdown or HTML.
fn quoted(text: &str) -> String {
    match text.replace('`', "'").split_whitespace().collect::<Vec<_>>().join(" ") {
        text if text.is_empty() => "no answer".into(),
        text => format!("`{text}`"),
    }
}
