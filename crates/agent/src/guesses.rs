//! What may be shown of an episode that declines. A guess is shown only on request.

use hopscotch_data::has_words;
use itertools::Itertools;

use crate::{Event, Limit, Passage, Trace};

/// The passages that are shown in place of an answer.
const NEAREST: usize = 3;

/// Follows an episode's events, to tell those that would give a guess away.
#[derive(Debug, Default)]
pub struct Guesses {
    /// What the declined hops guessed, and what was found by following those guesses.
    texts: Vec<String>,
    is_followed: bool,
}

impl Guesses {
    /// Whether `event`, the episode's next, is of a hop that asks about a guess.
    pub fn are_followed_by(&mut self, event: &Event) -> bool {
        match event {
            Event::Query { text, .. } => {
                self.is_followed = self.texts.iter().any(|it| has_words(text, it));
            }
            Event::SubAnswer { text, declined, .. } => {
                let is_guess = (*declined || self.is_followed) && !text.is_empty();
                self.texts.extend(is_guess.then(|| text.clone()));
            }
            Event::Passages { .. } => {}
            Event::Notice { kind: Limit::Evidence, .. } => *self = Self::default(),
            _ => return false,
        }
        self.is_followed
    }
}

/// The passages that came nearest to answering: each search's best, the latest first, then each one's next.
pub fn nearest<'a>(searches: &[&'a [Passage]]) -> Vec<&'a Passage> {
    let ranked = |rank| searches.iter().rev().filter_map(move |found| found.get(rank));
    (0..NEAREST).flat_map(ranked).unique_by(|it| (&it.id, &it.title)).take(NEAREST).collect()
}

impl Trace {
    /// The passages to show if it [is declined](Self::is_declined). None was found by following a guess.
    pub fn nearest(&self) -> Vec<&Passage> {
        let mut guesses = Guesses::default();
        let shown = self.events.iter().filter(|event| !guesses.are_followed_by(event));
        nearest(&shown.map(Event::passages).collect_vec())
    }
}
