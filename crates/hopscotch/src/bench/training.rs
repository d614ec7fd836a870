//! `bench --train`: the speed and memory of optimiser steps on random tokens.

use std::time::Instant;

use anyhow::{Result, bail};
use hopscotch_grad::{Example, Hardware, Optimiser, Rates, Trainer, Workload, fresh_adapter};
use hopscotch_model::Config;
use serde::Serialize;

use super::{Args, Tuning, median, peak_resident};
use crate::models::DecoderPlan;
use crate::report::note;

const RANK: usize = 16;
/// The card that the memory is planned for, unless there is less.
const BUDGET: u64 = 20_000_000_000;

/// The median of the steps.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Speed {
    pub train_tps: f64,
    pub peak_bytes: Option<u64>,
    pub estimated_bytes: u64,
    pub recompute: bool,
    pub prompt: usize,
    pub batch: usize,
    pub model: String,
    pub device: String,
}

pub fn run(args: &Args, tuning: Tuning) -> Result<Speed> {
    let tokens = args.prompt.max(2);
    let plan =
        DecoderPlan::new(&args.model)?.for_benchmark(args.synthetic).needing("--prompt", tokens);
    let opened = pollster::block_on(plan.open())?;
    let Config::Decoder(config) = opened.checkpoint.config() else { bail!("it cannot write text") };
    let hardware = Hardware::beside(opened.device.info())?;
    let (rank, optimiser) = match tuning {
        Tuning::Lora => (Some(RANK), Optimiser::AdamW),
        Tuning::Full => (None, Optimiser::Adafactor),
    };
    let mut workload = Workload::new(rank, optimiser, tokens);
    workload.is_quantised = opened.checkpoint.quant().block_len() > 1;
    workload.passes.pack_tokens = tokens * args.batch;
    let budget = hardware.memory().unwrap_or(BUDGET).min(BUDGET);
    let workload = hopscotch_train::fit_memory(workload, config, hardware.is_cpu(), budget)?;
    let estimate = workload.estimate(config, hardware.is_cpu());
    note(format_args!("Training with {hardware} needs {estimate}"));

    let seed = args.model.seed;
    let adapter =
        rank.map(|rank| fresh_adapter(config, rank, 2.0 * rank as f32, seed)).transpose()?;
    let mut trainer = Trainer::new(&hardware, &opened.checkpoint, adapter.as_ref(), optimiser)?;
    drop(adapter);
    trainer.passes = workload.passes;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut ids = |count| (0..count).map(|_| random.u32(..config.vocab as u32)).collect();
    let example = |_| Example::Sft { prompt: ids(tokens / 2), reply: ids(tokens - tokens / 2) };
    let examples: Vec<_> = (0..args.batch).map(example).collect();

    let mut rates = Vec::new();
    for number in 1..=args.repeat {
        let began = Instant::now();
        let step = trainer.step(&examples.iter().collect::<Vec<_>>(), Rates::new(1e-5))?;
        let rate = step.tokens as f64 / began.elapsed().as_secs_f64();
        note(format_args!("Step {number}: loss {:.3}, {rate:.1} tokens a second", step.loss.loss));
        rates.push(rate);
    }
    Ok(Speed {
        train_tps: median(rates.into_iter()),
        peak_bytes: if hardware.is_cpu() { peak_resident() } else { hardware.bytes_held() },
        estimated_bytes: estimate.total(),
        recompute: workload.passes.recompute,
        prompt: tokens,
        batch: args.batch,
        model: opened.checkpoint.name().into(),
        device: hardware.to_string(),
    })
}
