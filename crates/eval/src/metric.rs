//! What is measured.

use std::collections::BTreeMap;

use serde::Serialize;

/// A value for each metric that applies.
pub type ByMetric = BTreeMap<Metric, f64>;

/// Something measured of each question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// Exact match.
    Em,
    /// Token F1.
    F1,
    /// The answer contains a gold one.
    CoverEm,
    /// Exact match, with a tolerance for numbers.
    Accuracy,
    /// Accurate, or the same in meaning according to the judge.
    Judged,
    /// F1 over the set of answers.
    AnsF1,
    /// The share of the supporting passages that were retrieved.
    Recall,
    /// A retrieved passage contains a gold answer.
    GoldRetrieved,
    /// The share of the answers that are in no retrieved passage.
    Unsupported,
    /// Tokens that the model read, cached ones included.
    PromptTokens,
    /// Tokens that the model wrote.
    GeneratedTokens,
    /// Time.
    SecondsPerQuestion,
}

impl Metric {
    /// Every metric, in the order shown.
    pub const ALL: &[Self] = &[
        Self::Em,
        Self::F1,
        Self::CoverEm,
        Self::Accuracy,
        Self::Judged,
        Self::AnsF1,
        Self::Recall,
        Self::GoldRetrieved,
        Self::Unsupported,
        Self::PromptTokens,
        Self::GeneratedTokens,
        Self::SecondsPerQuestion,
    ];

    /// Its name in a table.
    pub fn label(self) -> &'static str {
        match self {
            Self::Em => "EM",
            Self::F1 => "F1",
            Self::CoverEm => "Cover-EM",
            Self::Accuracy => "Accuracy",
            Self::Judged => "Judged right",
            Self::AnsF1 => "AnsF1",
            Self::Recall => "Passage recall",
            Self::GoldRetrieved => "Gold answer retrieved",
            Self::Unsupported => "Unsupported answers",
            Self::PromptTokens => "Tokens read",
            Self::GeneratedTokens => "Tokens written",
            Self::SecondsPerQuestion => "Seconds",
        }
    }
}

/// `None` if there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
