//! Playing many questions on the engine, keeping each result as it comes.

use std::future::poll_fn;
use std::ops::Range;
use std::task::Poll;

use futures::{StreamExt, stream};
use hopscotch_agent::{self as agent, Method, Task, Trace};
use hopscotch_data::{Journal, Question};
use hopscotch_runtime::PolicyOptions;
use hopscotch_selfplay::grpo::{self, Group};
use pollster::block_on;
use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::watch::Watch;
use super::{Setup, Status, Training};
use crate::error::invalid;
use crate::{Error, Result};

/// Episodes that share the engine's steps, while as many again search or wait.
pub(super) const AT_ONCE: usize = 32;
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
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let line = Value::deserialize(from)?;
        match line["question"].as_str().zip(line["error"].as_str()) {
            Some((question, error)) => {
                Ok(Self::Failed { question: question.into(), error: error.into() })
            }
            None => T::deserialize(line).map(Self::Played).map_err(de::Error::custom),
        }
    }
}

/// Questions, or passages to write them on, that are each to be played.
pub(crate) struct Episodes<'a> {
    names: Vec<&'a str>,
    activity: &'static str,
    at_once: usize,
    has_other_model: bool,
    /// By default, the round's or its batch's.
    pub journal: Option<String>,
}

impl<'a> Episodes<'a> {
    /// Each of `names` takes `group_size` episodes.
    pub fn new(
        names: impl Iterator<Item = &'a str>,
        activity: &'static str,
        group_size: usize,
    ) -> Self {
        // Enough groups to keep the engine full while some of their episodes search.
        let at_once = (2 * AT_ONCE).div_ceil(group_size);
        Self { names: names.collect(), activity, at_once, has_other_model: false, journal: None }
    }

    pub fn on(questions: &'a [Question], activity: &'static str, group_size: usize) -> Self {
        Self::new(questions.iter().map(|it| &*it.question), activity, group_size)
    }

    /// Another model may be a server that will come back, so with one a failure stops the run
    /// rather than stand as the question's result, unless the prompt was refused.
    pub fn with_other_model(self, has_other_model: bool) -> Self {
        Self { has_other_model, ..self }
    }

    /// Plays the places that the journal lacks. `take` gets each one that has a result, old or new,
    /// in order, and returns the tokens that it took.
    pub fn play<T: Serialize + DeserializeOwned>(
        mut self,
        training: &mut Training,
        play: impl AsyncFn(usize) -> agent::Result<T>,
        mut take: impl FnMut(usize, T, &mut Status) -> usize,
    ) -> Result<()> {
        let file = self.journal.take().unwrap_or_else(|| training.journal());
        let (setup, watch, total) = (training.setup, &mut training.watch, self.names.len());
        let (mut places, mut done, mut failures) = (0.., 0, Vec::new());
        let mut take = |outcome, watch: &mut Watch| {
            let place = places.next().unwrap_or(total);
            match outcome {
                Outcome::Played(result) if place < total => {
                    return take(place, result, &mut watch.status);
                }
                Outcome::Played(_) => {}
                Outcome::Failed { error, .. } => failures.push(error),
            }
            0
        };
        let mut journal = Journal::open(training.files, &file, |outcome| {
            take(outcome, watch);
            done += 1;
        })?;
        watch.begin(self.activity, done, total);
        let keep = |outcome| {
            journal.push(&outcome)?;
            let tokens = take(outcome, watch);
            watch.advance(1, tokens);
            Ok(())
        };
        let played = match setup.ranks.world_size() {
            1 => self.play_each(setup, done..total, &play, keep),
            _ => self.play_in_waves(setup, done..total, &play, keep),
        };
        if let Err(cause) = played {
            // No step is under way, so whatever ends the run here, earlier batches can be kept.
            return match setup.stop.has_unsaved().then(|| training.save()) {
                Some(Err(unsaved)) if matches!(cause, Error::Stopped) => Err(unsaved),
                _ => Err(cause),
            };
        }

        let Some(first) = failures.first() else { return Ok(()) };
        if failures.len() == total {
            // The cause is not in the questions, so they are to be tried again.
            drop(journal);
            let _ = training.files.remove(&file);
            return Err(invalid(format!("no question could be played: {first}")));
        }
        watch.note(format!("{} questions could not be played. The first: {first}", failures.len()));
        Ok(())
    }

    /// The ranks take places in turn, and swap their results after each wave.
    fn play_in_waves<T: Serialize + DeserializeOwned>(
        &self,
        setup: &Setup,
        places: Range<usize>,
        play: &impl AsyncFn(usize) -> agent::Result<T>,
        mut keep: impl FnMut(Outcome<T>) -> Result<()>,
    ) -> Result<()> {
        let (ranks, count) = (&setup.ranks, setup.ranks.world_size());
        let unreadable = |error| invalid(format!("a rank's result cannot be read: {error}"));
        let length = WAVE * self.at_once * count;
        for start in places.clone().step_by(length) {
            let (wave, mut own) = (start..places.end.min(start + length), Vec::new());
            let turns = wave.clone().skip(ranks.rank()).step_by(count);
            self.play_each(setup, turns, play, |outcome| {
                own.push(outcome);
                Ok(())
            })?;
            // A rank's own come back through JSON too, so that all hold the same bits.
            let mut all = Vec::new();
            for bytes in ranks.all_gather(serde_json::to_vec(&own).map_err(unreadable)?) {
                all.push(serde_json::from_slice::<Vec<_>>(&bytes).map_err(unreadable)?.into_iter());
            }
            (0..wave.len()).filter_map(|turn| all[turn % count].next()).try_for_each(&mut keep)?;
        }
        Ok(())
    }

    fn play_each<T>(
        &self,
        setup: &Setup,
        places: impl Iterator<Item = usize>,
        play: &impl AsyncFn(usize) -> agent::Result<T>,
        mut keep: impl FnMut(Outcome<T>) -> Result<()>,
    ) -> Result<()> {
        // What may pass is not held against the question.
        let stops_run = |error: &agent::Error| match error {
            _ if setup.engine.has_failed() => true,
            agent::Error::Refused(_) => false,
            agent::Error::Retriever(_) => self.has_other_model || setup.recipe.searches_server(),
            _ => self.has_other_model,
        };
        let play = async |place: usize| (place, play(place).await);
        let mut results = stream::iter(places).map(play).buffered(self.at_once);
        let mut next = || {
            block_on(poll_fn(|context| match setup.stop.is_requested() {
                true => Poll::Ready(Err(Error::Stopped)),
                false => results.poll_next_unpin(context).map(Ok),
            }))
        };
        while let Some((place, result)) = next()? {
            keep(match result {
                Ok(result) => Outcome::Played(result),
                Err(error) if stops_run(&error) => return Err(error.into()),
                Err(error) => {
                    Outcome::Failed { question: self.names[place].into(), error: error.to_string() }
                }
            })?;
        }
        Ok(())
    }
}

/// Rolls out a group for each question, and hands on those that could be played with their places.
pub(crate) fn play_groups(
    training: &mut Training,
    questions: &[Question],
    method: Method,
    rollouts: usize,
    sampling: PolicyOptions,
    mut take: impl FnMut(usize, Group),
) -> Result<()> {
    let [own, critics] = training.agent_and_critic(method);
    let agent = training.session(own, sampling)?;
    let critic =
        if own == critics { agent.clone() } else { training.session(critics, sampling)? };
    let play = async |place: usize| {
        let policy = |number| agent.policy(episode(place, number));
        let critic = |number| critic.policy(episode(place, number));
        let (task, retriever) = (task(method, &questions[place]), agent.retriever.as_deref());
        let traces = grpo::roll_out(task, &agent.pack, retriever, &policy, Some(&critic), rollouts);
        Ok(Group::new(&questions[place], traces.await?))
    };
    let episodes = Episodes::on(questions, "rolling out", rollouts);
    episodes.play(training, play, |place, group: Group, _| {
        let count = group.rollouts.iter().map(|it| tokens(&it.trace)).sum();
        take(place, group);
        count
    })
}

/// What keys the draws of one subject's `number`th episode.
pub(crate) fn episode(place: usize, number: u64) -> u64 {
    ((place as u64) << 32) ^ number
}

pub(crate) fn task(method: Method, question: &Question) -> Task<'_> {
    Task::new(method, &question.question).offering(question.document.as_deref())
}

pub(crate) fn tokens(trace: &Trace) -> usize {
    trace.generations().map(|reply| reply.prompt_ids.len() + reply.ids.len()).sum()
}
