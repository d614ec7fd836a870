//! A checkpoint's scores on dev.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A checkpoint's scores on dev.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// The stage or round that it was taken in; `start` before any.
    pub stage: String,
    /// Optimiser steps so far.
    pub step: usize,
    /// Over all the questions.
    #[serde(flatten)]
    pub scores: Scores,
    /// The share of the answers that stand in none of the passages read.
    #[serde(default)]
    pub unsupported: Option<f64>,
    /// For each set.
    #[serde(default)]
    pub by_set: BTreeMap<String, SetScores>,
    /// The change in accuracy since the stage before.
    pub difference: Option<Difference>,
}

/// The scores on one set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetScores {
    /// Over the set.
    #[serde(flatten)]
    pub scores: Scores,
    /// For each type of question that it names.
    pub by_type: BTreeMap<String, Scores>,
}

/// Means over some questions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// How many.
    pub n: usize,
    /// Exact match, or for a claim the same verdict.
    pub em: f64,
    /// Token F1.
    pub f1: f64,
    /// As `em`, with a tolerance for a program's number; AnsF1 for `ambiguous`. It chooses the best checkpoint.
    pub accuracy: f64,
}

/// A paired difference, with its 95% bootstrap interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// The stage or round whose last score it is measured from. A [`History`](crate::History) leaves it out.
    #[serde(default)]
    pub since: String,
    /// Now, less then.
    pub mean: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Scores {
    /// The mean of single questions' scores.
    pub fn mean(each: &[Self]) -> Self {
        let mean =
            |score: fn(&Self) -> f64| each.iter().map(score).sum::<f64>() / each.len() as f64;
        let [em, f1, accuracy] = [mean(|it| it.em), mean(|it| it.f1), mean(|it| it.accuracy)];
        Self { n: each.len(), em, f1, accuracy }
    }
}

impl Evaluation {
    /// The most accurate. A tie goes to the later one, which has learned more.
    pub fn best<'a>(all: impl IntoIterator<Item = &'a Self>) -> Option<&'a Self> {
        all.into_iter().max_by_key(|it| (it.scores.accuracy * 1e9).round() as u64)
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, step, scores: Scores { n, em, f1, accuracy }, .. } = self;
        let tolerant =
            if accuracy == em { String::new() } else { format!("accuracy {accuracy:.3}, ") };
        write!(
            f,
            "{stage}, step {step}: {tolerant}EM {em:.3} and F1 {f1:.3} on {n} dev questions"
        )?;
        let Some(Difference { since, mean, low, high }) = &self.difference else { return Ok(()) };
        write!(f, "; {mean:+.3} since {since} (95% interval {low:+.3} to {high:+.3})")
    }
}
