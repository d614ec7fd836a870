//! One try at a question: as it is stored, and the part of it that scoring reads.

use hopscotch_agent::{Passage, Scoring, Trace, metrics};
use serde::{Deserialize, Serialize};

use crate::Item;

/// One try at a question, as a run stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    /// The question's id, for whoever reads the file.
    pub id: String,
    /// The question's [`Item::key`].
    pub key: String,
    /// Which try, from 0.
    pub sample: u32,
    /// Its share of the time: episodes that ran together split theirs.
    pub seconds: f64,
    /// What came of it.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// What came of an [`Episode`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A method was played to its end.
    Trace(Box<Trace>),
    /// The index alone was asked, and gave these.
    Passages(Vec<Passage>),
    /// It failed, for this reason.
    Error(String),
}

impl Episode {
    /// The record of one try at `item`.
    pub fn new(item: &Item, sample: u32, seconds: f64, outcome: Outcome) -> Self {
        Self { id: item.id.clone(), key: item.key(), sample, seconds, outcome }
    }
}

/// An episode without its token ids, which are most of its size.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempt {
    /// The guesses, if it is declined.
    pub answers: Vec<String>,
    pub is_declined: bool,
    /// That of the method, if one was played to its end.
    pub scoring: Option<Scoring>,
    pub passages: Vec<Passage>,
    pub unsupported: Option<f64>,
    /// Read, and written.
    pub tokens: Option<(usize, usize)>,
    pub seconds: f64,
    pub error: Option<String>,
}

impl From<Episode> for Attempt {
    fn from(episode: Episode) -> Self {
        let mut attempt = Self { seconds: episode.seconds, ..Self::default() };
        match episode.outcome {
            Outcome::Trace(trace) => {
                attempt.answers = trace.answers();
                attempt.answers.retain(|answer| !answer.trim().is_empty());
                attempt.is_declined = trace.is_declined() || attempt.answers.is_empty();
                attempt.scoring = Some(trace.method.info().scoring);
                attempt.passages =
                    trace.steps().into_iter().flat_map(|step| step.passages).collect();
                attempt.unsupported =
                    metrics::unsupported_rate(trace.findings().iter().map(|finding| finding.found));
                attempt.tokens =
                    Some(trace.generations().fold((0, 0), |(read, written), reply| {
                        (read + reply.prompt_ids.len(), written + reply.ids.len())
                    }));
            }
            Outcome::Passages(passages) => attempt.passages = passages,
            Outcome::Error(error) => attempt.error = Some(error),
        }
        attempt
    }
}
