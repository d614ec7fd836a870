//! From the files named to the questions of a run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use hopscotch_agent::Input;
use hopscotch_data::Question;
use hopscotch_eval::Item;
use hopscotch_runtime::sample;

use super::{Args, Subject};
use crate::input::read_bytes;
use crate::report::note;

/// A file's questions, in any layout that `eval` takes, for [`Session::score`](crate::Session::score).
pub fn read_questions(path: impl AsRef<Path>) -> Result<Vec<Item>> {
    let (name, bytes) = (path.as_ref().display().to_string(), read_bytes(path.as_ref())?);
    let questions = hopscotch_data::read_questions(&name, &bytes)?;
    Ok(questions.into_iter().map(|question| Item::new(&name, question)).collect())
}

pub fn read(args: &Args) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    let mut seen = HashSet::new();
    for path in &args.files {
        let name = path.display().to_string();
        let mut questions = hopscotch_data::read_questions(&name, &read_bytes(path)?)?;
        ensure!(seen.insert(path.canonicalize().unwrap_or(path.clone())), "{name} is given twice");
        questions.truncate(args.limit.unwrap_or(usize::MAX));
        if args.subject().searches() && args.session.retrieval.index.is_none() {
            check_about_sample(&name, &questions)?;
        }
        let reads_documents =
            matches!(args.subject(), Subject::Method(it) if it.info().input == Input::Document);
        if !reads_documents && questions.iter().any(|one| one.document.is_some()) {
            note(format_args!(
                "{name} comes with texts or tables, which only --method program reads."
            ));
        }
        note_unanswerable(&name, &questions);
        let file = short_name(path, &args.files);
        items.extend(questions.into_iter().map(|question| Item::new(&file, question)));
    }
    if args.session.retrieval.wiki()?.is_some() {
        // They are another corpus's ids, so only titles can show what a wiki found.
        items.iter_mut().for_each(|item| item.supporting_ids.clear());
    }
    Ok(items)
}

/// An answer may have been left out by mistake.
fn note_unanswerable(name: &str, questions: &[Question]) {
    let mut without = questions.iter().filter(|question| question.golden_answers.is_empty());
    if let Some(Question { line, .. }) = without.next() {
        note(format_args!(
            "{name} has no answer to {} of {} questions, the first on line {line}. They count as \
             ones to decline.",
            without.count() + 1,
            questions.len()
        ));
    }
}

/// Searching the sample for other questions would give scores that look real and mean nothing.
pub fn check_about_sample(name: &str, questions: &[Question]) -> Result<()> {
    let known: HashSet<String> = sample::questions().into_iter().map(|one| one.question).collect();
    if questions.iter().all(|one| known.contains(&one.question)) {
        return Ok(());
    }
    let has_paragraphs = questions.iter().any(|one| !one.paragraphs.is_empty());
    let corpus = if has_paragraphs { name } else { "YOUR_FILES" };
    bail!(
        "{name} has questions that are not the sample's, so say what to search: --index INDEX \
         (from `hopscotch index {corpus} --out INDEX`), --index wikipedia or --index sample. \
         `eval --method closed-book` needs none"
    )
}

/// Without its folder where that is enough, so that a run resumes from anywhere.
fn short_name(path: &Path, all: &[PathBuf]) -> String {
    let namesakes = all.iter().filter(|other| other.file_name() == path.file_name()).count();
    path.file_name().filter(|_| namesakes == 1).unwrap_or(path.as_os_str()).display().to_string()
}
