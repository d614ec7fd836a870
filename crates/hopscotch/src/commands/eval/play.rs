//! Playing the episodes that a run lacks. One that fails is recorded, and the rest go on,
//! unless the fault is plainly not in the questions.

use std::cell::RefCell;
use std::time::Instant;

use anyhow::{Result, bail};
use futures::{StreamExt, stream};
use hopscotch_agent::{Error, Retriever, metrics};
use hopscotch_eval::{Episode, Item, Outcome};

use super::folder::Ledger;
use crate::agent::Session;
use crate::progress::Progress;
use crate::terminal::{excerpt, note};

/// After so many faults in a row of the model or the index themselves, the run stops.
const MOST_FAULTS: usize = 8;

#[derive(Default)]
struct Faults(usize);

impl Faults {
    /// A resumed run retries its failures together, so those say nothing new.
    fn note(&mut self, error: Option<&Error>, failed_before: bool) -> Result<()> {
        let Some(fault @ (Error::Policy(_) | Error::Retriever(_))) = error else {
            self.0 = 0;
            return Ok(());
        };
        self.0 += usize::from(!failed_before);
        if self.0 >= MOST_FAULTS || crate::device::has_failed() {
            bail!("the run has stopped, and with --out the same command goes on with it: {fault}");
        }
        Ok(())
    }
}

pub async fn answer(agent: &Session, ledger: &mut Ledger, at_once: usize) -> Result<()> {
    let unplayed = ledger.run.unplayed();
    let clock = RefCell::new(SharedClock::new());
    let play = async |place: usize| {
        let (item, sample) = &unplayed[place];
        let (document, number) = (item.document.as_deref(), item.episode_number(*sample));
        let start = clock.borrow_mut().join(Instant::now());
        let (outcome, error) = match agent.ask(&item.question, document, number, |_| {}).await {
            Ok(report) => (Outcome::Trace(Box::new(report.trace)), None),
            Err(error) => (Outcome::Error(format!("{error:#}")), Some(error)),
        };
        let seconds = clock.borrow_mut().leave(Instant::now()) - start;
        (item, Episode::new(item, *sample, seconds, outcome), error)
    };
    let mut episodes = stream::iter(0..unplayed.len()).map(play).buffer_unordered(at_once);
    let (mut done, mut faults) = (0, Faults::default());
    while let Some((item, episode, error)) = episodes.next().await {
        let error = error.as_ref().and_then(anyhow::Error::downcast_ref);
        faults.note(error, ledger.run.has_failed(item, episode.sample))?;
        let line = describe(item, &episode.outcome);
        ledger.add_episode(episode)?;
        done += 1;
        note(format_args!("{done}/{} {line}", unplayed.len()));
    }
    Ok(())
}

pub async fn retrieve(retriever: &dyn Retriever, k: usize, ledger: &mut Ledger) -> Result<()> {
    let unplayed = ledger.run.unplayed();
    let (mut progress, mut faults) = (Progress::items("Searching"), Faults::default());
    for ((item, sample), done) in unplayed.iter().zip(1..) {
        let start = Instant::now();
        let found = retriever.retrieve(&item.question, k).await;
        faults.note(found.as_ref().err(), ledger.run.has_failed(item, *sample))?;
        let outcome = match found {
            Ok(passages) => Outcome::Passages(passages),
            Err(error) => Outcome::Error(error.to_string()),
        };
        ledger.add_episode(Episode::new(item, *sample, start.elapsed().as_secs_f64(), outcome))?;
        progress.set(done, unplayed.len() as u64);
    }
    Ok(())
}

fn describe(item: &Item, outcome: &Outcome) -> String {
    let question = excerpt(&item.question, 100);
    let answer = match outcome {
        Outcome::Trace(trace) => trace.answers().into_iter().next(),
        Outcome::Error(error) => return format!("{question} → failed: {error}"),
        _ => None,
    };
    let answer = answer.unwrap_or_default();
    let mark = match item.golden_answers.first() {
        None => String::new(),
        Some(_) if metrics::is_correct(&answer, &item.golden_answers) => " (right)".to_owned(),
        Some(gold) => format!(" (wanted {})", excerpt(gold, 60)),
    };
    format!("{question} → {}{mark}", excerpt(&answer, 60))
}

/// Splits each moment equally among the episodes under way, so that their times add up to the run's.
struct SharedClock {
    running: u32,
    changed: Instant,
    /// The share of an episode that had run all along.
    seconds: f64,
}

impl SharedClock {
    fn new() -> Self {
        Self { running: 0, changed: Instant::now(), seconds: 0.0 }
    }

    fn join(&mut self, now: Instant) -> f64 {
        self.change(now, self.running + 1)
    }

    fn leave(&mut self, now: Instant) -> f64 {
        self.change(now, self.running - 1)
    }

    fn change(&mut self, now: Instant, running: u32) -> f64 {
        self.seconds += (now - self.changed).as_secs_f64() / f64::from(self.running.max(1));
        (self.running, self.changed) = (running, now);
        self.seconds
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn episodes_that_overlap_split_the_time_that_they_share() {
        let (mut clock, zero) = (SharedClock::new(), Instant::now());
        let at = |seconds| zero + Duration::from_secs(seconds);
        let (first, second) = (clock.join(at(1)), clock.join(at(3)));
        let shares = [clock.leave(at(9)) - first, clock.leave(at(10)) - second];
        assert_eq!(shares.map(|seconds| (seconds * 1e3).round()), [5000.0, 4000.0]);
    }
}
