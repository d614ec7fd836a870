//! The kinds of stage, each with its own keys.

mod offline;
mod online;
mod questions;

use hopscotch_agent::Method;
use serde::Serialize;

pub use offline::{AceSearcher, Bootstrap, DrillCounts, Pairing, Rdpo, Sft, WarmUp};
pub use online::{A2Search, Advantage, Cafe, Grpo, Online, Proposer};
pub use questions::{Filter, Mine, Sources, Write};

/// What a recipe calls the model in training, where it could name another.
pub const ITSELF: &str = "self";
/// What it calls the teacher that reads out a set's gold steps.
pub const GOLD: &str = "gold";

/// What a stage does.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Work {
    /// Learns from gold.
    Sft(Sft),
    /// Learns from pairs of the model's own plans and solutions.
    AceSearcher(AceSearcher),
    /// Learns the methods' formats.
    #[serde(rename = "warm-up")]
    WarmUp(WarmUp),
    /// Learns online from whether its answers are right.
    Grpo(Grpo),
    /// Learns online to give every right answer.
    A2Search(A2Search),
    /// Learns online when to ask for feedback.
    Cafe(Cafe),
    /// Teaches a second adapter to write questions of middling difficulty.
    Proposer(Proposer),
    /// Has that adapter write a set of questions.
    Write(Write),
    /// Adds other valid answers to questions.
    Mine(Mine),
    /// Keeps the questions on which feedback helps.
    Filter(Filter),
    /// Learns from its own failures, as a teacher repairs them.
    Bootstrap(Bootstrap),
    /// Learns to give the feedback that led to right answers.
    Rdpo(Rdpo),
}

impl Work {
    /// Whether it takes questions from sets.
    pub(crate) fn draws(&self) -> bool {
        !matches!(self, Self::Proposer(_) | Self::Write(_) | Self::Rdpo(_))
    }

    pub(crate) fn learns(&self) -> bool {
        !matches!(self, Self::Write(_) | Self::Mine(_) | Self::Filter(_))
    }

    /// Whether it changes the model that answers.
    pub(crate) fn trains_solver(&self) -> bool {
        self.learns() && !matches!(self, Self::Proposer(_))
    }

    /// Whether a later stage may name it as a set. AceSearcher's is the questions that it failed.
    pub(crate) fn gives_questions(&self) -> bool {
        !self.learns() || matches!(self, Self::AceSearcher(_))
    }

    pub(crate) fn online(&self) -> Option<&Online> {
        match self {
            Self::Grpo(Grpo { online, .. })
            | Self::A2Search(A2Search { online, .. })
            | Self::Cafe(Cafe { online, .. })
            | Self::Proposer(Proposer { online, .. }) => Some(online),
            _ => None,
        }
    }

    /// The methods that it plays; none if each question's gold decides.
    pub(crate) fn methods(&self) -> Vec<Method> {
        match self {
            Self::Sft(_) | Self::AceSearcher(_) => Vec::new(),
            Self::WarmUp(warm_up) => warm_up.methods().map(|(method, _)| method).collect(),
            Self::Grpo(Grpo { method, .. }) | Self::Mine(Mine { method, .. }) => vec![*method],
            Self::A2Search(_) => vec![Method::Ambiguous],
            Self::Cafe(_) | Self::Filter(_) | Self::Bootstrap(_) | Self::Rdpo(_) => {
                vec![Method::Feedback]
            }
            Self::Proposer(proposer) => vec![Method::Propose, proposer.method],
            Self::Write(_) => vec![Method::Propose],
        }
    }

    /// The other models that it calls on, as `--model` names them.
    pub fn advisors_mut(&mut self) -> Vec<&mut String> {
        let (named, own): (Vec<_>, _) = match self {
            Self::Mine(mine) => (mine.models.iter_mut().chain(&mut mine.judges).collect(), ITSELF),
            Self::Rdpo(rdpo) => (rdpo.judge.iter_mut().collect(), ITSELF),
            Self::Bootstrap(bootstrap) => (vec![&mut bootstrap.teacher], GOLD),
            _ => return Vec::new(),
        };
        named.into_iter().filter(|name| *name != own).collect()
    }
}
