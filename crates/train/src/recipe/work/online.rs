//! The stages that learn from each batch of rollouts before they draw the next.

use hopscotch_agent::Method;
use serde::{Deserialize, Serialize};

use super::Sources;

/// What they all have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Online {
    /// Batches in a round.
    pub batches: usize,
    /// Episodes in a group.
    pub rollouts: usize,
    /// Of the rollouts, and so of the loss.
    pub temperature: f64,
    /// Of the rollouts.
    pub top_p: f64,
    /// The optimiser steps that a batch is split into.
    pub minibatches: usize,
    /// How far from 1 a token's probability ratio is followed.
    pub clip_ratio: f64,
    /// The weight of the divergence from the round's starting model.
    pub kl: f64,
    /// The weight of the entropy bonus.
    pub entropy: f64,
    /// The largest weight that corrects for the sampler's difference from the trainer.
    pub importance_cap: f64,
    /// Whether groups with equal rewards are learned from too, for their KL and entropy terms.
    pub ties: bool,
    /// The groups of one batch in this many are kept in the run's folder.
    pub keep_every: usize,
}

/// GRPO on whether the answer is right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Grpo {
    /// How it answers.
    pub method: Method,
    /// Whether the reward has Search-R1's part for the format.
    pub format_reward: bool,
    /// The rest.
    #[serde(flatten)]
    pub online: Online,
}

/// GRPO on AnsF1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct A2Search {
    /// What a poor list loses, beside a perfect one.
    pub alpha: f64,
    /// The entropy that the adaptive bonus aims for, in nats.
    pub entropy_target: f64,
    /// How far that bonus moves after each batch.
    pub entropy_step: f64,
    /// Its most; 0 switches it off.
    pub entropy_most: f64,
    /// The rest.
    #[serde(flatten)]
    pub online: Online,
}

/// GRPO for an agent that may ask for feedback.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Cafe {
    /// Whether the reward has the comparative feedback estimate.
    pub estimate: bool,
    /// Its weight.
    pub beta: f64,
    /// With it, the cost of each request after the first.
    pub gamma: f64,
    /// Whether advantage moves from before the first request to after it.
    pub shaping: bool,
    /// How much does.
    pub lambda: f64,
    /// The most of the estimate that counts in that.
    pub cap: f64,
    /// The rest.
    #[serde(flatten)]
    pub online: Online,
}

/// Dr. Zero's proposer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Proposer {
    /// What a question's reward is compared with.
    pub advantage: Advantage,
    /// How the solver answers.
    pub method: Method,
    /// The solver's tries at each question.
    pub attempts: usize,
    /// Whether the reward has its part for the format.
    pub format_reward: bool,
    /// What it writes from.
    #[serde(flatten)]
    pub sources: Sources,
    /// The rest.
    #[serde(flatten)]
    pub online: Online,
}

/// What a proposed question's reward is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Advantage {
    /// The batch's other questions of as many hops. Each passage gets one question.
    Hrpo,
    /// The other questions on the same passage, which gets `rollouts` of them.
    Grpo,
}

impl Default for Online {
    fn default() -> Self {
        Self {
            batches: 10,
            rollouts: 5,
            temperature: 1.0,
            top_p: 1.0,
            minibatches: 1,
            clip_ratio: 0.2,
            kl: 0.0,
            entropy: 0.0,
            importance_cap: 2.0,
            ties: false,
            keep_every: 1,
        }
    }
}

impl Default for Grpo {
    fn default() -> Self {
        Self { method: Method::Search, format_reward: false, online: Online::default() }
    }
}

impl Default for A2Search {
    fn default() -> Self {
        let online = Online::default();
        Self { alpha: 0.4, entropy_target: 0.25, entropy_step: 0.002, entropy_most: 0.01, online }
    }
}

impl Default for Cafe {
    fn default() -> Self {
        let online = Online::default();
        Self {
            estimate: true,
            beta: 0.5,
            gamma: 0.05,
            shaping: true,
            lambda: 0.5,
            cap: 0.5,
            online,
        }
    }
}

impl Default for Proposer {
    fn default() -> Self {
        Self {
            advantage: Advantage::Hrpo,
            method: Method::Search,
            attempts: 5,
            format_reward: true,
            sources: Sources::default(),
            online: Online::default(),
        }
    }
}
