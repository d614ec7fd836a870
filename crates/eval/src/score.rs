//! The scores of one question.

use hopscotch_agent::metrics::{self, Hits};
use serde::Serialize;

use crate::episode::Attempt;
use crate::metric::mean;
use crate::{ByMetric, Case, Episode, Item, Metric, Outcome, shown};

/// Whether a judge took an answer to mean the same as the gold.
type Same<'a> = &'a dyn Fn(&Case) -> bool;

/// A question, what was answered, and its scores.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scored<'a> {
    /// The question.
    #[serde(flatten)]
    pub item: &'a Item,
    /// Every answer or guess, sample after sample.
    pub answers: Vec<String>,
    /// Why a sample failed, if one did. It then counts as wrong.
    pub error: Option<String>,
    /// Each metric's mean over the samples.
    #[serde(flatten)]
    pub scores: ByMetric,
    /// For each k up to the number of samples.
    pub at_k: Vec<ScoresAtK>,
    /// The time that all the samples took.
    pub seconds: f64,
}

/// Expected scores when the answers of `k` samples are pooled.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ScoresAtK {
    /// How many samples.
    pub k: usize,
    /// AnsF1@k.
    pub ans_f1: f64,
    /// Recall@k: the share of the distinct right answers that were given.
    pub answer_recall: f64,
}

impl<'a> Scored<'a> {
    /// The scores of a single try, with no judge.
    pub fn of(item: &'a Item, outcome: Outcome) -> Self {
        Self::new(item, &[&Episode::new(item, 0, 0.0, outcome).into()], true, None)
    }

    /// Whether every sample's first answer was accurate.
    pub fn is_right(&self) -> bool {
        self.scores.get(&Metric::Accuracy) == Some(&1.0)
    }

    pub(crate) fn new(
        item: &'a Item,
        attempts: &[&Attempt],
        scores_answers: bool,
        same: Option<Same>,
    ) -> Self {
        let mut samples: Vec<ByMetric> =
            attempts.iter().map(|attempt| evidence_and_cost(item, attempt)).collect();
        let mut rollouts = Vec::new();
        for (attempt, scores) in attempts.iter().zip(&mut samples).filter(|_| scores_answers) {
            if !item.golden_answers.is_empty() {
                let hits = hits(item, attempt);
                scores.extend(first_answer(item, attempt, same));
                scores.insert(Metric::AnsF1, hits.ans_f1());
                rollouts.push(hits);
            }
            scores.extend(shown::scores(item, attempt, scores.get(&Metric::AnsF1).copied()));
        }
        let average = |metric: &Metric| {
            Some((*metric, mean(samples.iter().filter_map(|scores| scores.get(metric).copied()))?))
        };
        let at_k = |k| {
            let scores = metrics::at_k(&rollouts, k)?;
            Some(ScoresAtK { k, ans_f1: scores.ans_f1, answer_recall: scores.recall })
        };
        Self {
            item,
            answers: attempts.iter().flat_map(|attempt| attempt.answers.clone()).collect(),
            error: attempts.iter().find_map(|attempt| attempt.error.clone()),
            scores: Metric::ALL.iter().filter_map(average).collect(),
            at_k: (1..).map_while(at_k).collect(),
            seconds: attempts.iter().map(|attempt| attempt.seconds).sum(),
        }
    }
}

/// Only the first answer counts here, so that listing many gains nothing.
fn first_answer(item: &Item, attempt: &Attempt, same: Option<Same>) -> ByMetric {
    let golds = respell(item, &item.golden_answers);
    let answer = respell(item, &attempt.answers).first().copied();
    let holds = |test: &dyn Fn(&str) -> bool| f64::from(answer.is_some_and(test));
    let correct = |answer: &str| item.accepts(answer);
    let mut scores = ByMetric::from([
        (Metric::Em, holds(&|answer| metrics::exact_match(answer, &golds))),
        (Metric::F1, answer.map_or(0.0, |answer| metrics::f1(answer, &golds))),
        (Metric::CoverEm, holds(&|answer| metrics::cover_match(answer, &golds))),
        (Metric::Accuracy, holds(&correct)),
    ]);
    if let Some(same) = same {
        let case = attempt.answers.first().and_then(|answer| Case::new(item, answer));
        scores.insert(Metric::Judged, case.map_or(holds(&correct), |case| same(&case).into()));
    }
    scores
}

fn hits(item: &Item, attempt: &Attempt) -> Hits {
    let groups = match item.answer_groups.as_slice() {
        [] => std::slice::from_ref(&item.golden_answers),
        groups => groups,
    };
    let references: Vec<_> = groups.iter().map(|aliases| respell(item, aliases)).collect();
    Hits::new(&respell(item, &attempt.answers), &references)
}

/// A claim's labels become yes and no, as they do in AceSearcher before it scores them.
fn respell<'a>(item: &Item, answers: &'a [String]) -> Vec<&'a str> {
    let is_claim = item.has_spelt_label();
    let respell = |answer: &'a String| match metrics::verdict(answer).filter(|_| is_claim) {
        Some(true) => "yes",
        Some(false) => "no",
        None => answer.as_str(),
    };
    answers.iter().map(respell).collect()
}

fn evidence_and_cost(item: &Item, attempt: &Attempt) -> ByMetric {
    let recall = metrics::recall_by_id(&attempt.passages, &item.supporting_ids)
        .or_else(|| metrics::recall_by_title(&attempt.passages, &item.supporting_titles));
    let (read, written) = attempt.tokens.unzip();
    let scores = [
        (Metric::Recall, recall),
        (Metric::GoldRetrieved, gold_retrieved(item, attempt).map(f64::from)),
        (Metric::Unsupported, attempt.unsupported),
        (Metric::PromptTokens, read.map(|tokens| tokens as f64)),
        (Metric::GeneratedTokens, written.map(|tokens| tokens as f64)),
        (Metric::SecondsPerQuestion, Some(attempt.seconds)),
    ];
    scores.into_iter().filter_map(|(metric, value)| Some((metric, value?))).collect()
}

/// `None` if no gold answer is of a kind that a passage could hold.
fn gold_retrieved(item: &Item, attempt: &Attempt) -> Option<bool> {
    let quotable = item.golden_answers.iter().filter(|gold| metrics::verdict(gold).is_none());
    let golds: Vec<_> = quotable.filter(|gold| !metrics::normalize(gold).is_empty()).collect();
    let is_held = |gold: &&String| attempt.passages.iter().any(|passage| passage.holds(gold));
    (!golds.is_empty()).then(|| golds.iter().any(is_held))
}
