//! The keys of a stage that learns online.

use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::{COUNT, Checked, positive, within};

/// The keys that every online stage has.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Online {
    /// Batches in a round.
    #[default(10)]
    pub batches: usize,
    /// Episodes in a group.
    #[default(5)]
    pub rollouts: usize,
    /// Of the rollouts, and so of the loss.
    #[default(1.0)]
    pub temperature: f64,
    /// Of the rollouts.
    #[default(1.0)]
    pub top_p: f64,
    /// The optimiser steps that a batch is split into.
    #[default(1)]
    pub minibatches: usize,
    /// How far from 1 a token's probability ratio is followed.
    #[default(0.2)]
    pub clip_ratio: f64,
    /// The weight of the divergence from the round's starting model.
    pub kl: f64,
    /// The weight of the entropy bonus.
    pub entropy: f64,
    /// The largest weight that corrects for the sampler's difference from the trainer.
    #[default(2.0)]
    pub importance_cap: f64,
    /// Whether groups with equal rewards are learned from too, for their KL and entropy terms.
    pub ties: bool,
    /// The groups of one batch in this many are kept in the run's folder.
    #[default(1)]
    pub keep_every: usize,
}

impl Online {
    pub fn check(&self, fewest_rollouts: usize) -> Checked {
        within("batches", self.batches, 1..=1_000_000)?;
        within("rollouts", self.rollouts, fewest_rollouts..=64)?;
        positive("temperature", self.temperature, 10.0)?;
        positive("top_p", self.top_p, 1.0)?;
        within("minibatches", self.minibatches, 1..=1024)?;
        positive("clip_ratio", self.clip_ratio, 1e9)?;
        within("kl", self.kl, 0.0..=100.0)?;
        within("entropy", self.entropy, 0.0..=1.0)?;
        within("importance_cap", self.importance_cap, 1.0..=1e9)?;
        within("keep_every", self.keep_every, COUNT)
    }
}
