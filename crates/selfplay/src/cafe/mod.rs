//! CAFE (arXiv 2608.24794): an agent learns when to ask for feedback, and the same model learns to give it.
//!
//! `docs/cafe.md` says where this departs from the paper.

mod pairs;

use hopscotch_agent::{Action, Event, Trace};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub use pairs::{Matching, Pair, pairs, similarity};

use crate::grpo::{Group, Rollout, Spread};

/// CAFE's two changes to GRPO. With neither `estimate` nor `shaping`, it is GRPO.
#[derive(Clone, Copy, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Whether the reward has the comparative feedback estimate.
    #[default(true)]
    pub estimate: bool,
    /// Its weight, in the reward of a rollout that asked.
    #[default(0.5)]
    pub beta: f64,
    /// With it, the cost of each request after the first.
    #[default(0.05)]
    pub gamma: f64,
    /// Whether advantage moves from before the first request to after it.
    #[default(true)]
    pub shaping: bool,
    /// How much does.
    #[default(0.5)]
    pub lambda: f64,
    /// The most of the estimate that counts in that: the paper's b.
    #[default(0.5)]
    pub cap: f64,
}

/// How many times it asked for feedback.
pub fn requests(trace: &Trace) -> usize {
    trace.events.iter().filter(|event| is_request(event)).count()
}

fn is_request(event: &Event) -> bool {
    matches!(event, Event::Turn { action: Some(Action::RequestFeedback), .. })
}

/// The comparative feedback estimate: how much more often those that asked were right than those
/// that did not. `None` unless there are some of each.
pub fn worth<'a>(rollouts: impl IntoIterator<Item = &'a Rollout>) -> Option<f32> {
    let (asked, alone): (Vec<_>, Vec<_>) =
        rollouts.into_iter().partition(|it| requests(&it.trace) > 0);
    let mean = |side: Vec<&Rollout>| {
        let right = side.iter().filter(|rollout| rollout.right).count();
        (!side.is_empty()).then(|| right as f32 / side.len() as f32)
    };
    Some(mean(asked)? - mean(alone)?)
}

/// Sets the rewards and the advantages of a batch.
pub fn score(batch: &mut [Group], settings: &Settings) {
    let overall = worth(batch.iter().flat_map(|group| &group.rollouts)).unwrap_or(0.0);
    for group in batch {
        let worth = worth(&group.rollouts).unwrap_or(overall);
        for rollout in &mut group.rollouts {
            rollout.reward = settings.reward(rollout.right, requests(&rollout.trace), worth);
        }
        group.compare(Spread::Population);
        group.rollouts.iter_mut().for_each(|rollout| settings.shape_rollout(rollout, worth));
    }
}

impl Settings {
    /// r + β·C·u − γ·max(n − 1, 0).
    pub fn reward(&self, right: bool, requests: usize, worth: f32) -> f32 {
        let [beta, gamma] = [self.beta, self.gamma].map(|it| if self.estimate { it } else { 0.0 });
        let (asked, further) = (f32::from(requests > 0), requests.saturating_sub(1) as f32);
        f32::from(right) + beta as f32 * asked * worth - gamma as f32 * further
    }

    /// The advantage before a rollout's first request, of that turn, and after it.
    pub fn shape(&self, advantage: f32, worth: f32) -> [f32; 3] {
        let moved = self.lambda as f32 * worth.min(self.cap as f32).max(0.0);
        if !self.shaping || advantage <= 0.0 {
            return [advantage; 3];
        }
        [(advantage - moved).max(0.0), advantage, advantage + moved]
    }

    fn shape_rollout(&self, rollout: &mut Rollout, worth: f32) {
        let is_turn = |it: &&Event| matches!(it, Event::Turn { .. }) && it.generation().is_some();
        let mut turns = rollout.trace.events.iter().filter(is_turn);
        let Some(request) = turns.position(is_request) else { return };
        for (turn, advantage) in rollout.advantages.iter_mut().enumerate() {
            let part = usize::from(turn >= request) + usize::from(turn > request);
            *advantage = self.shape(*advantage, worth)[part];
        }
    }
}

/// The prompt filter: one rollout asked and was right, and one did not ask and was wrong.
pub fn shows_feedback_helping(group: &Group) -> bool {
    let has = |asked: bool| {
        group.rollouts.iter().any(|it| (requests(&it.trace) > 0) == asked && it.right == asked)
    };
    has(true) && has(false)
}

/// The share of a group's rollouts that asked.
pub fn request_rate(group: &Group) -> f32 {
    let asked = group.rollouts.iter().filter(|rollout| requests(&rollout.trace) > 0).count();
    asked as f32 / group.rollouts.len().max(1) as f32
}

/// The mean over groups of the entropy, in bits, of whether a rollout asks. At 0 the model always
/// or never asks about each question, and so can no longer learn what asking is worth.
pub fn request_entropy(batch: &[Group]) -> f32 {
    let surprise = |chance: f32| if chance > 0.0 { -chance * chance.log2() } else { 0.0 };
    let each = batch.iter().map(request_rate).map(|rate| surprise(rate) + surprise(1.0 - rate));
    each.fold(0.0, |sum, bits| sum + bits) / batch.len().max(1) as f32
}
