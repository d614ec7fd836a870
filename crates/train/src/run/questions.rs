//! A stage's questions: from the recipe's sets, or as an earlier stage left them in the run's folder.

use hopscotch_data::{Question, Storage, read_questions};

use super::mixing::{Thinning, interleave};
use super::{Training, folder};
use crate::Result;
use crate::error::{AtFile, require};
use crate::recipe::StageConfig;

/// What `types` calls a question that has none.
pub(super) const UNTYPED: &str = "untyped";

pub(crate) fn type_of(question: &Question) -> &str {
    question.kind.as_deref().unwrap_or(UNTYPED)
}

/// All of a stage's questions, its sets taking turns by their weights. From the back, each set
/// begins with the questions that a stage from the front is least likely to have reached.
pub(crate) fn draw(
    training: &Training,
    stage: &StageConfig,
    from_back: bool,
) -> Result<Vec<Question>> {
    let (setup, draw) = (training.setup, &stage.draw);
    let (mut types, mut sets) = (Thinning::default(), Vec::new());
    for (name, weight) in draw.sets.used() {
        let mut questions = match setup.recipe.maker(stage, name) {
            None if from_back => setup.data.set(name).iter().rev().cloned().collect(),
            None => setup.data.set(name).to_vec(),
            Some(maker) => match training.latest(|it| it.name == maker.name) {
                Some(round) => read(training.files, &file(&round.name))?,
                // A skipped stage hands on what its latest round would have been given.
                None if maker.timing.repeat => share(training, maker, training.round().number)?,
                None => share(training, maker, 0)?,
            },
        };
        questions.retain(|question| {
            let kind = type_of(question);
            types.copies(kind.to_owned(), draw.types.get(kind).copied().unwrap_or(1.0)) > 0
        });
        sets.push((questions, weight));
    }
    Ok(interleave(sets))
}

/// The questions of the present round.
pub(crate) fn of_round(training: &Training) -> Result<Vec<Question>> {
    share(training, training.stage(), training.round().number)
}

/// Whether `stage` takes its questions from earlier ones, and has none.
pub(crate) fn were_none_handed(training: &Training, stage: &StageConfig) -> Result<bool> {
    Ok(training.setup.recipe.is_handed_questions(stage) && draw(training, stage, false)?.is_empty())
}

/// Leaves `questions` for the stages that name the present one.
pub(crate) fn hand_on(training: &Training, questions: &[Question]) -> Result<()> {
    write(training.files, &file(training.name()), questions)
}

/// The `number`th run of `count` of them, going round and round.
pub(crate) fn turn_of(all: &[Question], number: usize, count: usize) -> Vec<Question> {
    let skipped = (number * count).checked_rem(all.len()).unwrap_or(0);
    all.iter().cycle().skip(skipped).take(count).cloned().collect()
}

/// The questions of a stage's round `number`: the next `questions`, from the back.
fn share(training: &Training, stage: &StageConfig, number: usize) -> Result<Vec<Question>> {
    let all = draw(training, stage, true)?;
    require(training.setup.recipe.is_handed_questions(stage) || !all.is_empty(), || {
        format!("`types` leaves {} no question", stage.name)
    })?;
    Ok(turn_of(&all, number, stage.draw.questions.unwrap_or(usize::MAX).min(all.len())))
}

fn file(round: &str) -> String {
    format!("questions/{round}.jsonl")
}

pub(super) fn write(files: &dyn Storage, name: &str, questions: &[Question]) -> Result<()> {
    folder::write_lines(files, name, questions.iter().map(Question::to_record))
}

pub(super) fn read(files: &dyn Storage, name: &str) -> Result<Vec<Question>> {
    match files.read(name).at(files, name)? {
        bytes if bytes.is_empty() => Ok(Vec::new()),
        bytes => Ok(read_questions(&files.describe(name), &bytes)?),
    }
}
