//! Scoring the current weights on dev, greedily and as they would be exported.

use std::collections::BTreeMap;

use hopscotch_agent::metrics::{self, Hits};
use hopscotch_agent::{Scoring, Trace};
use hopscotch_formats::{Difference, Evaluation, MetricsLine, Scores, SetScores};
use hopscotch_selfplay::is_right;
use serde::{Deserialize, Serialize};

use super::Run;
use super::episodes::{Episodes, Outcome, task, tokens};
use super::journal::read_lines;
use super::policy::{Role, Sampling};
use crate::Result;

#[derive(Serialize, Deserialize)]
pub(super) struct Answered {
    id: String,
    golden_answers: Vec<String>,
    pub right: bool,
    /// For a method that gives several answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ans_f1: Option<f64>,
    pub trace: Trace,
}

impl Answered {
    fn scores(&self) -> Scores {
        let (answer, golds, right) = (self.trace.answer(), &self.golden_answers, self.right.into());
        let (em, f1) = match self.trace.method.info().scoring {
            Scoring::Verdict => (right, right),
            Scoring::ExactMatch | Scoring::Number | Scoring::AnswerSet => {
                (metrics::exact_match(answer, golds).into(), metrics::f1(answer, golds))
            }
        };
        Scores { n: 1, em, f1, accuracy: self.ans_f1.unwrap_or(right) }
    }
}

fn scores(answers: &[Option<Answered>]) -> Vec<Scores> {
    answers.iter().map(|it| it.as_ref().map(Answered::scores).unwrap_or_default()).collect()
}

impl Run<'_> {
    /// Scores, logs, and keeps the checkpoint if it is the best. A step is scored once.
    pub(super) fn evaluate(&mut self) -> Result<()> {
        let step = self.cursor.step;
        if self.dev.is_empty() || self.cursor.scores.iter().any(|it| it.step == step) {
            return Ok(());
        }
        // The journal of answers must never outlive the weights that gave them.
        if self.saved_step != Some(step) {
            self.save()?;
        }
        let each = self.answer_dev()?;
        let evaluation = self.summarise(&each);
        self.metrics.record(MetricsLine::EVAL, &evaluation.stage, step, &evaluation)?;
        self.watch.status.dev = Some(evaluation.scores.accuracy);
        self.watch.note(evaluation.to_string());
        self.cursor.scores.push(evaluation);
        if Evaluation::best(&self.cursor.scores).is_some_and(|best| best.step == step) {
            self.policy.write(Role::Solver, &self.folder, "best")?;
        }
        Ok(())
    }

    fn answer_dev(&mut self) -> Result<Vec<Option<Answered>>> {
        let (setup, dev) = (self.setup, self.dev);
        let journal = self.folder.join(&answers_file(self.cursor.step));
        let roles = self.policy.agent_and_critic(setup.data.method());
        let [mut session, critic] =
            self.policy.players(roles, Sampling::GREEDY, &self.watch.status.stage)?;
        session.retriever.clone_from(&setup.retriever);
        session.critic = (roles[0] != roles[1]).then_some(critic.model);
        let answer = async |place: usize| {
            let question = &dev[place].1;
            let method = setup.data.method_for(question);
            let trace = session.play(task(method, question), 0, |_| {}).await?;
            let right = is_right(method, trace.answer(), &question.golden_answers);
            let ans_f1 = (method.info().scoring == Scoring::AnswerSet)
                .then(|| Hits::new(&trace.answers(), &question.answer_groups).ans_f1());
            let (id, golden_answers) = (question.id.clone(), question.golden_answers.clone());
            Ok(Answered { id, golden_answers, right, ans_f1, trace })
        };
        let mut each = Vec::new();
        let questions = dev.iter().map(|(_, question)| question);
        let episodes = Episodes::new(setup, questions, journal, "scoring");
        episodes.play(&mut self.watch, answer, |answered: Option<Answered>, _| {
            let count = answered.as_ref().map_or(0, |it| tokens(&it.trace));
            each.push(answered);
            count
        })?;
        Ok(each)
    }

    fn summarise(&self, answers: &[Option<Answered>]) -> Evaluation {
        let each = &scores(answers);
        let mut sets = BTreeMap::<&str, (Vec<Scores>, BTreeMap<&str, Vec<Scores>>)>::new();
        for ((set, question), &scores) in self.dev.iter().zip(each) {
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
        let findings = answers.iter().flatten().flat_map(|it| it.trace.findings());
        let earlier = self.cursor.scores.iter().rfind(|it| it.step <= self.cursor.stage_began);
        Evaluation {
            stage,
            step,
            scores: Scores::mean(each),
            unsupported: metrics::unsupported_rate(findings.map(|finding| finding.found)),
            by_set,
            difference: earlier.and_then(|earlier| self.difference(earlier, step)),
        }
    }

    /// `None` if either's answers have been deleted.
    pub(super) fn difference(&self, earlier: &Evaluation, step: usize) -> Option<Difference> {
        let (then, now) = (scores(&self.answers(earlier.step)?), scores(&self.answers(step)?));
        let changes: Vec<f64> =
            now.iter().zip(&then).map(|(a, b)| a.accuracy - b.accuracy).collect();
        let [low, high] = hopscotch_eval::interval(&changes).filter(|_| then.len() == now.len())?;
        let mean = changes.iter().sum::<f64>() / changes.len() as f64;
        Some(Difference { since: earlier.stage.clone(), mean, low, high })
    }

    /// What each dev question got at `step`.
    pub(super) fn answers(&self, step: usize) -> Option<Vec<Option<Answered>>> {
        let mut answers = Vec::new();
        let keep = |outcome| match outcome {
            Outcome::Played(answered) => answers.push(Some(answered)),
            Outcome::Failed { .. } => answers.push(None),
        };
        read_lines(&self.setup.ranks, &self.folder.join(&answers_file(step)), keep).ok()?;
        Some(answers)
    }
}

fn answers_file(step: usize) -> String {
    format!("dev/step-{step}.jsonl")
}
