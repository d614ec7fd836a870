//! The losses. Each sees only log-probabilities and entropies, and gives its slope by each.

mod example;
mod grpo;

use serde::Serialize;

pub use example::Example;
use grpo::Tally;
pub use grpo::{Reinforcement, Sampled, Terms};

/// A batch's loss, with what DPO and GRPO should be watched by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Loss {
    /// What is minimised.
    pub loss: f32,
    /// Present if the batch has pairs.
    #[serde(flatten)]
    pub preference: Option<Preference>,
    /// Present if the batch has rollouts with replies.
    #[serde(flatten)]
    pub reinforcement: Option<Reinforcement>,
}

/// Means over a batch's pairs. The margin can grow while the chosen reply grows less likely.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Preference {
    /// The chosen reply's log-probability.
    pub chosen_logprob: f32,
    /// The rejected reply's.
    pub rejected_logprob: f32,
    /// How much further apart they are than under the reference.
    pub margin: f32,
    /// The share of pairs whose margin is above zero.
    pub accuracy: f32,
}

/// A batch's loss, summed an example at a time. The divisors are the whole batch's, so how it is
/// split into passes makes no difference.
#[derive(Default)]
pub(crate) struct Objective {
    imitated_tokens: usize,
    pairs: usize,
    rollout_tokens: usize,
    tally: Tally,
    pub total: Loss,
}

impl Objective {
    pub fn new(batch: &[&Example]) -> Self {
        let mut objective = Self::default();
        for example in batch {
            match example {
                Example::Sft { .. } | Example::Turns { .. } => {
                    objective.imitated_tokens += example.reply_tokens()
                }
                Example::Dpo { .. } => objective.pairs += 1,
                Example::Grpo { .. } => objective.rollout_tokens += example.reply_tokens(),
            }
        }
        objective
    }

    /// Takes the log-probabilities of `example`'s replies in turn, and returns the slope by each.
    pub fn add(&mut self, example: &Example, logprobs: &[f32]) -> Vec<f32> {
        match example {
            _ if logprobs.is_empty() => Vec::new(),
            Example::Sft { .. } | Example::Turns { .. } => self.imitate(logprobs),
            Example::Dpo { chosen, reference, beta, nll, .. } => {
                self.prefer(logprobs, chosen.len(), *reference, *beta, *nll)
            }
            Example::Grpo { replies, terms } => self.reinforce(logprobs, replies, terms),
        }
    }

    /// As [`add`](Self::add), for the entropies at the same tokens.
    pub fn add_entropies(&mut self, example: &Example, entropies: &[f32]) -> Vec<f32> {
        let slope = -example.terms().entropy / self.rollout_tokens.max(1) as f32;
        self.total.loss += slope * entropies.iter().sum::<f32>();
        vec![slope; entropies.len()]
    }

    /// Takes in the other ranks' shares of the batch. `sum` adds numbers up over the ranks.
    pub fn pool(&mut self, sum: impl Fn(&mut [f32])) {
        let own = self.total.preference.unwrap_or_default();
        let mut sums =
            [self.total.loss, own.chosen_logprob, own.rejected_logprob, own.margin, own.accuracy];
        sum(&mut sums);
        self.tally.pool(sum);
        let [loss, chosen_logprob, rejected_logprob, margin, accuracy] = sums;
        let preference = Preference { chosen_logprob, rejected_logprob, margin, accuracy };
        let preference = (self.pairs > 0).then_some(preference);
        self.total = Loss { loss, preference, reinforcement: self.tally.means() };
    }

    fn imitate(&mut self, logprobs: &[f32]) -> Vec<f32> {
        let slope = -1.0 / self.imitated_tokens as f32;
        self.total.loss += slope * logprobs.iter().sum::<f32>();
        vec![slope; logprobs.len()]
    }

    fn reinforce(&mut self, logprobs: &[f32], replies: &[Sampled], terms: &Terms) -> Vec<f32> {
        let share = 1.0 / self.rollout_tokens as f32;
        let places =
            replies.iter().flat_map(|it| (0..it.reply.len()).map(move |place| (it, place)));
        let (mut sum, mut slopes) = (0.0, Vec::new());
        for ((reply, place), &logprob) in places.zip(logprobs) {
            let [loss, slope] = self.tally.token(reply, place, logprob, terms);
            sum += loss;
            slopes.push(share * slope);
        }
        self.total.loss += share * sum;
        self.total.reinforcement = self.tally.means();
        slopes
    }

    /// The first `length` log-probabilities are the chosen reply's.
    fn prefer(
        &mut self,
        logprobs: &[f32],
        length: usize,
        reference: [f32; 2],
        beta: f32,
        nll: f32,
    ) -> Vec<f32> {
        let share = 1.0 / self.pairs as f32;
        let [chosen, rejected] =
            [&logprobs[..length], &logprobs[length..]].map(|reply| reply.iter().sum::<f32>());
        let margin = (chosen - reference[0]) - (rejected - reference[1]);
        self.total.loss += share * (softplus(-beta * margin) - nll * chosen / length as f32);
        let means = self.total.preference.get_or_insert_default();
        means.chosen_logprob += share * chosen;
        means.rejected_logprob += share * rejected;
        means.margin += share * margin;
        means.accuracy += share * f32::from(margin > 0.0);

        let push = share * beta / (1.0 + (beta * margin).exp());
        let mut slopes = vec![push; logprobs.len()];
        slopes[..length].fill(-push - share * nll / length as f32);
        slopes
    }
}

fn softplus(x: f32) -> f32 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dpo_follows_the_worked_examples() {
        let logprobs = [-2.0, -2.0, -2.0, -2.0, -2.0, -14.0];
        for (reference, beta, nll, expected) in [
            ([-10.0, -14.0], 0.1, 0.0, std::f32::consts::LN_2),
            ([-11.0, -12.0], 0.1, 0.0, 0.5544),
            ([-11.0, -12.0], 0.5, 0.0, 0.2014),
            ([-11.0, -12.0], 0.1, 0.25, 1.0544),
            ([9990.0, -14.0], 0.1, 0.0, 1000.0),
        ] {
            let (prompt, chosen, rejected) = (vec![0], vec![1; 5], vec![2]);
            let pair = Example::Dpo { prompt, chosen, rejected, reference, beta, nll };
            let mut objective = Objective::new(&[&pair]);
            assert!(objective.add(&pair, &logprobs).iter().all(|slope| slope.is_finite()));
            assert!((objective.total.loss - expected).abs() < 1e-4, "{:?}", objective.total);
        }
    }
}
