//! Playing many questions on the engine, keeping each result as it comes.

use std::path::PathBuf;

use futures::{StreamExt, stream};
use hopscotch_agent::{Task, Trace};
use hopscotch_data::Question;
use hopscotch_engine::Device;
use hopscotch_runtime::Scheduler;
use hopscotch_selfplay::method_for;
use pollster::block_on;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::watch::Watch;
use crate::{Error, Result};

/// What came of one question. One that cannot be played, such as one too long, stops nothing.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Outcome<T> {
    Played(T),
    Failed { question: String, error: String },
}

pub(super) struct Episodes<'a> {
    pub scheduler: &'a mut Scheduler,
    pub device: &'a Device,
    pub questions: &'a [&'a Question],
    pub at_once: usize,
    pub journal: PathBuf,
    pub activity: &'static str,
}

impl Episodes<'_> {
    /// Plays the questions that the journal lacks. `take` gets every question's result in order,
    /// old or new, and returns the tokens that it took.
    pub fn play<T: Serialize + DeserializeOwned>(
        self,
        watch: &mut Watch,
        play: impl AsyncFn(usize) -> hopscotch_agent::Result<T>,
        mut take: impl FnMut(Option<T>, &mut Watch) -> usize,
    ) -> Result<()> {
        let Self { scheduler, device, questions, .. } = self;
        let (mut done, mut failures) = (0, Vec::new());
        let mut take = |outcome, watch: &mut Watch| match outcome {
            Outcome::Played(result) => take(Some(result), watch),
            Outcome::Failed { error, .. } => {
                failures.push(error);
                take(None, watch)
            }
        };
        let mut journal = Journal::open(self.journal.clone(), |outcome| {
            take(outcome, watch);
            done += 1;
        })?;
        watch.begin(self.activity, done, questions.len());
        let play = async |place: usize| (place, play(place).await);
        let mut results = stream::iter(done..questions.len()).map(play).buffered(self.at_once);
        let keep_all = async {
            while let Some((place, result)) = results.next().await {
                let outcome = match result {
                    Ok(result) => Outcome::Played(result),
                    Err(error) if device.has_failed() => return Err(Error::from(error)),
                    Err(error) => {
                        let question = questions[place].question.clone();
                        Outcome::Failed { question, error: error.to_string() }
                    }
                };
                journal.add(&outcome)?;
                let tokens = take(outcome, watch);
                watch.advance(1, tokens);
            }
            Ok(())
        };
        block_on(scheduler.run(keep_all, async || {}))?;

        let Some(first) = failures.first() else { return Ok(()) };
        if failures.len() == questions.len() {
            // The cause is not in the questions, so they are to be tried again.
            let _ = std::fs::remove_file(&self.journal);
            return Err(Error::Invalid(format!("no question could be played: {first}")));
        }
        watch.note(format!("{} questions could not be played. The first: {first}", failures.len()));
        Ok(())
    }
}

pub(super) fn task(question: &Question) -> Task<'_> {
    let mut task = Task::new(method_for(question), &question.question);
    task.document = question.document.as_deref();
    task
}

pub(super) fn tokens(trace: &Trace) -> usize {
    trace.generations().map(|reply| reply.prompt_ids.len() + reply.ids.len()).sum()
}
