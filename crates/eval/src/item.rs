//! A question, with what it is scored against.

use hopscotch_agent::metrics::{Leeway, is_correct_with, normalize, verdict};
use hopscotch_data::Question;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A question, with what it is scored against.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Item {
    /// The file that it came from.
    pub file: String,
    /// Its id there, which need not be unique.
    pub id: String,
    /// What is asked.
    pub question: String,
    /// The table or text that it is asked about.
    pub document: Option<String>,
    /// Its type, such as `comparison`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The answers that count as right. With none, it is right to decline.
    pub golden_answers: Vec<String>,
    /// The aliases of each distinct answer. With none, `golden_answers` all spell one.
    pub answer_groups: Vec<Vec<String>>,
    /// The passages that hold the answer.
    pub supporting_ids: Vec<String>,
    /// Their titles, which count only if there are no ids.
    pub supporting_titles: Vec<String>,
}

impl Item {
    /// What is scored of `question`, which came from `file`.
    pub fn new(file: &str, question: Question) -> Self {
        Self {
            file: file.to_owned(),
            id: question.id,
            question: question.question,
            document: question.document,
            kind: question.kind,
            golden_answers: question.golden_answers,
            answer_groups: question.answer_groups,
            supporting_ids: question.supporting_ids,
            supporting_titles: question.supporting_titles,
        }
    }

    /// A hash of what the model sees, so that an episode stays good when its question is moved or
    /// its answers are corrected, and not when it is reworded.
    pub fn key(&self) -> String {
        format!("{:016x}", self.hash())
    }

    /// The number that keys a sample's random draws, whatever else is in the run.
    pub fn episode_number(&self, sample: u32) -> u64 {
        self.hash().wrapping_add(sample.into())
    }

    /// Whether `answer` is accurate. The question may ask for a percentage, and a document may state a scale.
    pub fn accepts(&self, answer: &str) -> bool {
        let question = self.question.to_lowercase();
        let percent = ["%", "percent", "per cent"].iter().any(|it| question.contains(it));
        is_correct_with(
            Leeway { percent, scale: self.document.is_some() },
            answer,
            &self.golden_answers,
        )
    }

    /// Whether the answers are a claim's label, in some spelling other than yes and no.
    pub(crate) fn has_spelt_label(&self) -> bool {
        let golds = &self.golden_answers;
        golds.iter().all(|gold| verdict(gold).is_some())
            && golds.iter().any(|gold| !matches!(normalize(gold).as_str(), "yes" | "no"))
    }

    fn hash(&self) -> u64 {
        hash([self.question.as_str(), self.document.as_deref().unwrap_or_default()])
    }
}

pub(crate) fn hash<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize().iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
}
