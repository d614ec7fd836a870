//! Scoring the current weights on dev, greedily and as they would be exported.

use std::collections::BTreeMap;

use hopscotch_agent::{Cast, Method, Trace, metrics};
use hopscotch_selfplay::is_right;
use serde::{Deserialize, Serialize};

use super::episodes::{Episodes, Outcome, task, tokens};
use super::journal::read_lines;
use super::policy::{EPISODES_AT_ONCE, Weights};
use super::{Difference, Evaluation, Run, Scores, SetScores};
use crate::Result;

#[derive(Serialize, Deserialize)]
struct Answered {
    id: String,
    golden_answers: Vec<String>,
    right: bool,
    trace: Trace,
}

impl Answered {
    fn scores(&self) -> Scores {
        let (answer, golds, accuracy) =
            (self.trace.answer(), &self.golden_answers, self.right.into());
        let (em, f1) = match self.trace.method {
            Method::Verify => (accuracy, accuracy),
            _ => (metrics::exact_match(answer, golds).into(), metrics::f1(answer, golds)),
        };
        Scores { n: 1, em, f1, accuracy }
    }
}

impl Run<'_> {
    /// Scores, logs, and keeps the checkpoint if it is the best. A step is scored once.
    pub(super) fn evaluate(&mut self) -> Result<()> {
        let step = self.cursor.step;
        if self.setup.data.dev.is_empty() || self.cursor.scores.iter().any(|it| it.step == step) {
            return Ok(());
        }
        // The journal of answers must never outlive the weights that gave them.
        if self.saved_step != Some(step) {
            self.save()?;
        }
        let each = self.answer_dev()?;
        let evaluation = self.summarise(&each);
        self.metrics.record("eval", &evaluation.stage, step, &evaluation)?;
        self.watch.status.dev = Some(evaluation.scores.accuracy);
        self.watch.note(evaluation.to_string());
        self.cursor.scores.push(evaluation);
        if Evaluation::best(&self.cursor.scores).is_some_and(|best| best.step == step) {
            self.policy.write(&self.folder, "best")?;
        }
        Ok(())
    }

    /// Each question's scores.
    fn answer_dev(&mut self) -> Result<Vec<Scores>> {
        let setup = self.setup;
        let questions: Vec<_> = setup.data.dev.iter().map(|(_, question)| question).collect();
        let (scheduler, options) =
            self.policy.engine(Weights::Exported, &self.watch.status.stage)?;
        let policy = scheduler.policy(&options);
        let answer = async |place: usize| {
            let cast = Cast::new(&setup.pack, &policy, setup.retriever());
            let question = questions[place];
            let trace = hopscotch_agent::run(task(question), cast, |_| {}).await?;
            let right = is_right(trace.method, trace.answer(), &question.golden_answers);
            let (id, golden_answers) = (question.id.clone(), question.golden_answers.clone());
            Ok(Answered { id, golden_answers, right, trace })
        };
        let episodes = Episodes {
            scheduler,
            device: &setup.engine,
            questions: &questions,
            at_once: EPISODES_AT_ONCE,
            journal: self.folder.join(&answers_file(self.cursor.step)),
            activity: "scoring",
        };
        let mut each = Vec::new();
        episodes.play(&mut self.watch, answer, |answered, _| {
            each.push(answered.as_ref().map(Answered::scores).unwrap_or_default());
            answered.map_or(0, |it| tokens(&it.trace))
        })?;
        Ok(each)
    }

    fn summarise(&self, each: &[Scores]) -> Evaluation {
        let mut sets = BTreeMap::<&str, (Vec<Scores>, BTreeMap<&str, Vec<Scores>>)>::new();
        for ((set, question), &scores) in self.setup.data.dev.iter().zip(each) {
            let (all, typed) = sets.entry(set).or_default();
            all.push(scores);
            question.kind.iter().for_each(|kind| typed.entry(kind).or_default().push(scores));
        }
        let mut by_set = BTreeMap::new();
        for (set, (all, typed)) in sets {
            let by_type =
                typed.iter().map(|(&kind, own)| (kind.into(), Scores::mean(own))).collect();
            by_set.insert(set.into(), SetScores { scores: Scores::mean(&all), by_type });
        }
        let (stage, step) = (self.watch.status.stage.clone(), self.cursor.step);
        Evaluation {
            stage,
            step,
            scores: Scores::mean(each),
            by_set,
            difference: self.difference(each),
        }
    }

    /// `None` if no earlier stage was scored, or its answers have been deleted.
    fn difference(&self, now: &[Scores]) -> Option<Difference> {
        let earlier = self.cursor.scores.iter().rfind(|it| it.step <= self.cursor.stage_began)?;
        let mut before = Vec::new();
        let keep = |outcome: Outcome<Answered>| {
            before.push(f64::from(matches!(outcome, Outcome::Played(it) if it.right)));
        };
        read_lines(&self.folder.join(&answers_file(earlier.step)), keep).ok()?;
        let changes: Vec<f64> =
            now.iter().zip(&before).map(|(now, then)| now.accuracy - then).collect();
        let [low, high] =
            hopscotch_eval::interval(&changes).filter(|_| before.len() == now.len())?;
        let mean = changes.iter().sum::<f64>() / changes.len() as f64;
        Some(Difference { since: earlier.stage.clone(), mean, low, high })
    }
}

fn answers_file(step: usize) -> String {
    format!("dev/step-{step}.jsonl")
}
