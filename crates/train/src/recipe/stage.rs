//! A recipe's stages.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hopscotch_selfplay::Part;
use serde::{Deserialize, Serialize};

/// One kind of work, and how the model learns from it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stage {
    /// What `--set` and the logs call it. By default, its kind.
    pub name: String,
    /// Where its examples come from.
    #[serde(flatten)]
    pub work: Work,
    /// Its questions.
    #[serde(flatten)]
    pub draw: Draw,
    /// Its steps.
    #[serde(flatten)]
    pub learning: Learning,
}

/// Where a stage's examples come from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Work {
    /// Gold.
    Sft(Sft),
    /// The model's own rollouts.
    AceSearcher(AceSearcher),
}

/// Which questions a stage takes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Draw {
    /// From where.
    pub sets: Sets,
    /// The share that is kept of each type of question. One not named has 1.
    pub types: BTreeMap<String, f64>,
    /// The most in a round. By default, all.
    pub questions: Option<usize>,
}

/// A stage's steps. Each round of a stage has its own schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Learning {
    /// At its peak.
    pub learning_rate: f64,
    /// The share of the steps over which it rises.
    pub warmup: f64,
    /// Examples a step.
    pub batch: usize,
    /// Times through the examples.
    pub epochs: usize,
    /// Decoupled.
    pub weight_decay: f64,
    /// The longest gradient.
    pub clip: f64,
    /// Steps between scores, besides the one at the end.
    pub eval_every: Option<usize>,
}

/// Supervised fine-tuning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sft {
    /// Files of chats, a JSON object a line.
    pub chats: Vec<PathBuf>,
    /// The most tokens of lessons, prompts included.
    pub tokens: Option<usize>,
    /// How often each part's lessons are taken: 0 leaves it out, and one not named has 1.
    pub mix: BTreeMap<Part, f64>,
}

/// AceSearcher's second stage: rollouts, then DPO.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AceSearcher {
    /// Times that it samples and then learns.
    pub rounds: usize,
    /// The first round's number, for a run that carries on from another's checkpoint.
    pub first_round: usize,
    /// The paper's m.
    pub plans: usize,
    /// The paper's m′.
    pub solutions: usize,
    /// The most plans drawn in search of distinct ones.
    pub draws: usize,
    /// Of the rollouts.
    pub temperature: f64,
    /// Of the rollouts.
    pub top_p: f64,
    /// DPO's β.
    pub beta: f64,
    /// The weight of the chosen reply's likelihood.
    pub nll: f64,
}

/// Sets by name, each with its share of the draws.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Spelt")]
pub struct Sets(pub BTreeMap<String, f64>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of names, or a table of names and weights")]
enum Spelt {
    Equal(Vec<String>),
    Weighted(BTreeMap<String, f64>),
}

impl From<Spelt> for Sets {
    fn from(spelt: Spelt) -> Self {
        match spelt {
            Spelt::Equal(names) => Self(names.into_iter().map(|name| (name, 1.0)).collect()),
            Spelt::Weighted(weights) => Self(weights),
        }
    }
}

impl Sets {
    pub(crate) fn used(&self) -> impl Iterator<Item = (&str, f64)> {
        self.0.iter().filter(|(_, weight)| **weight > 0.0).map(|(name, &weight)| (&**name, weight))
    }
}

impl Stage {
    pub(crate) fn rounds(&self) -> usize {
        match &self.work {
            Work::Sft(_) => 1,
            Work::AceSearcher(play) => play.rounds,
        }
    }

    /// What the logs and files call one round, counting from 0.
    pub(crate) fn round_name(&self, round: usize) -> String {
        match &self.work {
            Work::Sft(_) => self.name.clone(),
            Work::AceSearcher(play) => format!("{}-{}", self.name, play.first_round + round),
        }
    }
}

impl Default for Learning {
    fn default() -> Self {
        Self {
            learning_rate: 1e-4,
            warmup: 0.05,
            batch: 4,
            epochs: 1,
            weight_decay: 0.0,
            clip: 1.0,
            eval_every: None,
        }
    }
}

impl Default for AceSearcher {
    fn default() -> Self {
        Self {
            rounds: 1,
            first_round: 1,
            plans: 3,
            solutions: 4,
            draws: 8,
            temperature: 0.7,
            top_p: 0.99,
            beta: 0.1,
            nll: 0.2,
        }
    }
}
