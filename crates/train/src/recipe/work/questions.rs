//! The stages that learn nothing, and make a set of questions for later ones.

use hopscotch_agent::Method;
use serde::{Deserialize, Serialize};

use super::ITSELF;

/// What the proposer writes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sources {
    /// The shares of one hop, two and so on.
    pub hops: Vec<f64>,
    /// Whether it is shown a passage to start from.
    pub seed_passage: bool,
}

/// The proposer writes a question on each of some passages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Write {
    /// How many passages.
    pub passages: usize,
    /// Tries at each, of which the best formed is kept.
    pub proposals: usize,
    /// Of those.
    pub temperature: f64,
    /// What it writes from.
    #[serde(flatten)]
    pub sources: Sources,
}

/// A2Search's search for other valid answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Mine {
    /// Those that are sampled: `self`, or models as `--model` names them.
    pub models: Vec<String>,
    /// Those that vote.
    pub judges: Vec<String>,
    /// How the sampled ones answer.
    pub method: Method,
    /// From each of them, for each question.
    pub samples: usize,
    /// Of those.
    pub temperature: f64,
    /// The yeses that an answer needs. By default, three quarters of the judges.
    pub votes: Option<usize>,
}

/// CAFE's choice of questions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Filter {
    /// Tries at each question.
    pub rollouts: usize,
    /// Of those.
    pub temperature: f64,
}

impl Default for Sources {
    fn default() -> Self {
        Self { hops: vec![4.0, 3.0, 2.0, 1.0], seed_passage: true }
    }
}

impl Default for Write {
    fn default() -> Self {
        Self { passages: 100, proposals: 5, temperature: 1.0, sources: Sources::default() }
    }
}

impl Default for Mine {
    fn default() -> Self {
        Self {
            models: vec![ITSELF.into()],
            judges: Vec::new(),
            method: Method::Search,
            samples: 16,
            temperature: 1.0,
            votes: None,
        }
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self { rollouts: 8, temperature: 1.0 }
    }
}
