//! The two ways to learn: offline, from a round's fixed list of examples; and online, from each
//! batch of rollouts before the next is drawn. Both take their optimiser steps here.

mod figures;
mod offline;
pub(crate) mod online;
mod update;

use std::time::Instant;

use hopscotch_grad::{Example, Rates, Step};
use serde::Serialize;

pub(crate) use figures::Tally;
pub(crate) use offline::learn_from;
pub(crate) use online::{Batch, OnlineStage};
pub use update::sampled_reply;

use crate::Result;
use crate::error::require;
use crate::run::{Training, Weights};

const MOST_SKIPS_IN_A_ROW: usize = 10;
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

/// One step of `weights`, at this `share` of the stage's learning rate.
fn step(training: &mut Training, weights: Weights, batch: &[&Example], share: f64) -> Result<Step> {
    let (setup, learning) = (training.setup, &training.stage().learning);
    let learning_rate = share * learning.learning_rate;
    let (weight_decay, clip) = (learning.weight_decay as f32, learning.clip as f32);
    let rates = Rates { learning_rate: learning_rate as f32, weight_decay, clip };
    let began = Instant::now();
    let step = training.model.with(weights, |it| it.step_in(&setup.ranks, batch, rates))?;
    let seconds = began.elapsed().as_secs_f64();
    training.cursor.step += 1;

    let (tokens_per_second, memory_bytes) =
        (step.tokens as f64 / seconds, setup.hardware.bytes_held());
    let logged = Logged { step, learning_rate, seconds, tokens_per_second, memory_bytes };
    training.record("step", logged)?;
    training.skips = if step.skipped { training.skips + 1 } else { 0 };
    if step.skipped {
        let number = training.cursor.step;
        training.note(format!("Step {number} was skipped: its gradient is not finite."));
    }
    require(training.skips < MOST_SKIPS_IN_A_ROW, || {
        format!(
            "the gradient has not been finite for {MOST_SKIPS_IN_A_ROW} steps, so training has \
             diverged; start a new run with a lower learning_rate in {}",
            training.name()
        )
    })?;
    Ok(step)
}

fn warn_of_gap(training: &mut Training, gap: f32) {
    if gap > WIDE_GAP {
        training.note(format!(
            "The engine and the trainer differ by {gap:.2} nats a token, so the checkpoint may not \
             do what it was taught. `hopscotch doctor` tests the engine."
        ));
    }
}
