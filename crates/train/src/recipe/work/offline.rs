//! The stages that make all of a round's examples, and then learn from them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hopscotch_agent::Method;
use hopscotch_selfplay::acesearcher::PairKind;
use hopscotch_synth::Part;
use serde::{Deserialize, Serialize};

use super::super::Sets;
use super::GOLD;

/// Supervised fine-tuning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sft {
    /// Files of chats, a JSON object a line.
    pub chats: Vec<PathBuf>,
    /// The most tokens of sft_examples, prompts included.
    pub tokens: Option<usize>,
    /// How often each part's lessons are taken: 0 leaves it out, and one not named has 1.
    pub mix: BTreeMap<Part, f64>,
    /// Questions built by rule, spread evenly among the sets'.
    pub drills: DrillCounts,
    /// The share of plans that are also taught for their question as a visitor might type it.
    pub typed: f64,
}

/// How many questions of each kind are built by rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DrillCounts {
    /// To be split into hops.
    pub plans: usize,
    /// To be settled from their hops' answers.
    pub comparisons: usize,
    /// To be answered from a passage.
    pub reading: usize,
    /// To be split into questions, and judged from their answers.
    pub claims: usize,
    /// To be answered by a program.
    pub tables: usize,
}

impl DrillCounts {
    pub(crate) fn any(self) -> bool {
        self != Self::default()
    }

    pub(crate) fn need_corpus(self) -> bool {
        Self { tables: 0, ..self }.any()
    }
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
    /// The least log-probability of a plan that is solved, and of a reply that `forks` compares.
    pub floor: Option<f64>,
    /// Which replies are paired.
    pub pairing: Pairing,
    /// How often each kind of pair is taken: 0 leaves it out, and one not named has 1.
    pub mix: BTreeMap<PairKind, f64>,
    /// The kinds of reply that are also imitated, in each group's likeliest right solution.
    pub imitate: Vec<PairKind>,
    /// DPO's β.
    pub beta: f64,
    /// The weight of the chosen reply's likelihood.
    pub nll: f64,
}

/// Which of a group's replies are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pairing {
    /// The paper's: the best plan with the worst, and a plan's best solutions with its worst.
    Extremes,
    /// At each prompt, the best reply with the likeliest of those that fared clearly worse.
    Forks,
}

/// Whole episodes to imitate. With no sets, its questions are built by rule from the corpus.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct WarmUp {
    /// The methods, each with its share of the tokens.
    pub methods: Sets,
    /// The most tokens, prompts included.
    pub tokens: usize,
    /// The shares of one hop, two and so on, among questions built by rule.
    pub hops: Vec<f64>,
    /// For `ambiguous`, the share of the questions that have several answers, while those last.
    pub several: f64,
}

/// CAFE's first stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bootstrap {
    /// `gold`, or a model as `--model` names it.
    pub teacher: String,
    /// Tries at each question.
    pub rollouts: usize,
    /// Of those.
    pub temperature: f64,
}

/// CAFE's update of the critic, from the rollouts of the latest `cafe` round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Rdpo {
    /// The least that two histories must share.
    pub similarity: f64,
    /// The most times that one feedback may be longer than the other.
    pub length_ratio: f64,
    /// A model that removes unsound pairs.
    pub judge: Option<String>,
    /// DPO's β.
    pub beta: f64,
    /// The weight of the chosen reply's likelihood.
    pub nll: f64,
    /// Imitates the chosen feedback, in place of DPO.
    pub imitate: bool,
}

impl WarmUp {
    /// The methods that a teacher can demonstrate.
    pub(crate) const METHODS: [Method; 5] =
        [Method::Search, Method::Ambiguous, Method::Feedback, Method::Propose, Method::Decompose];

    pub(crate) fn methods(&self) -> impl Iterator<Item = (Method, f64)> {
        let weighted = |method: Method| Some((method, *self.methods.0.get(method.name())?));
        Self::METHODS.into_iter().filter_map(weighted).filter(|(_, weight)| *weight > 0.0)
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
            floor: None,
            pairing: Pairing::Extremes,
            mix: BTreeMap::new(),
            imitate: Vec::new(),
            beta: 0.1,
            nll: 0.2,
        }
    }
}

impl Default for WarmUp {
    fn default() -> Self {
        let methods = Sets([(Method::Search.name().to_owned(), 1.0)].into());
        Self { methods, tokens: 60_000, hops: super::Sources::default().hops, several: 0.5 }
    }
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { teacher: GOLD.into(), rollouts: 1, temperature: 1.0 }
    }
}

impl Default for Rdpo {
    fn default() -> Self {
        Self {
            similarity: 0.7,
            length_ratio: 2.0,
            judge: None,
            beta: 0.1,
            nll: 0.0,
            imitate: false,
        }
    }
}
