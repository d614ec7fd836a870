//! Playing many questions on the engine, keeping each result as it comes.

use std::ops::Range;
use std::path::PathBuf;

use futures::{StreamExt, stream};
use hopscotch_agent::{Method, Passage, Task, Trace};
use hopscotch_data::Question;
use hopscotch_selfplay::cafe::Pair;
use pollster::block_on;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::journal::Journal;
use super::policy::{EPISODES_AT_ONCE, Sampling, Weights};
use super::watch::Watch;
use super::{Run, Setup, random};
use crate::{Error, Relay, Result};

/// How often a rank fills its engine between swaps. More idle the ranks less, and a kill loses more.
const WAVE: usize = 4;

/// What came of one question. One that cannot be played, such as one too long, stops nothing.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Outcome<T> {
    Played(T),
    Failed { question: String, error: String },
}

/// By hand, since an untagged enum would hide why a result cannot be read, such as its version.
impl<'de, T: DeserializeOwned> Deserialize<'de> for Outcome<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let line = Value::deserialize(from)?;
        match line["question"].as_str().zip(line["error"].as_str()) {
            Some((question, error)) => {
                Ok(Self::Failed { question: question.into(), error: error.into() })
            }
            None => T::deserialize(line).map(Self::Played).map_err(de::Error::custom),
        }
    }
}

/// What is played: a question, a passage to write one on, or a pair to judge.
pub(super) trait Subject {
    fn name(&self) -> &str;
}

impl Subject for Question {
    fn name(&self) -> &str {
        &self.question
    }
}

impl Subject for (Passage, u32) {
    fn name(&self) -> &str {
        &self.0.id
    }
}

impl Subject for Pair<'_> {
    fn name(&self) -> &str {
        &self.success.question
    }
}

pub(super) struct Episodes<'a> {
    setup: &'a Setup,
    questions: Vec<&'a str>,
    journal: PathBuf,
    activity: &'static str,
    pub at_once: usize,
    /// Whether another model takes part. It may be a server that will come back, so a failure
    /// stops the run rather than stand as the question's result, unless the prompt was refused.
    pub is_advised: bool,
}

impl<'a> Episodes<'a> {
    pub fn new<S: Subject + 'a>(
        setup: &'a Setup,
        subjects: impl IntoIterator<Item = &'a S>,
        journal: PathBuf,
        activity: &'static str,
    ) -> Self {
        Self {
            setup,
            questions: subjects.into_iter().map(S::name).collect(),
            journal,
            activity,
            at_once: EPISODES_AT_ONCE,
            is_advised: false,
        }
    }

    /// Plays the questions that the journal lacks. `take` gets every question's result in order,
    /// old or new, and returns the tokens that it took.
    pub fn play<T: Serialize + DeserializeOwned>(
        mut self,
        watch: &mut Watch,
        play: impl AsyncFn(usize) -> hopscotch_agent::Result<T>,
        mut take: impl FnMut(Option<T>, &mut Watch) -> usize,
    ) -> Result<()> {
        let (ranks, total) = (&self.setup.ranks, self.questions.len());
        let (mut done, mut failures) = (0, Vec::new());
        let mut take = |outcome, watch: &mut Watch| match outcome {
            Outcome::Played(result) => take(Some(result), watch),
            Outcome::Failed { error, .. } => {
                failures.push(error);
                take(None, watch)
            }
        };
        let mut journal = Journal::open(ranks, self.journal.clone(), |outcome| {
            take(outcome, watch);
            done += 1;
        })?;
        watch.begin(self.activity, done, total);
        let keep = |outcome| {
            journal.add(&outcome)?;
            let tokens = take(outcome, watch);
            watch.advance(1, tokens);
            Ok(())
        };
        match ranks.world_size() {
            1 => self.play_each(done..total, &play, keep)?,
            _ => self.play_in_waves(done..total, &play, keep)?,
        }

        let Some(first) = failures.first() else { return Ok(()) };
        if failures.len() == total {
            // The cause is not in the questions, so they are to be tried again.
            journal.discard();
            return Err(Error::Invalid(format!("no question could be played: {first}")));
        }
        watch.note(format!("{} questions could not be played. The first: {first}", failures.len()));
        Ok(())
    }

    /// The ranks take places in turn, and swap their results after each wave.
    fn play_in_waves<T: Serialize + DeserializeOwned>(
        &mut self,
        places: Range<usize>,
        play: &impl AsyncFn(usize) -> hopscotch_agent::Result<T>,
        mut keep: impl FnMut(Outcome<T>) -> Result<()>,
    ) -> Result<()> {
        let ranks = &self.setup.ranks;
        let length = WAVE * self.at_once * ranks.world_size();
        for start in places.clone().step_by(length) {
            let (wave, mut own) = (start..places.end.min(start + length), Vec::new());
            let turns = wave.clone().skip(ranks.rank()).step_by(ranks.world_size());
            self.play_each(turns, play, |outcome| {
                own.push(outcome);
                Ok(())
            })?;
            let mut all: Vec<_> =
                ranks.gather_json(&own)?.into_iter().map(Vec::into_iter).collect();
            let mut in_order =
                (0..wave.len()).filter_map(|turn| all[turn % ranks.world_size()].next());
            in_order.try_for_each(&mut keep)?;
        }
        Ok(())
    }

    fn play_each<T>(
        &mut self,
        places: impl Iterator<Item = usize>,
        play: &impl AsyncFn(usize) -> hopscotch_agent::Result<T>,
        mut keep: impl FnMut(Outcome<T>) -> Result<()>,
    ) -> Result<()> {
        let Self { setup, is_advised, .. } = *self;
        // What may pass is not held against the question.
        let stops_run = |error: &hopscotch_agent::Error| match error {
            _ if setup.engine.has_failed() => true,
            hopscotch_agent::Error::Refused(_) => false,
            hopscotch_agent::Error::Retriever(_) => is_advised || setup.recipe.searches_server(),
            _ => is_advised,
        };
        let play = async |place: usize| (place, play(place).await);
        let mut results = stream::iter(places).map(play).buffered(self.at_once);
        let keep_all = async {
            while let Some((place, result)) = results.next().await {
                keep(match result {
                    Ok(result) => Outcome::Played(result),
                    Err(error) if stops_run(&error) => return Err(Error::from(error)),
                    Err(error) => {
                        let question = self.questions[place].to_owned();
                        Outcome::Failed { question, error: error.to_string() }
                    }
                })?;
            }
            Ok(())
        };
        block_on(keep_all)
    }
}

impl Run<'_> {
    /// Sampling whose draws are this round's and this purpose's own.
    pub(super) fn sampling(&self, purpose: &str, temperature: f64, top_p: f64) -> Sampling {
        let seed =
            random(self.setup.recipe.seed, &format!("{}, {purpose}", self.watch.status.stage))
                .u64(..);
        Sampling {
            weights: Weights::Trained,
            temperature: temperature as f32,
            top_p: top_p as f32,
            seed,
        }
    }

    /// Where a round that plays only once keeps its episodes.
    pub(super) fn round_journal(&self) -> PathBuf {
        self.folder.join(&format!("groups/{}.jsonl", self.watch.status.stage))
    }
}

/// Enough groups of this size to keep the engine full while some of their episodes search.
pub(super) fn groups_at_once(size: usize) -> usize {
    (2 * EPISODES_AT_ONCE).div_ceil(size)
}

/// What keys the draws of one subject's `number`th episode.
pub(super) fn episode(place: usize, number: u64) -> u64 {
    ((place as u64) << 32) ^ number
}

pub(super) fn task(method: Method, question: &Question) -> Task<'_> {
    let mut task = Task::new(method, &question.question);
    task.document = question.document.as_deref();
    task
}

pub(super) fn tokens(trace: &Trace) -> usize {
    trace.generations().map(|reply| reply.prompt_ids.len() + reply.ids.len()).sum()
}
