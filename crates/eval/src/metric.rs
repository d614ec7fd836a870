//! What is measured.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

/// A value for each metric that applies.
pub type ByMetric = BTreeMap<Metric, f64>;

/// Something measured of each question.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// Exact match.
    #[strum(to_string = "EM")]
    Em,
    /// Token F1.
    F1,
    /// The answer has a gold one's whole words.
    #[strum(to_string = "Cover-EM")]
    CoverEm,
    /// The same words, signs included, or the same number.
    Accuracy,
    /// Accurate, or the same in meaning according to the judge.
    #[strum(to_string = "Judged right")]
    Judged,
    /// F1 over the set of answers.
    AnsF1,
    /// An answer was given, and not declined.
    Answered,
    /// Answered and right, of the questions that have a gold answer.
    Right,
    /// Right, of the questions that were answered. One with no gold answer counts as wrong.
    Precision,
    /// Declined, of the questions that have no gold answer.
    Declined,
    /// The share of the supporting passages that were retrieved.
    #[strum(to_string = "Passage recall")]
    Recall,
    /// A retrieved passage contains a gold answer.
    #[strum(to_string = "Gold answer retrieved")]
    GoldRetrieved,
    /// The share of the answers that are in no retrieved passage.
    #[strum(to_string = "Unsupported answers")]
    Unsupported,
    /// Tokens that the model read, cached ones included.
    #[strum(to_string = "Tokens read")]
    PromptTokens,
    /// Tokens that the model wrote.
    #[strum(to_string = "Tokens written")]
    GeneratedTokens,
    /// Time.
    #[strum(to_string = "Seconds")]
    SecondsPerQuestion,
}

impl Metric {
    /// Every metric, in the order shown.
    pub const ALL: &[Self] = Self::VARIANTS;

    /// Its name in a table.
    pub fn label(self) -> &'static str {
        self.into()
    }
}

/// `None` if there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}
