//! The sample corpus and its questions, which are model-written and built into the program.

use hopscotch_data::{Question, read_questions};
use hopscotch_search::{Corpus, Passage};

const CORPUS: &str = include_str!("../sample/corpus.jsonl");
/// The questions with their gold decompositions, as JSON lines.
pub const QUESTIONS: &str = include_str!("../sample/questions.jsonl");

/// The sample's passages.
pub fn passages() -> Vec<Passage> {
    let mut corpus = Corpus::new();
    corpus.add("sample.jsonl", CORPUS.as_bytes()).expect("the sample corpus is tested");
    corpus.into_passages()
}

/// The sample's questions.
pub fn questions() -> Vec<Question> {
    read_questions("sample.jsonl", QUESTIONS.as_bytes()).expect("the sample's questions are tested")
}
