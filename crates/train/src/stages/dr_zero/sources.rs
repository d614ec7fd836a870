//! What the proposer writes from.

use hopscotch_agent::Passage;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::recipe::USUAL_HOPS;
use crate::run::mixing::hop_counts;
use crate::run::{Training, random};

/// A shorter passage, such as a heading alone, gives the proposer nothing to ask about.
const FEWEST_WORDS: usize = 12;

/// What the proposer writes from.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sources {
    /// The shares of one hop, two and so on.
    #[default(USUAL_HOPS.into())]
    pub hops: Vec<f64>,
    /// Whether it is shown a passage to start from.
    #[default(true)]
    pub seed_passage: bool,
}

impl Sources {
    pub fn most_hops(&self) -> u32 {
        self.hops.iter().rposition(|&share| share > 0.0).unwrap_or(0) as u32 + 1
    }

    /// A passage and a number of hops for each of `count` questions.
    pub fn draw(&self, training: &Training, count: usize, seed: u64) -> Vec<(Passage, u32)> {
        let (all, mut random) = (&training.passages.train, random(seed, "passages"));
        let mut hops = hop_counts(&self.hops, count, &mut random);
        // Later stages take the questions in order.
        random.shuffle(&mut hops);
        let mut draw = || {
            let mut tries = std::iter::repeat_with(|| random.choice(all)).take(20).flatten();
            let first = tries.next()?;
            let says_enough = |it: &&&Passage| it.text.split_whitespace().count() >= FEWEST_WORDS;
            Some(*std::iter::once(first).chain(tries).find(says_enough).unwrap_or(first))
        };
        let mut passage = || match draw().filter(|_| self.seed_passage) {
            Some(passage) => passage.clone(),
            None => Passage::new("", "", ""),
        };
        hops.into_iter().map(|hops| (passage(), hops)).collect()
    }
}
