//! A round's optimiser steps.

use std::time::Instant;

use serde::Serialize;

use super::{Run, random};
use crate::error::require;
use crate::optimiser::schedule;
use crate::recipe::Learning;
use crate::{Example, Rates, Result, Step};

const MOST_SKIPS_IN_A_ROW: usize = 10;
/// The examples on which the engine and the trainer are compared.
const GAP_EXAMPLES: usize = 4;
/// Nats a token. Rounding alone gives a few hundredths.
const WIDE_GAP: f32 = 0.3;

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
    pub(super) fn learn(&mut self, learning: &Learning, examples: &[Example]) -> Result<()> {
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

        let mut skips = 0;
        self.watch.begin("learning", self.cursor.round_step, batches.len());
        for (done, batch) in batches.iter().enumerate().skip(self.cursor.round_step) {
            if done > 0 && learning.eval_every.is_some_and(|every| done % every == 0) {
                self.evaluate()?;
                self.watch.begin("learning", done, batches.len());
            }
            let share = schedule(done, batches.len(), learning.warmup);
            let step = self.step(batch, learning, share * learning.learning_rate)?;
            skips = if step.skipped { skips + 1 } else { 0 };
            require(skips < MOST_SKIPS_IN_A_ROW, || {
                format!(
                    "the gradient has not been finite for {skips} steps, so training has diverged; \
                     start a new run with a lower learning_rate in {stage}"
                )
            })?;
            if self.saved.elapsed().as_secs() >= recipe.save_seconds {
                self.save()?;
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        batch: &[&Example],
        learning: &Learning,
        learning_rate: f64,
    ) -> Result<Step> {
        let mut rates = Rates::new(learning_rate as f32);
        (rates.weight_decay, rates.clip) = (learning.weight_decay as f32, learning.clip as f32);
        let began = Instant::now();
        let step = self.policy.trainer.step(batch, rates)?;
        let seconds = began.elapsed().as_secs_f64();
        self.cursor.step += 1;
        self.cursor.round_step += 1;

        let tokens_per_second = step.tokens as f64 / seconds;
        let memory_bytes = self.setup.hardware.bytes_held();
        let logged = Logged { step, learning_rate, seconds, tokens_per_second, memory_bytes };
        self.metrics.record("step", &self.watch.status.stage, self.cursor.step, logged)?;
        if step.skipped {
            self.watch.note(format!(
                "Step {} was skipped: its gradient is not finite.",
                self.cursor.step
            ));
        } else {
            let (loss, shown) = (f64::from(step.loss.loss), &mut self.watch.status.loss);
            *shown = Some(shown.map_or(loss, |recent| 0.9 * recent + 0.1 * loss));
        }
        self.watch.advance(1, step.tokens);
        Ok(step)
    }

    /// Logs how far the engine, which samples and serves, is from the trainer.
    pub(super) fn check_gap(&mut self, examples: &[Example]) -> Result<()> {
        let some: Vec<_> = examples.iter().take(GAP_EXAMPLES).collect();
        if some.is_empty() {
            return Ok(());
        }
        let gap = self.policy.gap(&some)?;
        if gap.mean > WIDE_GAP {
            self.watch.note(format!(
                "The engine and the trainer differ by {:.2} nats a token, so the checkpoint may not \
                 do what it was taught. `hopscotch doctor` tests the engine.",
                gap.mean
            ));
        }
        self.metrics.record("gap", &self.watch.status.stage, self.cursor.step, gap)
    }
}
