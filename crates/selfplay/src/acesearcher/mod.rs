//! AceSearcher's second stage: sample plans and solutions, reward the final answer, and pair them.
//!
//! `docs/acesearcher.md` says where this departs from the paper.

mod forks;
mod pairs;
mod play;
mod winner;

use hopscotch_agent::{Generation, Trace};
use serde::{Deserialize, Serialize};

pub use forks::forks;
pub use pairs::{Pair, PairKind, pairs};
pub use play::{Settings, play, reward};
pub use winner::winner;

use crate::Version;

/// One question's plans, and their solutions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    version: Version,
    /// The question or claim.
    pub question: String,
    /// Every accepted answer.
    pub golden_answers: Vec<String>,
    /// The distinct plans, in the order drawn.
    pub plans: Vec<Plan>,
}

/// A plan, which each of its solutions' traces begins with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The mean of its solutions' rewards.
    pub reward: f32,
    /// In the order drawn.
    pub solutions: Vec<Solution>,
}

/// One attempt to carry out a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Solution {
    /// 1 or 0; see [`reward`].
    pub reward: f32,
    /// The whole episode.
    pub trace: Trace,
}

impl Group {
    /// Those of every plan.
    pub fn solutions(&self) -> impl Iterator<Item = &Solution> {
        self.plans.iter().flat_map(|plan| &plan.solutions)
    }

    /// The reward of every solution.
    pub fn rewards(&self) -> impl Iterator<Item = f32> {
        self.solutions().map(|solution| solution.reward)
    }
}

/// Of the whole reply, as it was sampled.
fn logprob(reply: &Generation) -> f32 {
    reply.logprobs.iter().sum()
}

/// Whether it is so unlikely that greedy decoding would not give it.
fn is_stray(reply: &Generation, floor: Option<f64>) -> bool {
    floor.is_some_and(|floor| logprob(reply) < floor as f32)
}
