//! Playing a set of questions, for their scores.

use std::cell::RefCell;
use std::rc::Rc;

use futures::{Stream, StreamExt, stream};
use hopscotch_agent::{self as agent, Task};
use hopscotch_eval::{Episode, Item, Manifest, Outcome, Scorer, Summary};
use web_time::Instant;

use crate::{Result, Session};

/// Questions that [`Session::score`] plays at once.
const AT_ONCE: usize = 4;

/// One try at a question, and what stopped it if it failed.
pub type Played<'a> = (&'a Item, Episode, Option<agent::Error>);

impl Session {
    /// Answers each question once, and scores the answers as `hopscotch eval` does. A question
    /// that the model cannot take counts as wrong, and a fault of the model or the index is an error.
    pub async fn score(&self, questions: Vec<Item>) -> Result<Summary> {
        let mut run = Scorer::new(Manifest::new(questions));
        let unplayed = run.unplayed();
        let mut episodes = std::pin::pin!(self.play_all(&unplayed, AT_ONCE));
        while let Some((_, episode, error)) = episodes.next().await {
            if let Some(fault) = error.filter(agent::Error::is_fault) {
                return Err(fault.into());
            }
            run.add_episode(episode);
        }
        Ok(Summary::new(&run.scores()))
    }

    /// Plays each question's sample of that number, and gives the episodes as they end.
    pub fn play_all<'a>(
        &'a self,
        samples: &'a [(Item, u32)],
        at_once: usize,
    ) -> impl Stream<Item = Played<'a>> {
        let clock = Rc::new(RefCell::new(SharedClock::new()));
        let play = move |(item, sample): &'a (Item, u32)| {
            let clock = Rc::clone(&clock);
            async move {
                let task =
                    Task::new(self.method, &item.question).offering(item.document.as_deref());
                let start = clock.borrow_mut().join(Instant::now());
                let played = self.play(task, item.episode_number(*sample), |_| {}).await;
                let seconds = clock.borrow_mut().leave(Instant::now()) - start;
                let (outcome, error) = match played {
                    Ok(trace) => (Outcome::Trace(Box::new(trace)), None),
                    Err(error) => (Outcome::Error(error.to_string()), Some(error)),
                };
                (item, Episode::new(item, *sample, seconds, outcome), error)
            }
        };
        stream::iter(samples).map(play).buffer_unordered(at_once)
    }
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
