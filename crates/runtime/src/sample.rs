//! The sample corpus and its questions, which are model-written and built into the program.

use hopscotch_data::{Passage, Question, parse_questions};

const CORPUS: &str = include_str!("../sample/corpus.jsonl");
/// The questions with their gold decompositions, as JSON lines.
pub const QUESTIONS: &str = include_str!("../sample/questions.jsonl");

/// The sample's passages.
pub fn passages() -> Vec<Passage> {
    #[derive(serde::Deserialize)]
    struct Line {
        id: String,
        contents: String,
    }
    let passage = |line| {
        let Line { id, contents } = serde_json::from_str(line).expect("the sample is tested");
        Passage::from_contents(id, &contents).with_source("sample.jsonl")
    };
    CORPUS.lines().map(passage).collect()
}

/// The sample's questions.
pub fn questions() -> Vec<Question> {
    parse_questions("sample.jsonl", QUESTIONS).expect("the sample's questions are tested")
}
