//! The questions that a run is scored on: its dev sets, or some frozen before it learns anything.

use std::collections::HashSet;

use hopscotch_agent::metrics::normalize;
use hopscotch_data::{Question, Storage};
use hopscotch_synth::QuestionGenerator;

use super::passages::Passages;
use super::watch::Watch;
use super::{Setup, questions, random};
use crate::Result;
use crate::error::require;

/// What the scores call the frozen questions.
const HELD_OUT: &str = "held-out";
pub(super) const FILE: &str = "dev/held-out.jsonl";
const USUAL_COUNT: usize = 100;
const TRIES_A_QUESTION: usize = 20;

/// Each with its set's name.
pub(super) fn questions(
    setup: &Setup,
    passages: &Passages,
    files: &dyn Storage,
    watch: &mut Watch,
) -> Result<Vec<(String, Question)>> {
    if !setup.recipe.holds_out() {
        return Ok(setup.data.dev.clone());
    }
    // They are kept, since a later release may build others.
    if !files.is_file(FILE) {
        questions::write(files, FILE, &build(setup, passages)?)?;
    }
    let frozen = questions::read(files, FILE)?;
    watch.note(format!(
        "{} of {} passages are kept out of training. Dev is {} questions built from them by rule.",
        passages.held_out.len(),
        passages.held_out.len() + passages.train.len(),
        frozen.len(),
    ));
    Ok(frozen.into_iter().map(|question| (HELD_OUT.into(), question)).collect())
}

fn build(setup: &Setup, passages: &Passages) -> Result<Vec<Question>> {
    let count = setup.recipe.dev.questions.unwrap_or(USUAL_COUNT);
    let generator = QuestionGenerator::new(passages.held_out.iter().copied().cloned().collect());
    let (mut random, mut seen) = (random(setup.recipe.seed, HELD_OUT), HashSet::new());
    let tries =
        count.saturating_mul(TRIES_A_QUESTION).min(TRIES_A_QUESTION * 5 * passages.held_out.len());
    let built = (0..tries).filter_map(|n| generator.question(1 + n as u32 % 2, random.u64(..)));
    let built: Vec<_> =
        built.filter(|it| seen.insert(normalize(&it.question))).take(count).collect();
    require(!built.is_empty(), || {
        "no question could be built from the documents kept back for dev: the rules need English \
         sentences with names, dates or numbers. Give questions with --set dev=FILE, or score \
         nothing with --set dev.held_out=0"
            .into()
    })?;
    Ok(built)
}
