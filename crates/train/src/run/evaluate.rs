//! Scoring the current weights on dev: greedily, as they would be exported, and by `eval`'s scorer.

use std::collections::{BTreeMap, BTreeSet};

use hopscotch_agent::{Scoring, Trace};
use hopscotch_data::Journal;
use hopscotch_eval::{self as eval, Comparison, Item, Metric, Scored, Summary};
use hopscotch_formats::{Difference, Evaluation, MetricsLine, Scores, SetScores};
use serde::{Deserialize, Serialize};

use super::episodes::{Episodes, Outcome, task, tokens};
use super::{Precision, Training, Weights};
use crate::Result;
use crate::error::invalid;

/// A line of `dev/step-N.jsonl`.
#[derive(Serialize, Deserialize)]
struct Answered {
    id: String,
    golden_answers: Vec<String>,
    right: bool,
    /// For a method that gives several answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ans_f1: Option<f64>,
    trace: Trace,
}

/// The dev questions, as the scorer takes them.
pub(super) struct DevSet {
    items: Vec<Item>,
    /// What a run calls accuracy, and chooses its best checkpoint by.
    accuracy: Metric,
}

/// Scores, logs, and keeps the checkpoint if it is the best. A step is scored once.
pub(crate) fn evaluate(training: &mut Training) -> Result<()> {
    let step = training.cursor.step;
    if training.dev.is_empty() || training.cursor.scores.iter().any(|it| it.step == step) {
        return Ok(());
    }
    // The journal of answers must never outlive the weights that gave them.
    if training.saved_step != Some(step) {
        training.save()?;
    }
    let dev = DevSet::of(training);
    let scored = dev.answer(training)?;
    let evaluation = dev.summarise(training, &scored);
    training.record(MetricsLine::EVAL, &evaluation)?;
    training.watch.status.dev = Some(evaluation.scores.accuracy);
    training.note(evaluation.to_string());
    training.cursor.scores.push(evaluation);
    if Evaluation::best(&training.cursor.scores).is_some_and(|best| best.step == step) {
        training.model.write(Weights::Solver, training.files, "best")?;
    }
    Ok(())
}

impl DevSet {
    pub fn of(training: &Training) -> Self {
        let items = training.dev.iter().map(|(set, it)| Item::new(set, it.clone())).collect();
        let lists = training.setup.data.method().info().scoring == Scoring::AnswerSet;
        Self { items, accuracy: if lists { Metric::AnsF1 } else { Metric::Accuracy } }
    }

    /// The scores of the answers that were given at `step`; `None` if those have been deleted.
    pub fn scores_at(&self, training: &Training, step: usize) -> Option<Vec<Scored<'_>>> {
        let (mut items, mut scored) = (self.items.iter(), Vec::new());
        let score = |line: Outcome<Answered>| {
            let outcome = match line {
                Outcome::Played(answered) => eval::Outcome::Trace(answered.trace.into()),
                Outcome::Failed { error, .. } => eval::Outcome::Error(error),
            };
            scored.extend(items.next().map(|item| Scored::of(item, outcome)));
        };
        Journal::read(training.files, &answers_file(step), score).ok()?;
        (scored.len() == self.items.len()).then_some(scored)
    }

    /// The paired change in accuracy, from `then` at the round named `since`.
    pub fn difference(&self, since: &str, then: &[Scored], now: &[Scored]) -> Option<Difference> {
        let change = *Comparison::new(then, now)?.overall.differences.get(&self.accuracy)?;
        let [low, high] = change.interval?;
        Some(Difference { since: since.into(), mean: change.difference, low, high })
    }

    fn answer(&self, training: &mut Training) -> Result<Vec<Scored<'_>>> {
        let (setup, name) = (training.setup, training.watch.status.stage.clone());
        let [own, critics] = training.agent_and_critic(setup.data.method());
        let mut session = training.model.session(own, Precision::Exported, &name)?;
        session.retriever.clone_from(&setup.retriever);
        session.reranker.clone_from(&setup.reranker);
        if own != critics {
            session.critic =
                Some(training.model.session(critics, Precision::Exported, &name)?.model);
        }
        let questions: Vec<_> = training.dev.iter().map(|(_, it)| it.clone()).collect();
        let step = training.cursor.step;
        let play = async |place: usize| {
            let (item, question) = (&self.items[place], &questions[place]);
            let trace = session.play(task(setup.data.method_for(question), question), 0, |_| {});
            let trace = trace.await?;
            let scored = Scored::of(item, eval::Outcome::Trace(trace.clone().into()));
            let ans_f1 = scored.scores.get(&Metric::AnsF1).copied();
            let ans_f1 = ans_f1.filter(|_| self.accuracy == Metric::AnsF1);
            let (id, golden_answers) = (item.id.clone(), item.golden_answers.clone());
            Ok(Answered { id, golden_answers, right: scored.is_right(), ans_f1, trace })
        };
        let mut episodes = Episodes::on(&questions, "scoring", 1);
        episodes.journal = Some(answers_file(step));
        episodes.play(training, play, |_, answered: Answered, _| tokens(&answered.trace))?;
        let lost = || format!("{} was changed while it was scored", answers_file(step));
        self.scores_at(training, step).ok_or_else(|| invalid(lost()))
    }

    fn summarise(&self, training: &Training, scored: &[Scored]) -> Evaluation {
        let means = |group: &eval::Group| {
            let mean = |metric| group.mean(metric).unwrap_or_default();
            let [em, f1, accuracy] = [Metric::Em, Metric::F1, self.accuracy].map(mean);
            Scores { n: group.n, em, f1, accuracy }
        };
        let mut by_set = BTreeMap::new();
        for set in self.items.iter().map(|item| &item.file).collect::<BTreeSet<_>>() {
            let own: Vec<_> = scored.iter().filter(|it| it.item.file == *set).cloned().collect();
            let Summary { overall, by_type, .. } = Summary::new(&own);
            let by_type = by_type.iter().map(|(kind, it)| (kind.clone(), means(it))).collect();
            by_set.insert(set.clone(), SetScores { scores: means(&overall), by_type });
        }
        let (cursor, overall) = (&training.cursor, Summary::new(scored).overall);
        let earlier = cursor.scores.iter().rfind(|it| it.step <= cursor.stage_began);
        Evaluation {
            stage: training.watch.status.stage.clone(),
            step: cursor.step,
            scores: means(&overall),
            unsupported: overall.mean(Metric::Unsupported),
            by_set,
            difference: earlier.and_then(|earlier| {
                self.difference(&earlier.stage, &self.scores_at(training, earlier.step)?, scored)
            }),
        }
    }
}

fn answers_file(step: usize) -> String {
    format!("dev/step-{step}.jsonl")
}
