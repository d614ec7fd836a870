//! What is learned from.

use serde::{Deserialize, Serialize};

use super::{Sampled, Terms};
use crate::Result;
use crate::error::require;
use crate::packing::{Prefixes, Sequence};

/// Token ids to learn from. Loss falls on replies only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "loss", rename_all = "snake_case")]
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
    /// Several replies to imitate, such as a dialogue's turns. Counts in the same token mean as `Sft`.
    Turns {
        /// Each prompt, with its reply.
        turns: Vec<(Vec<u32>, Vec<u32>)>,
    },
    /// One rollout. A batch's loss is the mean over all its rollouts' reply tokens.
    Grpo {
        /// What the model wrote, a turn at a time.
        replies: Vec<Sampled>,
        /// The loss's settings.
        terms: Terms,
    },
}

impl Example {
    /// Each reply, with its prompt.
    pub fn sequences(&self) -> Vec<Sequence<'_>> {
        match self {
            Self::Sft { prompt, reply } => vec![Sequence { prompt, reply }],
            Self::Dpo { prompt, chosen, rejected, .. } => {
                vec![Sequence { prompt, reply: chosen }, Sequence { prompt, reply: rejected }]
            }
            Self::Turns { turns } => {
                turns.iter().map(|(prompt, reply)| Sequence { prompt, reply }).collect()
            }
            Self::Grpo { replies, .. } => replies
                .iter()
                .map(|Sampled { prompt, reply, .. }| Sequence { prompt, reply })
                .collect(),
        }
    }

    /// Its tokens, with a pair's prompt, or a prefix that turns share, counted once.
    pub fn tokens(&self) -> usize {
        match self {
            Self::Sft { prompt, .. } | Self::Dpo { prompt, .. } => {
                prompt.len() + self.reply_tokens()
            }
            Self::Turns { .. } | Self::Grpo { .. } => Prefixes::default().add(&self.sequences()),
        }
    }

    pub(crate) fn reply_tokens(&self) -> usize {
        self.sequences().iter().map(|sequence| sequence.reply.len()).sum()
    }

    /// A rollout's own. The defaults leave other examples' logits alone.
    pub(crate) fn terms(&self) -> Terms {
        if let Self::Grpo { terms, .. } = self { *terms } else { Terms::default() }
    }

    pub(crate) fn check(&self, vocab: usize) -> Result<()> {
        if let Self::Grpo { replies, terms } = self {
            terms.check()?;
            replies.iter().try_for_each(Sampled::check)?;
        }
        self.sequences().iter().flat_map(|it| [it.prompt, it.reply]).try_for_each(|ids| {
            require(!ids.is_empty(), || "an example's prompt or reply is empty".into())?;
            require(ids.iter().all(|&id| (id as usize) < vocab), || {
                format!("an example has a token id outside the vocabulary of {vocab}")
            })
        })
    }
}
