//! A run's `metrics.jsonl`, and the `history.json` that publishes it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Evaluation;

/// A line of `metrics.jsonl`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricsLine {
    /// What was measured, such as a `step` or an `eval`.
    pub kind: String,
    /// The stage or round.
    #[serde(default)]
    pub stage: String,
    /// Optimiser steps so far.
    #[serde(default)]
    pub step: usize,
    /// The measures, which each kind and each stage names for itself.
    #[serde(flatten)]
    pub values: Map<String, Value>,
}

/// A run's log as it is published, with no free text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// [`History::VERSION`].
    pub version: u32,
    /// The recipe's name.
    #[serde(default)]
    pub recipe: String,
    /// `best` or `last`: the checkpoint that was exported.
    pub checkpoint: Option<String>,
    /// The lines that hold an [`Evaluation`], in order.
    #[serde(default)]
    pub evaluations: Vec<MetricsLine>,
    /// The rest of the log.
    #[serde(default)]
    pub training: Vec<MetricsLine>,
}

impl MetricsLine {
    /// The log's name in a run's folder.
    pub const FILE: &str = "metrics.jsonl";
    /// The kind of a line that holds an [`Evaluation`].
    pub const EVAL: &str = "eval";

    /// `values` is a struct or a map.
    pub fn new(kind: &str, stage: &str, step: usize, values: impl Serialize) -> Self {
        let mut values = json!(values).as_object().cloned().unwrap_or_default();
        values.retain(|key, _| !["kind", "stage", "step"].contains(&key.as_str()));
        Self { kind: kind.into(), stage: stage.into(), step, values }
    }

    /// The line's text, with its line break.
    pub fn to_json(&self) -> String {
        format!("{}\n", json!(self))
    }

    /// The measure called `name`.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.values.get(name)?.as_f64()
    }
}

impl History {
    /// The version that is read and written.
    pub const VERSION: u32 = 1;

    /// The history of a log. It drops every measure that is text, so that a key added later cannot
    /// leak a question or a path.
    pub fn new(lines: impl IntoIterator<Item = MetricsLine>) -> Self {
        let public = |line: MetricsLine| MetricsLine { values: without_text(line.values), ..line };
        let (evaluations, training) =
            lines.into_iter().map(public).partition(|line| line.kind == MetricsLine::EVAL);
        let (version, recipe) = (Self::VERSION, String::new());
        Self { version, recipe, checkpoint: None, evaluations, training }
    }

    /// The file's text.
    pub fn to_json(&self) -> String {
        json!(self).to_string()
    }

    /// Its scores on the dev questions, in order.
    pub fn scores(&self) -> serde_json::Result<Vec<Evaluation>> {
        self.evaluations.iter().map(|line| Evaluation::deserialize(json!(line))).collect()
    }
}

fn without_text(fields: Map<String, Value>) -> Map<String, Value> {
    fn numbers(value: Value) -> Option<Value> {
        match value {
            Value::String(_) => None,
            Value::Array(list) => list.into_iter().map(numbers).collect(),
            Value::Object(fields) => Some(without_text(fields).into()),
            other => Some(other),
        }
    }
    fields.into_iter().filter_map(|(key, value)| Some((key, numbers(value)?))).collect()
}
