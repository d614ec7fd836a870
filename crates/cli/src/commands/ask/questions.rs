//! A file of questions in FlashRAG's form.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hopscotch_agent::check_question;
use serde_json::Value;

use crate::input::read_text;

const EXAMPLE: &str =
    r#"{"id": "1", "question": "Who directed Jaws?", "golden_answers": ["Steven Spielberg"]}"#;

pub struct Question {
    /// The line's number, if it has no id.
    pub id: String,
    pub question: String,
    /// Empty for a question that is not to be scored.
    pub golden_answers: Vec<String>,
}

pub fn read(path: &Path) -> Result<Vec<Question>> {
    let name = path.display();
    let mut questions = Vec::new();
    for (json, line) in read_text(path)?.lines().zip(1..) {
        let json = json.trim_start_matches('\u{feff}');
        if !json.trim().is_empty() {
            let explain =
                |cause| anyhow!("{name}, line {line}: {cause}; each line must be like {EXAMPLE}");
            questions.push(parse(json, line).map_err(explain)?);
        }
    }
    ensure!(!questions.is_empty(), "{name} has no questions; each line must be like {EXAMPLE}");
    Ok(questions)
}

fn parse(json: &str, line: usize) -> Result<Question> {
    let row: Value = serde_json::from_str(json)
        .map_err(|error| anyhow!("this is not valid JSON at column {}", error.column()))?;
    let question = row["question"].as_str().context("there is no \"question\" string")?;
    let Ok(question) = check_question(question) else { bail!("the question is empty") };
    let golden_answers = match &row["golden_answers"] {
        Value::Null => Some(Vec::new()),
        Value::Array(answers) => answers.iter().map(text).collect(),
        answer => text(answer).map(|answer| vec![answer]),
    };
    Ok(Question {
        id: text(&row["id"]).unwrap_or_else(|| line.to_string()),
        question: question.to_owned(),
        golden_answers: golden_answers.context("\"golden_answers\" is not a list of strings")?,
    })
}

/// Ids and years are often written as numbers.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
