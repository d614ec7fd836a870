//! Reading one turn of the model: its thought, and what it asks to be done.
//!
//! Only text that the model wrote comes here, so a tag inside a passage is never an action.

use serde_json::Value;

use super::section::Protocol;
use crate::extract::last_block;
use crate::{Action, Method};

/// The most queries that one call may make.
const MOST_QUERIES: usize = 8;

/// The `<think>` block that `turn` opens with, if it is closed.
pub fn thought(turn: &str) -> Option<String> {
    let (thought, _) = turn.trim_start().strip_prefix("<think>")?.split_once("</think>")?;
    Some(thought.trim().to_owned())
}

/// The turn's action, or a sentence on why it has none.
pub fn action(turn: &str, protocol: Protocol, method: Method) -> Result<Action, &'static str> {
    let search = if protocol == Protocol::Tags { "search" } else { "tool_call" };
    let mut tags = vec![search, "answer"];
    if method.info().has_critic {
        tags.extend(["plan", "request_feedback"]);
    }
    let mut blocks: Vec<_> =
        tags.iter().filter_map(|&tag| Some((first_block(turn, tag)?, tag))).collect();
    if method.info().has_critic && blocks.len() > 1 {
        return Err("The turn holds more than one action.");
    }
    // Search-R1 takes the first block. In a chat with tools, a call comes before any answer.
    if protocol == Protocol::Tags {
        blocks.sort_unstable();
    }
    let &((_, content), tag) = blocks.first().ok_or("The turn holds no complete action.")?;
    match tag {
        "search" if content.is_empty() => Err("The search has no query."),
        "search" => Ok(Action::Search { queries: vec![content.to_owned()] }),
        "tool_call" => match tool_calls(turn).concat() {
            none if none.is_empty() => queries(content).map(|queries| Action::Search { queries }),
            queries => Ok(Action::Search { queries }),
        },
        "plan" => Ok(Action::Plan { text: content.to_owned() }),
        "request_feedback" => Ok(Action::RequestFeedback),
        _ => Ok(Action::Answer { text: last_block(turn, tag).unwrap_or(content).to_owned() }),
    }
}

/// The queries of each call in `turn` that can be read.
pub fn tool_calls(turn: &str) -> Vec<Vec<String>> {
    let calls = turn.split_inclusive("</tool_call>").filter_map(|it| first_block(it, "tool_call"));
    calls.filter_map(|(_, call)| queries(call).ok()).collect()
}

/// Where the first `</tag>` that closes something is, and what it closes.
fn first_block<'a>(turn: &'a str, tag: &str) -> Option<(usize, &'a str)> {
    let open = format!("<{tag}>");
    let start = turn.find(&open)?;
    let end = start + turn[start..].find(&format!("</{tag}>"))?;
    Some((end, turn[..end].rsplit_once(&open)?.1.trim()))
}

/// Dr. Zero's `query_list` and CAFE's `query` are both taken.
fn queries(call: &str) -> Result<Vec<String>, &'static str> {
    let call: Value = serde_json::from_str(call).map_err(|_| "The call is not valid JSON.")?;
    if call["name"] != "search" {
        return Err("The call is not to search, which is the only function.");
    }
    let given = call["arguments"].get("query_list").unwrap_or(&call["arguments"]["query"]);
    match strings(given) {
        queries if queries.is_empty() => Err("The call has no query."),
        queries if queries.len() > MOST_QUERIES => Err("The call has more than 8 queries."),
        queries => Ok(queries),
    }
}

/// The strings and numbers of a list, or of a lone value, trimmed and not empty.
pub fn strings(value: &Value) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts = items.iter().filter_map(|item| match item {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    });
    texts.filter(|text| !text.is_empty()).collect()
}
