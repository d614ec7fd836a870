//! What is learned from, and the losses. A loss sees only log-probabilities, and gives its slope by each.

use serde::{Deserialize, Serialize};

use crate::packing::Sequence;

/// Token ids to learn from. Loss falls on replies only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "loss", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Example {
    /// A reply to imitate. A batch's loss is the mean over all its replies' tokens.
    Sft {
        /// What the model reads.
        prompt: Vec<u32>,
        /// What it should write.
        reply: Vec<u32>,
    },
    /// A reply to prefer to another. A batch's loss is the mean over its pairs.
    Dpo {
        /// What the model reads.
        prompt: Vec<u32>,
        /// The better reply.
        chosen: Vec<u32>,
        /// The worse.
        rejected: Vec<u32>,
        /// The reference model's log-probability of each, summed over its tokens.
        reference: [f32; 2],
        /// How sharply the margin counts.
        beta: f32,
        /// The weight of the chosen reply's mean negative log-likelihood.
        nll: f32,
    },
}

/// A batch's loss, with what DPO should be watched by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Loss {
    /// What is minimised.
    pub loss: f32,
    /// Present if the batch has pairs.
    #[serde(flatten)]
    pub preference: Option<Preference>,
}

/// Means over a batch's pairs. The margin can grow while the chosen reply grows less likely.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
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

impl Example {
    pub(crate) fn sequences(&self) -> Vec<Sequence<'_>> {
        match self {
            Self::Sft { prompt, reply } => vec![Sequence { prompt, reply }],
            Self::Dpo { prompt, chosen, rejected, .. } => {
                vec![Sequence { prompt, reply: chosen }, Sequence { prompt, reply: rejected }]
            }
        }
    }

    /// Its tokens, with the prompt counted once.
    pub fn tokens(&self) -> usize {
        let (Self::Sft { prompt, .. } | Self::Dpo { prompt, .. }) = self;
        prompt.len() + self.reply_tokens()
    }

    pub(crate) fn reply_tokens(&self) -> usize {
        self.sequences().iter().map(|sequence| sequence.reply.len()).sum()
    }
}

/// A batch's loss, summed an example at a time. The divisors are the whole batch's, so how it is
/// split into passes makes no difference.
pub(crate) struct Objective {
    imitated_tokens: usize,
    pairs: usize,
    pub total: Loss,
}

impl Objective {
    pub fn new(batch: &[&Example]) -> Self {
        let mut objective = Self { imitated_tokens: 0, pairs: 0, total: Loss::default() };
        for example in batch {
            match example {
                Example::Sft { reply, .. } => objective.imitated_tokens += reply.len(),
                Example::Dpo { .. } => objective.pairs += 1,
            }
        }
        objective
    }

    /// Takes the log-probabilities of `example`'s replies in turn, and returns the slope by each.
    pub fn add(&mut self, example: &Example, logprobs: &[f32]) -> Vec<f32> {
        let &Example::Dpo { ref chosen, reference, beta, nll, .. } = example else {
            let slope = -1.0 / self.imitated_tokens as f32;
            self.total.loss += slope * logprobs.iter().sum::<f32>();
            return vec![slope; logprobs.len()];
        };
        let (share, length) = (1.0 / self.pairs as f32, chosen.len());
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
