//! A2Search's reward and entropy control (arXiv 2510.07958). [`mining`](crate::mining) makes its data.
//!
//! `docs/a2search.md` says where this departs from the paper.

use hopscotch_agent::metrics::Hits;
use hopscotch_agent::{Event, Trace};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::grpo::{Group, Spread, is_well_formed};

/// What a valid rollout earns with no hit.
const FOR_TRYING: f32 = 0.1;

/// Whether it searched, reasoned in every turn, and ended in exactly one list of answers.
pub fn is_valid(trace: &Trace) -> bool {
    let searched = trace.events.iter().any(|event| matches!(event, Event::Passages { .. }));
    let blocks = trace.events.iter().map(|event| match event {
        Event::Turn { text, .. } => text.matches("<answer>").count(),
        _ => 0,
    });
    searched && blocks.sum::<usize>() == 1 && is_well_formed(trace)
}

/// Sets the rewards and the advantages of a group.
pub fn score(group: &mut Group, alpha: f32) {
    for rollout in &mut group.rollouts {
        rollout.reward = reward(&rollout.trace, &group.answer_groups, alpha);
    }
    group.compare(Spread::Sample);
}

/// 0 if it is not valid, and otherwise [`reward_for`] its answers.
pub fn reward(trace: &Trace, references: &[Vec<String>], alpha: f32) -> f32 {
    if is_valid(trace) { reward_for(&Hits::new(&trace.answers(), references), alpha) } else { 0.0 }
}

/// 0.1 with no hit, and otherwise 1 − α·(1 − AnsF1).
pub fn reward_for(hits: &Hits, alpha: f32) -> f32 {
    if hits.count() == 0 { FOR_TRYING } else { 1.0 - alpha * (1.0 - hits.ans_f1() as f32) }
}

/// Raises the entropy bonus while entropy is under its target, and lowers it otherwise.
#[derive(Clone, Copy, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EntropyControl {
    /// In nats a token.
    #[default(0.25)]
    pub entropy_target: f64,
    /// How far the bonus moves after each batch.
    #[default(0.002)]
    pub entropy_step: f64,
    /// The largest bonus; 0 switches it off.
    #[default(0.01)]
    pub entropy_most: f64,
}

impl EntropyControl {
    /// The bonus that follows `bonus`, after a batch with this `entropy`.
    pub fn next(&self, bonus: f32, entropy: f32) -> f32 {
        let step = self.entropy_step as f32;
        let change = if entropy < self.entropy_target as f32 { step } else { -step };
        (bonus + change).min(self.entropy_most as f32).max(0.0)
    }
}
