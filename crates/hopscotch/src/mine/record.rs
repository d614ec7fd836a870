//! The data set that `mine` writes, in FlashRAG's form.

use anyhow::Result;
use hopscotch_data::Question;
use hopscotch_selfplay::mining::Mined;
use serde_json::Value;

/// A line for each question. One with no result is written as it was read.
pub fn lines(
    questions: &[Question],
    results: &[Option<&Mined>],
    credit: &Value,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (question, mined) in questions.iter().zip(results) {
        let question =
            mined.map_or_else(|| question.clone(), |mined| mined.added_to(question, credit));
        serde_json::to_writer(&mut bytes, &question.to_record())?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}
