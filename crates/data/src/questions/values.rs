//! Text out of loosely typed JSON.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::Problem;
use crate::text::trim;

/// Ids and years are often written as numbers, and yes or no as a boolean.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(trim(text).to_owned()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(truth) => Some(if *truth { "yes" } else { "no" }.to_owned()),
        _ => None,
    }
}

/// A list of texts, one text, or nothing. `None` for anything else.
pub fn texts(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Array(items) => items.iter().map(text).collect(),
        single => Some(vec![text(single)?]),
    }
}

pub fn texts_at(fields: &Map<String, Value>, key: &str) -> Result<Vec<String>, Problem> {
    texts(at(fields, key)).ok_or_else(|| format!("\"{key}\" must be a list of strings"))
}

/// Null where the key is missing.
pub fn at<'a>(fields: &'a Map<String, Value>, key: &str) -> &'a Value {
    fields.get(key).unwrap_or(&Value::Null)
}

/// Nothing, for a value that is not a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The texts that are not empty, once each, in order.
pub fn distinct(mut texts: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    texts.retain(|text| !text.is_empty() && seen.insert(text.clone()));
    texts
}
