//! The data set that `mine` writes, in FlashRAG's form.

use anyhow::Result;
use hopscotch_data::{Paragraph, Question};
use hopscotch_selfplay::mining::Mined;
use serde_json::{Value, json};

/// A line for each question. One with no result is written as it was read.
pub fn lines(
    questions: &[Question],
    results: &[Option<&Mined>],
    credit: &Value,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (question, mined) in questions.iter().zip(results) {
        let question = mined
            .map_or_else(|| question.clone(), |mined| credited(mined.added_to(question), credit));
        serde_json::to_writer(&mut bytes, &record(question))?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

/// `by` is a list, since a mined file may be mined again by other models.
fn credited(mut question: Question, credit: &Value) -> Question {
    let mined = &mut question.metadata["mined"];
    let mut by = mined["by"].as_array().cloned().unwrap_or_default();
    by.push(credit.clone());
    mined["by"] = by.into();
    question
}

fn record(question: Question) -> Value {
    let Question { id, question, golden_answers, paragraphs, mut metadata, .. } = question;
    // Reading took them out of the metadata.
    if !paragraphs.is_empty() {
        let paragraph = |Paragraph { title, text, supporting, .. }| json!({"title": title, "paragraph_text": text, "is_supporting": supporting});
        metadata.insert("paragraphs".into(), paragraphs.into_iter().map(paragraph).collect());
    }
    json!({"id": id, "question": question, "golden_answers": golden_answers, "metadata": metadata})
}
