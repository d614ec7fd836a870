//! The loop of every online stage: roll out a batch, reward it, and step on its advantages.

mod figures;
mod update;

use std::path::PathBuf;
use std::time::Instant;

use hopscotch_formats::Tuning;
use hopscotch_selfplay::a2search::EntropyControl;
use hopscotch_selfplay::grpo::Rollout;
use serde::Serialize;

use figures::Figures;
pub(super) use figures::Tally;
pub use update::sampled_reply;

use super::Run;
use super::policy::Role;
use crate::Result;
use crate::recipe::{Online, Round};

/// A batch that has been played and rewarded.
pub(super) struct Batch {
    /// The rollouts that were compared with each other.
    pub groups: Vec<Vec<Rollout>>,
    /// Further episodes that were played only to reward those.
    pub attempts: usize,
    /// The method's own numbers, for the log.
    pub figures: serde_json::Value,
}

/// Whose weights change, and how.
pub(super) struct Learner<'a> {
    pub online: &'a Online,
    /// `None` only plays.
    pub role: Option<Role>,
    pub entropy: Option<EntropyControl>,
}

impl Run<'_> {
    /// `play` gets the batch's number among all of its stage's.
    pub(super) fn reinforce(
        &mut self,
        round: &Round,
        learner: &Learner,
        mut play: impl FnMut(&mut Self, usize) -> Result<Batch>,
    ) -> Result<()> {
        let (recipe, learning) = (&self.setup.recipe, &round.stage.learning);
        let Learner { online, role, entropy } = *learner;
        if let Some(role) = role.filter(|_| self.cursor.round_step == 0) {
            self.policy.trainer.restart_optimiser(recipe.optimiser);
            // A copy of every weight is too dear to keep for the log alone.
            if online.kl > 0.0 || recipe.tuning == Tuning::Lora {
                self.policy.park(Role::Reference, role);
            }
        }
        self.forget_other_batches();
        let (began, first) = (Instant::now(), self.cursor.round_step);
        for done in first..online.batches {
            let is_due = done > 0 && learning.eval_every.is_some_and(|every| done % every == 0);
            if is_due && role == Some(Role::Solver) {
                self.evaluate()?;
            }
            let batch_began = Instant::now();
            let batch = play(self, round.number * online.batches + done)?;
            let mut figures = Figures::of(&batch, done + 1, batch_began.elapsed().as_secs_f64());
            self.watch.status.reward = Some(figures.reward.into());
            figures.entropy_bonus = online.entropy as f32 + self.cursor.entropy_bonus;
            if let Some(role) = role {
                self.update(role, learning, online, &batch, &mut figures)?;
            }
            if let Some(control) = entropy {
                self.cursor.entropy_bonus =
                    control.next(self.cursor.entropy_bonus, figures.entropy);
            }
            figures.seconds = batch_began.elapsed().as_secs_f64();
            let left = (online.batches - done - 1) as f64 / (done + 1 - first) as f64;
            self.report_batch(round, online, &figures, began.elapsed().as_secs_f64() * left)?;
            self.cursor.round_step += 1;
            self.forget_other_batches();
            self.save_if_due()?;
        }
        self.report_round(round);
        Ok(())
    }

    /// Where the present batch's episodes are kept as they finish.
    pub(super) fn batch_journal(&self) -> PathBuf {
        self.folder.join(&self.batch_file("playing"))
    }

    /// Keeps the present batch's groups, if it is one of those that are kept.
    pub(super) fn keep_groups(&self, online: &Online, groups: &[impl Serialize]) -> Result<()> {
        if !self.cursor.round_step.is_multiple_of(online.keep_every) {
            return Ok(());
        }
        self.folder.write_lines(&self.batch_file("groups"), groups)
    }

    fn batch_file(&self, kind: &str) -> String {
        batch_file(kind, &self.watch.status.stage, self.cursor.round_step)
    }

    /// A killed run may have played a later batch, with weights that were never saved.
    fn forget_other_batches(&self) {
        let present = self.batch_journal();
        let own = present.parent().filter(|_| self.setup.ranks.is_main());
        let others = own.and_then(|folder| folder.read_dir().ok());
        for other in others.into_iter().flatten().flatten().filter(|it| it.path() != present) {
            let _ = std::fs::remove_file(other.path());
        }
    }
}

/// `done` batches of the round came before.
pub(super) fn batch_file(kind: &str, round: &str, done: usize) -> String {
    format!("{kind}/{round}/batch-{}.jsonl", done + 1)
}
