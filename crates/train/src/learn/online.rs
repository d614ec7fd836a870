//! The loop of every online stage: roll out a batch, reward it, and step on its advantages.

use std::time::Instant;

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_formats::Tuning;
use hopscotch_runtime::PolicyOptions;
use hopscotch_selfplay::grpo::{Group, Rollout};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::figures::{Figures, Tally};
use super::update::update;
use crate::Result;
use crate::recipe::{COUNT, Checked, positive, within};
use crate::run::episodes::play_groups;
use crate::run::{Training, Weights, evaluate, folder, questions};

/// What tells one online stage from another.
pub(crate) trait OnlineStage {
    fn settings(&self) -> &Online;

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
        match right < 0.5 {
            true => {
                "The questions are too hard; try easier ones, more `rollouts` or a longer warm-up."
            }
            false => "The questions are too easy; try harder ones.",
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
    pub fn new(groups: Vec<Group>, figures: Value) -> Self {
        Self { groups: groups.into_iter().map(|it| it.rollouts).collect(), attempts: 0, figures }
    }
}

/// Does the rest of the present round.
pub(crate) fn reinforce(training: &mut Training, stage: &dyn OnlineStage) -> Result<()> {
    let (recipe, config, online) = (&training.setup.recipe, training.stage(), stage.settings());
    let pool = if config.kind.takes_sets() { questions::of_round(training)? } else { Vec::new() };
    let learner = config.kind.trains().filter(|_| !config.kind.only_plays(recipe));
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
        let questions = questions::turn_of(&pool, online.number(training), config.learning.batch);
        let batch = stage.roll_out(training, &questions)?;
        let mut figures = Figures::of(&batch, done + 1, batch_began.elapsed().as_secs_f64());
        training.watch.status.reward = Some(figures.reward.into());
        let bonus = training.cursor.entropy_bonus;
        figures.entropy_bonus = online.entropy as f32 + bonus;
        if let Some(weights) = learner {
            update(training, weights, online, &batch, &mut figures)?;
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

/// The keys that every online stage has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Online {
    /// Batches in a round.
    pub batches: usize,
    /// Episodes in a group.
    pub rollouts: usize,
    /// Of the rollouts, and so of the loss.
    pub temperature: f64,
    /// Of the rollouts.
    pub top_p: f64,
    /// The optimiser steps that a batch is split into.
    pub minibatches: usize,
    /// How far from 1 a token's probability ratio is followed.
    pub clip_ratio: f64,
    /// The weight of the divergence from the round's starting model.
    pub kl: f64,
    /// The weight of the entropy bonus.
    pub entropy: f64,
    /// The largest weight that corrects for the sampler's difference from the trainer.
    pub importance_cap: f64,
    /// Whether groups with equal rewards are learned from too, for their KL and entropy terms.
    pub ties: bool,
    /// The groups of one batch in this many are kept in the run's folder.
    pub keep_every: usize,
}

impl Default for Online {
    fn default() -> Self {
        Self {
            batches: 10,
            rollouts: 5,
            temperature: 1.0,
            top_p: 1.0,
            minibatches: 1,
            clip_ratio: 0.2,
            kl: 0.0,
            entropy: 0.0,
            importance_cap: 2.0,
            ties: false,
            keep_every: 1,
        }
    }
}

impl Online {
    pub fn check(&self, fewest_rollouts: usize) -> Checked {
        within("batches", self.batches, 1..=1_000_000)?;
        within("rollouts", self.rollouts, fewest_rollouts..=64)?;
        positive("temperature", self.temperature, 10.0)?;
        positive("top_p", self.top_p, 1.0)?;
        within("minibatches", self.minibatches, 1..=1024)?;
        positive("clip_ratio", self.clip_ratio, 1e9)?;
        within("kl", self.kl, 0.0..=100.0)?;
        within("entropy", self.entropy, 0.0..=1.0)?;
        within("importance_cap", self.importance_cap, 1.0..=1e9)?;
        within("keep_every", self.keep_every, COUNT)
    }

    /// How the present batch is drawn.
    pub fn sampling(&self, training: &Training) -> PolicyOptions {
        training.sampling(&format!("batch {}", self.number(training)), self.temperature, self.top_p)
    }

    /// A group for each of the batch's questions that could be played.
    pub fn answer(
        &self,
        training: &mut Training,
        questions: &[Question],
        method: Method,
    ) -> Result<Vec<Group>> {
        let (sampling, mut groups) = (self.sampling(training), Vec::new());
        play_groups(training, questions, method, self.rollouts, sampling, |_, it| groups.push(it))?;
        Ok(groups)
    }

    /// Keeps the present batch's groups, if it is one of those that are kept.
    pub fn keep(&self, training: &Training, groups: &[impl Serialize]) -> Result<()> {
        let done = training.cursor.round_step;
        if !done.is_multiple_of(self.keep_every) {
            return Ok(());
        }
        let file = folder::batch_file("groups", training.name(), done);
        folder::write_lines(training.files, &file, groups)
    }

    /// The present batch's number among all of its stage's.
    fn number(&self, training: &Training) -> usize {
        training.round().number * self.batches + training.cursor.round_step
    }
}
