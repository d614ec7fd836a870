//! The prompts of AceSearcher's checkpoints, read from the Python strings in their model card.
//!
//! As in the authors' evaluation code, and unlike the card's own examples, a claim's parts are
//! asked like sub-questions and its verdict is given without the passages.

use toml::{Table, Value};

use crate::template::{Template, Values, plain};

/// Each call that the card words, and the placeholders by which its string is known. Of two
/// strings that have the same ones, the first is meant.
const CALLS: [(&str, &str, &[&str]); 8] = [
    ("decompose", "plan", &["question"]),
    ("decompose", "hop", &["context_text", "sub_q"]),
    ("decompose", "answer", &["final_prompt", "original_question", "passages", "sub_answer_text"]),
    ("verify", "plan", &["claim"]),
    ("verify", "hop", &["context_text", "sub_q"]),
    ("verify", "answer", &["original_question", "passages", "sub_answer_text"]),
    ("program", "plan", &["passage", "question"]),
    ("program", "write", &["decompose", "passage", "question"]),
];

/// What each of the card's placeholders becomes.
const OURS: [(&str, &str); 10] = [
    ("question", "{question}"),
    ("claim", "{question}"),
    ("sub_q", "{question}"),
    ("original_question", "{question}"),
    ("context_text", "{passages}"),
    ("passages", "{passages}"),
    ("sub_answer_text", "{steps}"),
    ("final_prompt", "a short span"),
    ("passage", "{document}"),
    ("decompose", "{plan}"),
];

/// The pack `settings`, as TOML, with the card's wording in place of its own.
pub(super) fn reword(settings: &str, card: &str) -> Result<String, String> {
    let card = card.replace("\r\n", "\n");
    let strings: Vec<String> = card.split(r#"""""#).skip(1).step_by(2).map(unescape).collect();
    let ours = OURS.iter().fold(Values::default(), |values, (name, ours)| values.text(name, ours));
    let mut pack: Table = settings.parse().map_err(|error| format!("{error}"))?;
    pack.insert("name".into(), "model-card".into());
    for (section, call, wanted) in CALLS {
        let string = strings.iter().find(|string| placeholders(string) == wanted);
        let mut string = string.map(String::as_str).ok_or_else(|| {
            let wanted = wanted.join("}, {");
            format!(
                "it has no prompt with {{{wanted}}}; give an AceSearcher model card or a TOML pack"
            )
        })?;
        if (section, call) == ("verify", "answer") {
            string = string.split_once("{passages}").map_or(string, |(_, rest)| rest.trim_start());
        }
        let reworded = Template::from(string.to_owned()).fill(&ours);
        if let Some(Value::Table(call)) = pack.get_mut(section).and_then(|s| s.get_mut(call)) {
            call.insert("user".into(), plain(&reworded).into());
        }
    }
    Ok(pack.to_string())
}

fn placeholders(string: &str) -> Vec<String> {
    let template = Template::from(string.to_owned());
    let mut names: Vec<String> = template.placeholders().map(str::to_owned).collect();
    names.sort();
    names.dedup();
    names
}

/// The value of a Python string literal's body. Like Python, it keeps an escape that it does not know.
fn unescape(body: &str) -> String {
    let mut value = String::new();
    let mut characters = body.chars();
    while let Some(c) = characters.next() {
        match (c == '\\').then(|| characters.next()).flatten() {
            None => value.push(c),
            Some('\n') => {}
            Some('n') => value.push('\n'),
            Some('t') => value.push('\t'),
            Some(quoted @ ('\\' | '\'' | '"')) => value.push(quoted),
            Some(other) => value.extend([c, other]),
        }
    }
    value
}
