//! The questions that a run is scored on: its dev sets, or some frozen before it learns anything.

use std::collections::HashSet;

use hopscotch_agent::metrics::normalize;
use hopscotch_data::Question;
use hopscotch_synth::QuestionGenerator;

use super::corpus::Corpus;
use super::folder::Folder;
use super::watch::Watch;
use super::{Run, Setup, questions, random};
use crate::error::require;
use crate::{Relay, Result};

/// What the scores call the frozen questions.
const HELD_OUT: &str = "held-out";
pub(super) const FILE: &str = "dev/held-out.jsonl";
const USUAL_COUNT: usize = 100;
const TRIES_A_QUESTION: usize = 20;

/// Each with its set's name.
pub(super) fn questions(
    setup: &Setup,
    corpus: &Corpus,
    folder: &Folder,
    watch: &mut Watch,
) -> Result<Vec<(String, Question)>> {
    if !setup.recipe.holds_out() {
        return Ok(setup.data.dev.clone());
    }
    // They are kept, since a later release may build others.
    if !folder.ranks.has(&folder.join(FILE)) {
        questions::write(folder, FILE, &build(setup, corpus)?)?;
    }
    let frozen = questions::read(folder, FILE)?;
    watch.note(format!(
        "{} of {} passages are kept out of training. Dev is {} questions built from them by rule.",
        corpus.held_out.len(),
        corpus.held_out.len() + corpus.open.len(),
        frozen.len(),
    ));
    Ok(frozen.into_iter().map(|question| (HELD_OUT.into(), question)).collect())
}

impl Run<'_> {
    /// What no question that is trained on may be, once normalised.
    pub(super) fn dev_wordings(&self) -> HashSet<String> {
        self.dev.iter().map(|(_, it)| normalize(&it.question)).collect()
    }
}

fn build(setup: &Setup, corpus: &Corpus) -> Result<Vec<Question>> {
    let count = setup.recipe.dev.questions.unwrap_or(USUAL_COUNT);
    let quiz = QuestionGenerator::new(corpus.held_out.iter().copied().cloned().collect());
    let (mut random, mut seen) = (random(setup.recipe.seed, HELD_OUT), HashSet::new());
    let tries =
        count.saturating_mul(TRIES_A_QUESTION).min(TRIES_A_QUESTION * 5 * corpus.held_out.len());
    let built = (0..tries).filter_map(|n| quiz.question(1 + n as u32 % 2, random.u64(..)));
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
