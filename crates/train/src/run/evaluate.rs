//! Scoring the current weights on dev, greedily and as they would be exported.

use std::collections::BTreeMap;
use std::fmt;

use hopscotch_agent::{Cast, Trace, metrics};
use hopscotch_selfplay::is_right;
use serde::{Deserialize, Serialize};

use super::Run;
use super::episodes::{Episodes, Outcome, task, tokens};
use super::journal::read_lines;
use super::policy::{EPISODES_AT_ONCE, Weights};
use crate::Result;

/// A checkpoint's score on dev.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The stage or round that it was taken in; `start` before any.
    pub stage: String,
    /// Optimiser steps so far.
    pub step: usize,
    /// Questions.
    pub n: usize,
    /// The share answered rightly: by exact match, a verdict, or a number within tolerance.
    pub em: f64,
    /// Token F1.
    pub f1: f64,
    /// For each type of question.
    pub by_type: BTreeMap<String, Share>,
    /// The change in EM since the stage before.
    pub difference: Option<Difference>,
}

/// EM on some of the questions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Share {
    /// How many.
    pub n: usize,
    /// Their EM.
    pub em: f64,
}

/// A paired difference, with its 95% bootstrap interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The stage whose last score it is measured from.
    pub since: String,
    /// Now, less then.
    pub mean: f64,
    /// The interval's ends.
    pub low: f64,
    /// See `low`.
    pub high: f64,
}

#[derive(Serialize, Deserialize)]
struct Answered {
    id: String,
    golden_answers: Vec<String>,
    right: bool,
    trace: Trace,
}

impl Run<'_> {
    /// Scores, logs, and keeps the checkpoint if it is the best. A step is scored once.
    pub(super) fn evaluate(&mut self) -> Result<()> {
        let step = self.cursor.step;
        if self.setup.data.dev.is_empty() || self.cursor.scores.iter().any(|it| it.step == step) {
            return Ok(());
        }
        // The journal of answers must never outlive the weights that gave them.
        self.save()?;
        let evaluation = self.score()?;
        self.metrics.record("eval", &evaluation.stage, step, &evaluation)?;
        // A tie goes to the later one, which has learned more.
        if self.cursor.scores.iter().all(|earlier| earlier.em < evaluation.em + 1e-9) {
            self.policy.write(&self.folder, "best")?;
        }
        self.watch.status.dev = Some(evaluation.em);
        self.watch.note(evaluation.to_string());
        self.cursor.scores.push(evaluation);
        self.save()
    }

    fn score(&mut self) -> Result<Evaluation> {
        let (setup, step, stage) = (self.setup, self.cursor.step, self.watch.status.stage.clone());
        let questions: Vec<_> = setup.data.dev.iter().collect();
        let (scheduler, options) = self.policy.engine(Weights::Exported, &stage)?;
        let policy = scheduler.policy(&options);
        let answer = async |place: usize| {
            let (question, cast) =
                (questions[place], Cast::new(&setup.pack, &policy, setup.retriever()));
            let trace = hopscotch_agent::run(task(question), cast, |_| {}).await?;
            let right = is_right(trace.method, trace.answer(), &question.golden_answers);
            let (id, golden_answers) = (question.id.clone(), question.golden_answers.clone());
            Ok(Answered { id, golden_answers, right, trace })
        };
        let (mut rights, mut overlaps) = (Vec::new(), Vec::new());
        let episodes = Episodes {
            scheduler,
            device: &setup.engine,
            questions: &questions,
            at_once: EPISODES_AT_ONCE,
            journal: self.folder.join(&answers_file(step)),
            activity: "scoring",
        };
        episodes.play(&mut self.watch, answer, |answered, _| {
            rights.push(f64::from(answered.as_ref().is_some_and(|it| it.right)));
            overlaps.push(answered.as_ref().map_or(0.0, |it| match it.right {
                true => 1.0,
                false => metrics::f1(it.trace.answer(), &it.golden_answers),
            }));
            answered.map_or(0, |it| tokens(&it.trace))
        })?;

        let mut typed = BTreeMap::<String, Vec<f64>>::new();
        for (question, &right) in questions.iter().zip(&rights) {
            question
                .kind
                .iter()
                .for_each(|kind| typed.entry(kind.clone()).or_default().push(right));
        }
        let share =
            |(kind, own): (String, Vec<f64>)| (kind, Share { n: own.len(), em: mean(&own) });
        Ok(Evaluation {
            difference: self.difference(&stage, &rights),
            stage,
            step,
            n: rights.len(),
            em: mean(&rights),
            f1: mean(&overlaps),
            by_type: typed.into_iter().map(share).collect(),
        })
    }

    /// `None` if no earlier stage was scored, or its answers have been deleted.
    fn difference(&self, stage: &str, rights: &[f64]) -> Option<Difference> {
        let earlier = self.cursor.scores.iter().rev().find(|earlier| earlier.stage != stage)?;
        let mut before = Vec::new();
        let keep = |outcome: Outcome<Answered>| {
            before.push(f64::from(matches!(outcome, Outcome::Played(it) if it.right)));
        };
        read_lines(&self.folder.join(&answers_file(earlier.step)), keep).ok()?;
        let changes: Vec<f64> = rights.iter().zip(&before).map(|(now, then)| now - then).collect();
        let [low, high] =
            hopscotch_eval::interval(&changes).filter(|_| before.len() == rights.len())?;
        Some(Difference { since: earlier.stage.clone(), mean: mean(&changes), low, high })
    }
}

fn answers_file(step: usize) -> String {
    format!("dev/step-{step}.jsonl")
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stage, step, n, em, f1, .. } = self;
        write!(f, "{stage}, step {step}: EM {em:.3} and F1 {f1:.3} on {n} dev questions")?;
        let Some(Difference { since, mean, low, high }) = &self.difference else { return Ok(()) };
        write!(f, "; {mean:+.3} since {since} (95% interval {low:+.3} to {high:+.3})")
    }
}
