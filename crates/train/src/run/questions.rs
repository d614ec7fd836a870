//! A stage's questions: from the recipe's sets, or as an earlier stage left them in the run's folder.

use hopscotch_data::{Question, read_questions};

use super::Run;
use super::folder::Folder;
use super::mixing::{Thinning, interleave};
use crate::error::{AtPath, require};
use crate::recipe::{Round, Stage};
use crate::{Relay, Result};

/// What `types` calls a question that has none.
pub(super) const UNTYPED: &str = "untyped";

impl Run<'_> {
    /// All of a stage's questions, its sets taking turns by their weights. From the back, each set
    /// begins with the questions that a stage from the front is least likely to have reached.
    pub(super) fn draw(&self, stage: &Stage, from_back: bool) -> Result<Vec<Question>> {
        let (recipe, draw) = (&self.setup.recipe, &stage.draw);
        let (mut types, mut sets) = (Thinning::default(), Vec::new());
        for (name, weight) in draw.sets.used() {
            let mut questions = match recipe.maker(stage, name) {
                None if from_back => self.setup.data.set(name).iter().rev().cloned().collect(),
                None => self.setup.data.set(name).to_vec(),
                Some(maker) => match self.latest(|it| it.name == maker.name) {
                    Some(round) => read(&self.folder, &file(&round.name))?,
                    None => self.share(maker, self.latest_number(maker))?,
                },
            };
            questions.retain(|question| {
                let kind = question.kind.as_deref().unwrap_or(UNTYPED);
                types.copies(kind.to_owned(), draw.types.get(kind).copied().unwrap_or(1.0)) > 0
            });
            sets.push((questions, weight));
        }
        Ok(interleave(sets))
    }

    /// The questions of a stage's round `number`: the next `questions`, from the back.
    pub(super) fn share(&self, stage: &Stage, number: usize) -> Result<Vec<Question>> {
        let all = self.draw(stage, true)?;
        require(self.setup.recipe.is_handed_questions(stage) || !all.is_empty(), || {
            format!("`types` leaves {} no question", stage.name)
        })?;
        let count = stage.draw.questions.unwrap_or(usize::MAX).min(all.len());
        Ok(turn_of(&all, number, count))
    }

    /// The latest finished round whose stage `is_wanted`.
    pub(super) fn latest(&self, is_wanted: impl Fn(&Stage) -> bool) -> Option<&Round<'_>> {
        self.rounds[..self.cursor.round].iter().rfind(|round| is_wanted(round.stage))
    }

    /// The number that a skipped stage's latest round would have had.
    fn latest_number(&self, skipped: &Stage) -> usize {
        if skipped.timing.repeat { self.rounds[self.cursor.round].number } else { 0 }
    }

    /// Leaves `questions` for the stages that name this round's.
    pub(super) fn hand_on(&self, questions: &[Question]) -> Result<()> {
        write(&self.folder, &file(&self.watch.status.stage), questions)
    }
}

/// The `number`th run of `count` of them, going round and round.
pub(super) fn turn_of(all: &[Question], number: usize, count: usize) -> Vec<Question> {
    let skipped = (number * count).checked_rem(all.len()).unwrap_or(0);
    all.iter().cycle().skip(skipped).take(count).cloned().collect()
}

fn file(round: &str) -> String {
    format!("questions/{round}.jsonl")
}

pub(super) fn write(folder: &Folder, name: &str, questions: &[Question]) -> Result<()> {
    folder.write_lines(name, questions.iter().map(Question::to_record))
}

pub(super) fn read(folder: &Folder, name: &str) -> Result<Vec<Question>> {
    let path = folder.join(name);
    match folder.ranks.read(&path).at(&path)? {
        bytes if bytes.is_empty() => Ok(Vec::new()),
        bytes => Ok(read_questions(&path.display().to_string(), &bytes)?),
    }
}
