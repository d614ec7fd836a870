//! Playing the episodes that a run lacks. One that fails is recorded, and the rest go on,
//! unless the fault is plainly not in the questions.

use std::pin::pin;
use std::time::Instant;

use anyhow::{Result, bail};
use futures::StreamExt;
use hopscotch_agent::{Error, Retriever};
use hopscotch_eval::{Episode, Item, Metric, Outcome, Scored};
use hopscotch_runtime::Session;

use super::folder::Ledger;
use crate::report::{Unit, excerpt, note, progress};

/// After so many faults in a row of the model or the index themselves, the run stops.
const MOST_FAULTS: usize = 8;

#[derive(Default)]
struct Faults(usize);

impl Faults {
    /// A resumed run retries its failures together, so those say nothing new.
    fn note(&mut self, error: Option<&Error>, failed_before: bool) -> Result<()> {
        let Some(fault) = error.filter(|error| error.is_fault()) else {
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

pub async fn answer(session: &Session, ledger: &mut Ledger, at_once: usize) -> Result<()> {
    let unplayed = ledger.run.unplayed();
    let mut episodes = pin!(session.play_all(&unplayed, at_once));
    let (mut done, mut faults) = (0, Faults::default());
    while let Some((item, episode, error)) = episodes.next().await {
        faults.note(error.as_ref(), ledger.run.has_failed(item, episode.sample))?;
        let line = describe(item, &episode.outcome);
        ledger.add_episode(episode)?;
        done += 1;
        note(format_args!("{done}/{} {line}", unplayed.len()));
    }
    Ok(())
}

pub async fn retrieve(retriever: &dyn Retriever, k: usize, ledger: &mut Ledger) -> Result<()> {
    let unplayed = ledger.run.unplayed();
    let (mut progress, mut faults) = (progress("Searching", Unit::Items), Faults::default());
    for ((item, sample), done) in unplayed.iter().zip(1..) {
        let start = Instant::now();
        let found = retriever.retrieve(&item.question, k).await;
        faults.note(found.as_ref().err(), ledger.run.has_failed(item, *sample))?;
        let outcome = match found {
            Ok(passages) => Outcome::Passages(passages),
            Err(error) => Outcome::Error(error.to_string()),
        };
        ledger.add_episode(Episode::new(item, *sample, start.elapsed().as_secs_f64(), outcome))?;
        progress(done, unplayed.len() as u64);
    }
    Ok(())
}

fn describe(item: &Item, outcome: &Outcome) -> String {
    let question = excerpt(&item.question, 100);
    let shown = match outcome {
        Outcome::Trace(trace) if !trace.is_declined() => excerpt(trace.answer(), 60),
        Outcome::Error(error) => return format!("{question} → failed: {error}"),
        _ => "declined".into(),
    };
    let right = Scored::of(item, outcome.clone()).scores.remove(&Metric::Right);
    let mark = match item.golden_answers.first() {
        None => " (no answer is listed)".to_owned(),
        Some(_) if right == Some(1.0) => " (right)".to_owned(),
        Some(gold) => format!(" (wanted {})", excerpt(gold, 60)),
    };
    format!("{question} → {shown}{mark}")
}
