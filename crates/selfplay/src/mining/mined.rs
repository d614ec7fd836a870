//! What mining one question found, and the question with that added.

use std::fmt;
use std::ops::AddAssign;

use hopscotch_agent::Passage;
use hopscotch_data::Question;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Version;

/// What mining one question found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mined {
    pub(super) version: Version,
    /// The aliases of each new answer, the one sampled most often first.
    pub alternatives: Vec<Vec<String>>,
    /// How much each step left.
    pub funnel: Funnel,
    /// Every answer that was put to the vote.
    pub candidates: Vec<Candidate>,
}

/// An answer that passed the filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// As its first episode spelt it.
    pub answer: String,
    /// How many episodes gave it.
    pub episodes: usize,
    /// What the judges were shown of its first episode.
    pub evidence: Vec<Passage>,
    /// Each judge's vote, in their order. `None` for one that said neither yes nor no.
    pub votes: Vec<Option<bool>>,
}

/// How much each step of mining left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Funnel {
    /// Episodes played.
    pub sampled: usize,
    /// Different answers that passed the filter.
    pub filtered: usize,
    /// Those that got enough votes.
    pub verified: usize,
    /// The new answers that they are aliases of.
    pub grouped: usize,
}

impl Mined {
    /// `question` with the new answers accepted too.
    ///
    /// Its `metadata.mined` lists them as model-labelled, after those of any earlier mining, so
    /// that they can be told from the set's own. `credit`, which says who labelled them, joins its `by`.
    pub fn added_to(&self, question: &Question, credit: &Value) -> Question {
        let mut question = question.clone();
        if question.answer_groups.is_empty() && !question.golden_answers.is_empty() {
            question.answer_groups.push(question.golden_answers.clone());
        }
        question.golden_answers.extend(self.alternatives.concat());
        question.answer_groups.extend_from_slice(&self.alternatives);

        let earlier = question.metadata.get("mined").and_then(Value::as_object);
        let mut mined = earlier.cloned().unwrap_or_default();
        let list = |key| mined.get(key).and_then(Value::as_array).cloned().unwrap_or_default();
        let (mut answers, mut by) = (list("answers"), list("by"));
        by.push(credit.clone());
        answers.extend(self.alternatives.iter().map(|aliases| json!(aliases)));
        mined.insert("label".into(), "model-labelled".into());
        mined.insert("answers".into(), answers.into());
        mined.insert("by".into(), by.into());
        question.metadata.insert("mined".into(), mined.into());
        question.metadata.insert("answer_groups".into(), json!(question.answer_groups));
        question
    }
}

impl Candidate {
    /// How many judges found that the evidence supports it.
    pub fn yes_votes(&self) -> usize {
        self.votes.iter().filter(|&&vote| vote == Some(true)).count()
    }
}

impl AddAssign for Funnel {
    fn add_assign(&mut self, other: Self) {
        self.sampled += other.sampled;
        self.filtered += other.filtered;
        self.verified += other.verified;
        self.grouped += other.grouped;
    }
}

impl fmt::Display for Funnel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sampled, filtered, verified, grouped } = self;
        write!(
            f,
            "{sampled} sampled, {filtered} past the filter, {verified} verified, {grouped} new"
        )
    }
}
