//! The sample corpus and its questions, which are model-written and built into the program.

use hopscotch_search::{Corpus, Passage};
use serde::Deserialize;

const CORPUS: &str = include_str!("../sample/corpus.jsonl");
/// The questions with their gold decompositions, as JSON lines.
pub const QUESTIONS: &str = include_str!("../sample/questions.jsonl");

/// A question, in FlashRAG's form.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// Unique in the sample.
    pub id: String,
    /// What is asked.
    pub question: String,
    /// The answers that count as right.
    pub golden_answers: Vec<String>,
    /// What kind of question it is, and where its answer lies.
    pub metadata: Metadata,
}

/// What the sample says about a [`Question`].
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Metadata {
    /// Its kind, such as `bridge`, `comparison` or `ambiguous`.
    #[serde(rename = "type")]
    pub kind: String,
    /// How many facts it takes.
    pub hops: usize,
    /// The passages that hold them.
    pub supporting_ids: Vec<String>,
}

/// The sample's passages.
pub fn passages() -> Vec<Passage> {
    let mut corpus = Corpus::new();
    corpus.add("sample.jsonl", CORPUS.as_bytes()).expect("the sample corpus is tested");
    corpus.into_passages()
}

/// The sample's questions.
pub fn questions() -> Vec<Question> {
    QUESTIONS
        .lines()
        .map(|line| serde_json::from_str(line).expect("the sample's questions are tested"))
        .collect()
}
