//! Playing the episodes that a run lacks. One that fails is recorded, and the rest go on.

use std::cell::RefCell;
use std::time::Instant;

use anyhow::Result;
use futures::{StreamExt, stream};
use hopscotch_agent::{Retriever, metrics};
use hopscotch_eval::{Episode, Item, Outcome};

use super::folder::Ledger;
use crate::agent::Agent;
use crate::progress::Progress;
use crate::terminal::{excerpt, note};

pub async fn answer(agent: &Agent, ledger: &mut Ledger, at_once: usize) -> Result<()> {
    let unplayed = ledger.run.unplayed();
    let clock = RefCell::new(SharedClock::new());
    let play = async |place: usize| {
        let (item, sample) = &unplayed[place];
        let (document, number) = (item.document.as_deref(), item.episode_number(*sample));
        let start = clock.borrow_mut().join(Instant::now());
        let outcome = match agent.ask(&item.question, document, number, |_| {}).await {
            Ok(report) => Outcome::Trace(Box::new(report.trace)),
            Err(error) => Outcome::Error(format!("{error:#}")),
        };
        let seconds = clock.borrow_mut().leave(Instant::now()) - start;
        (item, Episode::new(item, *sample, seconds, outcome))
    };
    let mut episodes = stream::iter(0..unplayed.len()).map(play).buffer_unordered(at_once);
    let mut done = 0;
    while let Some((item, episode)) = episodes.next().await {
        let line = describe(item, &episode.outcome);
        ledger.add_episode(episode)?;
        done += 1;
        note(format_args!("{done}/{} {line}", unplayed.len()));
    }
    Ok(())
}

pub async fn retrieve(retriever: &dyn Retriever, k: usize, ledger: &mut Ledger) -> Result<()> {
    let unplayed = ledger.run.unplayed();
    let mut progress = Progress::items("Searching");
    for ((item, sample), done) in unplayed.iter().zip(1..) {
        let start = Instant::now();
        let outcome = match retriever.retrieve(&item.question, k).await {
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
