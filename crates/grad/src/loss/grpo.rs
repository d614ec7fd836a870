//! GRPO's clipped loss, with a pull towards the reference and a correction for the sampler.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::require;

/// Log-ratios are clamped to this, so that their exponentials stay finite.
const MOST_LOG_RATIO: f32 = 20.0;
/// A token's KL estimate is clamped to this, so that no one token rules a batch.
const MOST_KL: f32 = 10.0;

/// One reply of a rollout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sampled {
    /// What the model read.
    pub prompt: Vec<u32>,
    /// What it wrote.
    pub reply: Vec<u32>,
    /// How much better it did than the rest of its group.
    pub advantage: f32,
    /// The sampler's log-probability of each reply token; empty for no importance weight.
    pub sampler: Vec<f32>,
    /// The trainer's, when the rollout was drawn; empty if the weights have not changed since (ratio 1).
    pub old: Vec<f32>,
    /// The reference's; empty if not taken.
    pub reference: Vec<f32>,
}

/// The settings of a rollout's loss.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The sampler's. Logits are divided by it.
    pub temperature: f32,
    /// How far from 1 a token's ratio to its old probability is pushed.
    pub clip: f32,
    /// The weight of the KL estimate against the reference.
    pub kl: f32,
    /// The weight of the reward for entropy.
    pub entropy: f32,
    /// The largest importance weight.
    pub importance_cap: f32,
}

impl Default for Terms {
    fn default() -> Self {
        Self { temperature: 1.0, clip: 0.2, kl: 0.0, entropy: 0.0, importance_cap: 2.0 }
    }
}

/// Means over a batch's rollouts' reply tokens. The loss itself stays near zero, and tells little.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Reinforcement {
    /// The KL estimate, whatever its weight, over the tokens that have a reference.
    pub kl: Option<f32>,
    /// The share of tokens that the clip left with no push.
    pub clipped: f32,
    /// How far the sampler's log-probabilities are from the trainer's, over the tokens that have them.
    pub sampler_gap: f32,
    /// The share of those tokens whose importance weight was capped.
    pub capped: f32,
}

impl Sampled {
    /// With no log-probabilities.
    pub fn new(prompt: Vec<u32>, reply: Vec<u32>, advantage: f32) -> Self {
        Self { prompt, reply, advantage, ..Self::default() }
    }

    pub(super) fn check(&self) -> Result<()> {
        let tokens = self.reply.len();
        let lists =
            [("sampler", &self.sampler), ("old", &self.old), ("reference", &self.reference)];
        lists.into_iter().try_for_each(|(name, list)| {
            require(list.is_empty() || list.len() == tokens, || {
                format!("a reply of {tokens} tokens has {} {name} log-probabilities", list.len())
            })
        })
    }
}

impl Terms {
    pub(super) fn check(&self) -> Result<()> {
        let Self { temperature, clip, importance_cap: cap, .. } = *self;
        require(temperature > 0.0 && temperature.is_finite(), || {
            format!("a rollout's temperature must be above 0 and finite, not {temperature}")
        })?;
        require(clip >= 0.0, || format!("a rollout's clip must be 0 or more, not {clip}"))?;
        require(cap > 0.0, || format!("a rollout's importance cap must be above 0, not {cap}"))
    }
}

/// Sums over the tokens seen so far.
#[derive(Default)]
pub(super) struct Tally {
    tokens: usize,
    clipped: usize,
    sampled: usize,
    capped: usize,
    gap: f64,
    referenced: usize,
    kl: f64,
}

impl Tally {
    /// The loss at a reply's token, entropy apart, and its slope by `logprob`. Comparisons stand
    /// in for `min`, which would hide a NaN that should skip the step.
    pub fn token(
        &mut self,
        reply: &Sampled,
        place: usize,
        logprob: f32,
        terms: &Terms,
    ) -> [f32; 2] {
        let old = reply.old.get(place).copied().unwrap_or(logprob);
        let weight = reply.sampler.get(place).map_or(1.0, |sampler| {
            let weight = (old - sampler).exp();
            let capped = weight > terms.importance_cap;
            self.sampled += 1;
            self.capped += usize::from(capped);
            self.gap += f64::from((old - sampler).abs());
            if capped { terms.importance_cap } else { weight }
        });

        let ratio = (logprob - old).clamp(-MOST_LOG_RATIO, MOST_LOG_RATIO).exp();
        let free = ratio * reply.advantage;
        let held = ratio.clamp(1.0 - terms.clip, 1.0 + terms.clip) * reply.advantage;
        let clipped = held < free;
        self.tokens += 1;
        self.clipped += usize::from(clipped);
        let mut loss = -weight * if clipped { held } else { free };
        let mut slope = if clipped || (logprob - old).abs() > MOST_LOG_RATIO { 0.0 } else { loss };

        if let Some(reference) = reply.reference.get(place) {
            let gap = (reference - logprob).clamp(-MOST_LOG_RATIO, MOST_LOG_RATIO);
            let kl = gap.exp_m1() - gap;
            let (kl, kl_slope) = if kl > MOST_KL { (MOST_KL, 0.0) } else { (kl, -gap.exp_m1()) };
            self.referenced += 1;
            self.kl += f64::from(kl);
            loss += terms.kl * kl;
            slope += terms.kl * kl_slope;
        }
        [loss, slope]
    }

    pub fn pool(&mut self, sum: impl Fn(&mut [f32])) {
        let counts = [self.tokens, self.clipped, self.sampled, self.capped, self.referenced];
        let mut counts = counts.map(|count| count as f32);
        let mut sums = [self.gap as f32, self.kl as f32];
        sum(&mut counts);
        sum(&mut sums);
        [self.tokens, self.clipped, self.sampled, self.capped, self.referenced] =
            counts.map(|count| count as usize);
        [self.gap, self.kl] = sums.map(f64::from);
    }

    pub fn means(&self) -> Option<Reinforcement> {
        let mean = |sum: f64, count: usize| (sum / count.max(1) as f64) as f32;
        (self.tokens > 0).then(|| Reinforcement {
            kl: (self.referenced > 0).then(|| mean(self.kl, self.referenced)),
            clipped: mean(self.clipped as f64, self.tokens),
            sampler_gap: mean(self.gap, self.sampled),
            capped: mean(self.capped as f64, self.sampled),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_token(reply: &Sampled, logprob: f32, expected: [f32; 2]) -> Reinforcement {
        let mut tally = Tally::default();
        let found = tally.token(reply, 0, logprob, &Terms { kl: 1.0, ..Terms::default() });
        let close =
            |it: usize| (found[it] - expected[it]).abs() < 1e-4 * expected[it].abs().max(1.0);
        assert!(close(0) && close(1), "{reply:?}: {found:?}, not {expected:?}");
        tally.means().unwrap()
    }

    #[test]
    fn the_clipped_loss_follows_the_worked_examples() {
        for (ratio, advantage, expected, clipped) in [
            (1.5_f32, 1.0, [-1.2, 0.0], 1.0),
            (0.5, -1.0, [0.8, 0.0], 1.0),
            (1.5, -1.0, [1.5, 1.5], 0.0),
            (0.5, 1.0, [-0.5, -0.5], 0.0),
            (1e30, -1.0, [20_f32.exp(), 0.0], 0.0),
        ] {
            let reply = Sampled { advantage, old: vec![-1.0 - ratio.ln()], ..Sampled::default() };
            let means = assert_token(&reply, -1.0, expected);
            assert_eq!(means, Reinforcement { clipped, ..Reinforcement::default() });
        }
    }

    #[test]
    fn the_kl_estimate_follows_the_worked_examples() {
        for (logprob, reference, expected) in [
            (-1.0, -1.5, [0.1065, 0.3935]),
            (-1.5, -1.0, [0.1487, -0.6487]),
            (-200.0, -1.0, [10.0, 0.0]),
            (-1.0, -200.0, [10.0, 0.0]),
        ] {
            let reply = Sampled { reference: vec![reference], ..Sampled::default() };
            let kl = assert_token(&reply, logprob, expected).kl.unwrap();
            assert!((kl - expected[0]).abs() < 1e-4);
        }
    }
}
