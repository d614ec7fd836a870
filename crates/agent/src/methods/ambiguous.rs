//! A2Search's method: a [dialogue](crate::dialogue) that ends on a list of answers.

use serde_json::Value;

pub(crate) use crate::dialogue::Dialogue as Section;
use crate::dialogue::{self, Ending, strings};
use crate::episode::Episode;
use crate::metrics::normalize;
use crate::{Fault, MethodInfo, Result, Scoring};

pub const INFO: MethodInfo = MethodInfo {
    name: "ambiguous",
    label: "Every answer",
    description: "It lists each answer that the question admits.",
    scoring: Scoring::AnswerSet,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/ambiguous.toml");

pub async fn play(episode: &mut Episode<'_>, pack: &Section) -> Result<()> {
    let listed = dialogue::solve(episode, pack).await?.map(|Ending { stage, answer, .. }| {
        let (answers, is_in_form) = answers(&answer);
        if !is_in_form && !answer.is_empty() {
            episode.malformed(stage, Fault::Form, r#"The answer is not {"answers": [...]}."#);
        }
        answers
    });
    dialogue::conclude(episode, pack, listed.unwrap_or_default());
    Ok(())
}

/// The answers in `block`, with those that are the same merged, and whether it is A2Search's
/// `{"answers": [...]}`. A list alone, or one plain answer, is read too.
fn answers(block: &str) -> (Vec<String>, bool) {
    let parsed = serde_json::from_str(block).unwrap_or(Value::Null);
    let given = match block.starts_with(['{', '[']) {
        true => strings(parsed.get("answers").unwrap_or(&parsed)),
        false => strings(&block.into()),
    };
    let mut answers: Vec<String> = Vec::new();
    for answer in given {
        if answers.iter().all(|kept| normalize(kept) != normalize(&answer)) {
            answers.push(answer);
        }
    }
    let is_in_form = parsed["answers"].is_array() && !answers.is_empty();
    (answers, is_in_form)
}
