//! `bench`: prefill and decode speed, after a warm-up and with no help from the prefix cache.

#[cfg(feature = "train")]
pub mod training;

use std::time::Instant;

use anyhow::Result;
use hopscotch_engine::{Device, KernelTime};
use hopscotch_runtime::speed::{Decoding, Stopwatch, Workload};
use serde::Serialize;

use crate::models::{DecoderPlan, Recorded};
use crate::options::{ModelArgs, up_to};
use crate::report::note;

#[derive(clap::Args)]
pub struct Args {
    /// Tokens in each prompt
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = up_to(1 << 20))]
    pub prompt: usize,
    /// Tokens to decode after each prompt
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = up_to(1 << 20))]
    pub decode: usize,
    /// Sequences at once, up to 32
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = up_to(32))]
    pub batch: usize,
    /// Runs to take the median of
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = up_to(1000))]
    pub repeat: usize,
    /// Also time this many samples of one prompt (up to 32), at once and one after another
    #[arg(long, value_name = "N", value_parser = up_to(32))]
    pub samples: Option<usize>,
    /// Also time each kernel, in a run of its own
    #[arg(long)]
    pub per_kernel: bool,
    /// Time optimiser steps instead, on sequences of --prompt tokens: rank 16 with AdamW, or every
    /// weight with Adafactor
    #[arg(long, value_name = "lora|full", conflicts_with_all = ["decode", "samples", "per_kernel", "adapter"])]
    pub train: Option<Tuning>,
    /// Use random weights in the preset's shape, with no download
    #[arg(long)]
    pub synthetic: bool,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Tuning {
    Lora,
    Full,
}

/// Rates count every sequence of the batch.
#[derive(Serialize)]
struct Repetition {
    prefill_tps: f64,
    #[serde(flatten)]
    decoding: Decoding,
}

#[derive(Serialize)]
pub struct Samples {
    pub count: usize,
    pub at_once_seconds: f64,
    pub in_turn_seconds: f64,
}

#[derive(Serialize)]
pub struct Kernels {
    pub prefill: Vec<KernelTime>,
    pub decode: Vec<KernelTime>,
}

/// The medians of the runs.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Speed {
    pub prefill_tps: f64,
    pub decode_tps: f64,
    pub dispatches_per_token: f64,
    pub read_backs_per_token: f64,
    pub peak_bytes: Option<u64>,
    #[serde(flatten)]
    pub workload: Workload,
    runs: Vec<Repetition>,
    pub samples: Option<Samples>,
    pub kernels: Option<Kernels>,
}

/// Times inference. For `--train`, see `training`.
pub async fn run(args: &Args) -> Result<Recorded<Speed>> {
    let Args { prompt, decode, batch, repeat, .. } = *args;
    let workload = Workload::new(prompt, decode, batch);
    let plan = DecoderPlan::new(&args.model)?.for_benchmark(args.synthetic);
    let mut opened = plan
        .needing("--prompt with --decode and some room to spare", workload.context())
        .open()
        .await?;
    opened.need_cache(batch.max(args.samples.unwrap_or(1)), workload.context());
    let loaded = opened.load().await?;
    let (mut decoder, adapter) = (loaded.model.decoder().await, loaded.model.adapter_id());
    let (device, start) = (&loaded.device, Instant::now());
    let clock = || start.elapsed().as_secs_f64();
    let watch = &mut Stopwatch::new(device, &mut decoder, adapter, &clock, async || {});

    watch.warm_up(workload).await?;
    let mut runs = Vec::new();
    for number in 1..=repeat {
        let prefill_tps = watch.prefill(workload).await?;
        watch.resume(workload).await?;
        let decoding = watch.decode(workload).await?;
        note(format_args!(
            "Run {number} of {repeat}: prefill {prefill_tps:.1}, decode {:.1} tokens a second",
            decoding.decode_tps
        ));
        runs.push(Repetition { prefill_tps, decoding });
    }
    let samples = match args.samples {
        Some(count) => Some(time_samples(watch, workload, count, repeat).await?),
        None => None,
    };
    let kernels =
        if args.per_kernel { Some(time_kernels(watch, device, workload).await?) } else { None };

    let prefill_tps = median(runs.iter().map(|run| run.prefill_tps));
    let decode_tps = median(runs.iter().map(|run| run.decoding.decode_tps));
    let Decoding { dispatches_per_token, read_backs_per_token, .. } = runs[0].decoding;
    let peak_bytes = Some(device.peak_bytes()).filter(|&gpu| gpu > 0).or_else(peak_resident);
    let results = Speed {
        prefill_tps,
        decode_tps,
        dispatches_per_token,
        read_backs_per_token,
        peak_bytes,
        workload,
        runs,
        samples,
        kernels,
    };
    Ok(loaded.info.with(results))
}

async fn time_samples(
    watch: &mut Stopwatch<'_, impl AsyncFnMut()>,
    workload: Workload,
    count: usize,
    repeat: usize,
) -> Result<Samples> {
    note(format_args!("Timing samples of one prompt"));
    let (mut at_once, mut in_turn) = (Vec::new(), Vec::new());
    for _ in 0..repeat {
        at_once.push(watch.samples(workload, count as u64, true).await?);
        in_turn.push(watch.samples(workload, count as u64, false).await?);
    }
    let [at_once_seconds, in_turn_seconds] = [at_once, in_turn].map(|all| median(all.into_iter()));
    Ok(Samples { count, at_once_seconds, in_turn_seconds })
}

async fn time_kernels(
    watch: &mut Stopwatch<'_, impl AsyncFnMut()>,
    device: &Device,
    workload: Workload,
) -> Result<Kernels> {
    note(format_args!("Timing each kernel"));
    device.start_timing()?;
    watch.prefill(workload).await?;
    let prefill = device.stop_timing();
    watch.resume(workload).await?;
    device.start_timing()?;
    watch.decode(workload).await?;
    Ok(Kernels { prefill, decode: device.stop_timing() })
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
}

/// Read from `/proc`, because `getrusage` on Linux counts the parent's memory before `exec`.
#[cfg(target_os = "linux")]
fn peak_resident() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

#[cfg(target_os = "macos")]
fn peak_resident() -> Option<u64> {
    // SAFETY: all zeros is a valid `rusage`, and `getrusage` writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)
    };
    u64::try_from(usage?.ru_maxrss).ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn peak_resident() -> Option<u64> {
    None
}
