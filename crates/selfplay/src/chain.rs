//! A question that we made ourselves, in the form that a set's reader would give it.

use hopscotch_agent::Passage;
use hopscotch_data::Question;
use serde_json::json;

/// One hop, whose question writes `#k` for the answer to the k-th.
pub struct Link<'a> {
    /// What is asked.
    pub question: String,
    /// Its answer.
    pub answer: String,
    /// Where that stands.
    pub passage: &'a Passage,
}

/// With no `links`, the question has an answer and no other gold.
pub fn chain_question(id: String, asked: &str, answer: &str, links: &[Link]) -> Question {
    let (golden_answers, answer_groups) = (vec![answer.into()], vec![vec![answer.into()]]);
    let mut question = Question {
        id,
        question: asked.into(),
        golden_answers,
        answer_groups,
        ..Question::default()
    };
    if links.is_empty() {
        return question;
    }
    question.kind = Some(format!("{}-hop", links.len()));
    question.supporting_ids = links.iter().map(|link| link.passage.id.clone()).collect();
    let step = |link: &Link| json!({"question": link.question, "answer": link.answer, "passage_id": link.passage.id});
    let metadata = [
        ("type", json!(question.kind)),
        ("hops", json!(links.len())),
        ("supporting_ids", json!(question.supporting_ids)),
        ("decomposition", links.iter().map(step).collect()),
    ];
    question.metadata.extend(metadata.map(|(key, value)| (key.to_owned(), value)));
    question
}
