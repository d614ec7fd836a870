//! Optimiser steps, and the rounds that take them on a fixed list of examples.

use std::time::Instant;

use hopscotch_grad::{Example, Rates, Step, cosine_schedule};
use serde::Serialize;

use super::policy::Role;
use super::{Run, journal, random};
use crate::Result;
use crate::error::require;
use crate::recipe::Learning;

const MOST_SKIPS_IN_A_ROW: usize = 10;
/// The examples on which the engine and the trainer are compared.
const GAP_EXAMPLES: usize = 4;
/// Nats a token. Rounding alone gives a few hundredths.
const WIDE_GAP: f32 = 0.3;
/// Pairs whose reference is taken between reports of progress.
const REFERENCES_AT_ONCE: usize = 16;

#[derive(Serialize)]
struct Logged {
    #[serde(flatten)]
    step: Step,
    learning_rate: f64,
    seconds: f64,
    tokens_per_second: f64,
    memory_bytes: Option<u64>,
}

impl Run<'_> {
    /// Learns from what `make` gives. That is kept, so that a resumed run and every rank learn from the
    /// very same.
    pub(super) fn learn_from(
        &mut self,
        learning: &Learning,
        make: impl FnOnce(&mut Self) -> Result<Vec<Example>>,
    ) -> Result<()> {
        let name = format!("examples/{}.jsonl", self.watch.status.stage);
        if !self.cursor.prepared {
            let mut examples = make(self)?;
            self.take_references(&mut examples)?;
            self.folder.write_lines(&name, &examples)?;
            self.cursor.prepared = true;
            self.save()?;
        }
        let (path, mut examples) = (self.folder.join(&name), Vec::new());
        journal::read_lines(&self.setup.ranks, &path, |example| examples.push(example))?;
        self.learn(learning, &examples)?;
        self.check_gap(&examples)
    }

    fn learn(&mut self, learning: &Learning, examples: &[Example]) -> Result<()> {
        let (recipe, stage) = (&self.setup.recipe, self.watch.status.stage.clone());
        let mut batches = Vec::new();
        for epoch in 0..learning.epochs {
            let mut order: Vec<&Example> = examples.iter().collect();
            random(recipe.seed, &format!("{stage}, epoch {epoch}")).shuffle(&mut order);
            batches.extend(order.chunks(learning.batch).map(<[_]>::to_vec));
        }
        if self.cursor.round_step == 0 {
            self.policy.trainer.restart_optimiser(recipe.optimiser);
        }

        self.watch.begin("learning", self.cursor.round_step, batches.len());
        for (done, batch) in batches.iter().enumerate().skip(self.cursor.round_step) {
            if done > 0 && learning.eval_every.is_some_and(|every| done % every == 0) {
                self.evaluate()?;
                self.watch.begin("learning", done, batches.len());
            }
            let share = cosine_schedule(done, batches.len(), learning.warmup);
            let step = self.step(Role::Solver, batch, learning, share)?;
            if !step.skipped {
                let (loss, shown) = (f64::from(step.loss.loss), &mut self.watch.status.loss);
                *shown = Some(shown.map_or(loss, |recent| 0.9 * recent + 0.1 * loss));
            }
            self.watch.advance(1, step.tokens);
            self.cursor.round_step += 1;
            self.save_if_due()?;
        }
        Ok(())
    }

    /// One step of `role`'s weights, at this `share` of the learning rate.
    pub(super) fn step(
        &mut self,
        role: Role,
        batch: &[&Example],
        learning: &Learning,
        share: f64,
    ) -> Result<Step> {
        let learning_rate = share * learning.learning_rate;
        let mut rates = Rates::new(learning_rate as f32);
        (rates.weight_decay, rates.clip) = (learning.weight_decay as f32, learning.clip as f32);
        let began = Instant::now();
        let ranks = &self.setup.ranks;
        let step = self.policy.acting(role, |trainer| trainer.step_in(ranks, batch, rates))?;
        let seconds = began.elapsed().as_secs_f64();
        self.cursor.step += 1;

        let tokens_per_second = step.tokens as f64 / seconds;
        let memory_bytes = self.setup.hardware.bytes_held();
        self.record(
            "step",
            Logged { step, learning_rate, seconds, tokens_per_second, memory_bytes },
        )?;
        self.skips = if step.skipped { self.skips + 1 } else { 0 };
        if step.skipped {
            let number = self.cursor.step;
            self.watch.note(format!("Step {number} was skipped: its gradient is not finite."));
        }
        require(self.skips < MOST_SKIPS_IN_A_ROW, || {
            format!(
                "the gradient has not been finite for {} steps, so training has diverged; start a \
                 new run with a lower learning_rate in {}",
                self.skips, self.watch.status.stage
            )
        })?;
        Ok(step)
    }

    /// DPO's reference is the round's starting model. It comes from the trainer and not from the
    /// rollouts, so that the first margin is zero rather than the gap between the two.
    fn take_references(&mut self, examples: &mut [Example]) -> Result<()> {
        let ranks = &self.setup.ranks;
        let mut chunks: Vec<_> =
            examples.chunks_mut(REFERENCES_AT_ONCE * ranks.world_size()).collect();
        chunks.retain(|some| some.iter().any(|example| matches!(example, Example::Dpo { .. })));
        if chunks.is_empty() {
            return Ok(());
        }
        self.watch.begin("taking the reference", 0, chunks.iter().map(|some| some.len()).sum());
        for some in chunks {
            let logprobs =
                self.policy.trainer.logprobs_in(ranks, &some.iter().collect::<Vec<_>>())?;
            for (example, logprobs) in some.iter_mut().zip(logprobs) {
                if let Example::Dpo { chosen, reference, .. } = example {
                    let (chosen, rejected) = logprobs.split_at(chosen.len());
                    *reference = [chosen.iter().sum(), rejected.iter().sum()];
                }
            }
            self.watch.advance(some.len(), some.iter().map(Example::tokens).sum());
        }
        Ok(())
    }

    /// Logs how far the engine, which samples and serves, is from the trainer.
    fn check_gap(&mut self, examples: &[Example]) -> Result<()> {
        let some: Vec<_> = examples.iter().take(GAP_EXAMPLES).collect();
        // A save while it was being scored has logged it.
        if some.is_empty() || std::mem::replace(&mut self.cursor.compared, true) {
            return Ok(());
        }
        let gap = self.policy.gap(&some)?;
        self.warn_of_gap(gap.mean);
        self.record("gap", gap)
    }

    pub(super) fn warn_of_gap(&mut self, gap: f32) {
        if gap > WIDE_GAP {
            self.watch.note(format!(
                "The engine and the trainer differ by {gap:.2} nats a token, so the checkpoint may \
                 not do what it was taught. `hopscotch doctor` tests the engine."
            ));
        }
    }
}
