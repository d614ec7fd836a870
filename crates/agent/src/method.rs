//! What the rest of Hopscotch needs to know of a method. Each module in `methods` states it.

use std::{fmt, str::FromStr};

use crate::{Error, Method, Result};

/// The facts about a [`Method`].
#[derive(Clone, Copy, Debug)]
pub struct MethodInfo {
    /// Its name on the command line, in packs and in traces.
    pub name: &'static str,
    /// What the page calls it.
    pub label: &'static str,
    /// What it does, in a sentence for visitors.
    pub description: &'static str,
    /// What it is asked.
    pub input: Input,
    /// Whether it needs a [`Retriever`](crate::Retriever).
    pub searches: bool,
    /// Whether its first call writes a plan, which [`draw_plan`](crate::draw_plan) can make alone.
    pub plans: bool,
    /// Whether it may ask a critic for feedback.
    pub has_critic: bool,
    /// When its answer is right.
    pub scoring: Scoring,
}

/// What a method is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A question.
    Question,
    /// A claim, to which the answer is `Yes` or `No`.
    Claim,
    /// A question about a [document](crate::Task::document).
    Document,
    /// A passage to write a question about.
    Passage,
}

/// How a method's answer is compared with the gold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scoring {
    /// By [`exact_match`](crate::metrics::exact_match).
    ExactMatch,
    /// By its [`verdict`](crate::metrics::verdict).
    Verdict,
    /// Within the tolerance of [`numbers_match`](crate::metrics::numbers_match).
    Number,
    /// All of its answers, by [AnsF1](crate::metrics::Hits::ans_f1).
    AnswerSet,
}

impl MethodInfo {
    /// What holds of most methods.
    pub(crate) const USUAL: Self = Self {
        name: "",
        label: "",
        description: "",
        input: Input::Question,
        searches: true,
        plans: false,
        has_critic: false,
        scoring: Scoring::ExactMatch,
    };
}

impl Method {
    /// Its name on the command line, in packs and in traces.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether it needs a [`Retriever`](crate::Retriever).
    pub fn searches(self) -> bool {
        self.info().searches
    }

    /// The names of those in [`Method::ALL`] that `suit`, for a message.
    pub fn names(suit: impl Fn(&MethodInfo) -> bool) -> String {
        let all = Self::ALL.iter().map(|method| method.info());
        all.filter(|info| suit(info)).map(|info| info.name).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let known = Self::ALL.iter().copied().find(|method| method.name() == name);
        known.ok_or_else(|| Error::UnknownMethod(name.into()))
    }
}
