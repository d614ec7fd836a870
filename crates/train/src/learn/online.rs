//! The loop of every online stage: roll out a batch, reward it, and step on its advantages.

use std::time::Instant;

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_formats::Tuning;
use hopscotch_runtime::PolicyOptions;
use hopscotch_selfplay::grpo::{Group, Rollout};
use serde::Serialize;
use serde_json::Value;

use super::figures::{Figures, Tally};
use super::update::update;
use crate::Result;
use crate::recipe::Online;
use crate::run::episodes::play_groups;
use crate::run::{Training, Weights, evaluate, folder, questions};

/// What tells one online stage from another.
pub(crate) trait OnlineStage {
    /// Plays a batch, and sets its rewards and advantages. It has `questions` if it takes sets.
    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch>;

    /// The adaptive part of the entropy bonus, after a batch with this `entropy`.
    fn next_entropy_bonus(&self, bonus: f32, _entropy: f32) -> f32 {
        bonus
    }

    /// What the log calls its groups.
    fn groups_name(&self) -> &'static str {
        "groups"
    }

    /// Why a batch's sound and varied rollouts all tied, given the share that were right.
    fn cause_of_ties(&self, right: f32) -> &'static str {
        if right < 0.5 {
            "The questions are too hard; try easier ones, more `rollouts` or a longer warm-up."
        } else {
            "The questions are too easy; try harder ones."
        }
    }

    /// What a finished round cannot have taught.
    fn shortfall(&self, tally: &Tally) -> Option<&'static str> {
        tally.shortfall()
    }
}

/// A batch that has been played and rewarded.
pub(crate) struct Batch {
    /// The rollouts that were compared with each other.
    pub groups: Vec<Vec<Rollout>>,
    /// Further episodes that were played only to reward those.
    pub attempts: usize,
    /// The stage's own numbers, for the log.
    pub figures: Value,
}

impl Batch {
    /// Of groups that needed no further episodes, which it [`keep`]s.
    pub fn kept(training: &Training, groups: Vec<Group>, figures: Value) -> Result<Self> {
        keep(training, &groups)?;
        let groups = groups.into_iter().map(|it| it.rollouts).collect();
        Ok(Self { groups, attempts: 0, figures })
    }
}

/// Does the rest of the present round.
pub(crate) fn reinforce(training: &mut Training, stage: &dyn OnlineStage) -> Result<()> {
    let (recipe, config, online) =
        (&training.setup.recipe, training.stage(), &training.stage().online);
    let pool = if config.kind.takes_sets() { questions::of_round(training)? } else { Vec::new() };
    let learner = config.kind.info().trains.filter(|_| !config.kind.only_plays(recipe));
    if let Some(weights) = learner.filter(|_| training.cursor.round_step == 0) {
        training.model.park(weights, Weights::Solver);
        training.model.trainer.restart_optimiser(recipe.optimiser);
        // A copy of every weight is too dear to keep for the log alone.
        if online.kl > 0.0 || recipe.tuning == Tuning::Lora {
            training.model.park(Weights::Reference, weights);
        }
    }
    forget_other_batches(training);
    let (began, first) = (Instant::now(), training.cursor.round_step);
    for done in first..online.batches {
        if config.learning.is_score_due(done) && learner == Some(Weights::Solver) {
            evaluate(training)?;
        }
        let batch_began = Instant::now();
        let questions = questions::turn_of(&pool, number(training), config.learning.batch);
        let batch = stage.roll_out(training, &questions)?;
        let mut figures = Figures::of(&batch, done + 1, batch_began.elapsed().as_secs_f64());
        training.watch.status.reward = Some(figures.reward.into());
        let bonus = training.cursor.entropy_bonus;
        figures.entropy_bonus = online.entropy as f32 + bonus;
        if let Some(weights) = learner {
            update(training, weights, &batch, &mut figures)?;
        }
        training.cursor.entropy_bonus = stage.next_entropy_bonus(bonus, figures.entropy);
        figures.seconds = batch_began.elapsed().as_secs_f64();
        let left = (online.batches - done - 1) as f64 / (done + 1 - first) as f64;
        figures.report(training, stage, began.elapsed().as_secs_f64() * left)?;
        training.cursor.round_step += 1;
        forget_other_batches(training);
        training.save_if_due()?;
    }
    training.cursor.tally.report(training, stage);
    Ok(())
}

/// A killed run may have played a later batch, with weights that were never saved.
fn forget_other_batches(training: &Training) {
    let (playing, present) = (format!("playing/{}", training.name()), training.journal());
    let all = training.files.list(&playing).into_iter().map(|name| format!("{playing}/{name}"));
    all.filter(|file| *file != present).for_each(|file| _ = training.files.remove(&file));
}

/// How the present batch is drawn.
pub fn sampling(training: &Training) -> PolicyOptions {
    let Online { temperature, top_p, .. } = training.stage().online;
    training.sampling(&format!("batch {}", number(training)), temperature, top_p)
}

/// A group for each of the batch's questions that could be played.
pub fn answer(
    training: &mut Training,
    questions: &[Question],
    method: Method,
) -> Result<Vec<Group>> {
    let (sampling, mut groups) = (sampling(training), Vec::new());
    let rollouts = training.stage().online.rollouts;
    play_groups(training, questions, method, rollouts, sampling, |_, it| groups.push(it))?;
    Ok(groups)
}

/// Keeps the present batch's groups, if it is one of those that are kept.
pub fn keep(training: &Training, groups: &[impl Serialize]) -> Result<()> {
    let done = training.cursor.round_step;
    if !done.is_multiple_of(training.stage().online.keep_every) {
        return Ok(());
    }
    let file = folder::batch_file("groups", training.name(), done);
    folder::write_lines(training.files, &file, groups)
}

/// The present batch's number among all of its stage's.
fn number(training: &Training) -> usize {
    training.round().number * training.stage().online.batches + training.cursor.round_step
}
