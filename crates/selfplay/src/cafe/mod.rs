//! CAFE (arXiv 2608.24794): an agent learns when to ask for feedback, and the same model learns to give it.
//!
//! `docs/cafe.md` says where this departs from the paper.

mod pairs;

use hopscotch_agent::{Action, Event, Trace};

pub use pairs::{Matching, Pair, pairs, similarity};

use crate::grpo::{Group, Rollout, Spread};

/// The weights of CAFE's two changes to GRPO. With `beta`, `gamma` and `lambda` at 0, it is GRPO.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The weight of the feedback's worth, in the reward of a rollout that asked.
    pub beta: f32,
    /// The cost of each request after the first.
    pub gamma: f32,
    /// How much advantage moves from before the request to after it.
    pub lambda: f32,
    /// The most worth that counts in that: the paper's b.
    pub cap: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { beta: 0.5, gamma: 0.05, lambda: 0.5, cap: 0.5 }
    }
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
        let asked = f32::from(requests > 0);
        f32::from(right) + self.beta * asked * worth
            - self.gamma * requests.saturating_sub(1) as f32
    }

    /// The advantage before a rollout's first request, of that turn, and after it.
    pub fn shape(&self, advantage: f32, worth: f32) -> [f32; 3] {
        let moved = self.lambda * worth.min(self.cap).max(0.0);
        if advantage <= 0.0 {
            return [advantage; 3];
        }
        [(advantage - moved).max(0.0), advantage, advantage + moved]
    }

    fn shape_rollout(&self, rollout: &mut Rollout, worth: f32) {
        let mut turns = rollout
            .trace
            .events
            .iter()
            .filter(|it| matches!(it, Event::Turn { .. }) && it.generation().is_some());
        let Some(request) = turns.position(is_request) else { return };
        for (turn, advantage) in rollout.advantages.iter_mut().enumerate() {
            let [before, during, after] = self.shape(*advantage, worth);
            *advantage = match turn.cmp(&request) {
                std::cmp::Ordering::Less => before,
                std::cmp::Ordering::Equal => during,
                std::cmp::Ordering::Greater => after,
            };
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
