//! `bench`: prefill and decode speed, after a warm-up and with no help from the prefix cache.

use std::time::Instant;

use anyhow::Result;
use hopscotch_engine::{Device, KernelTime};
use hopscotch_runtime::speed::{Decoding, Stopwatch, Workload};
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::json;

use crate::models::DecoderPlan;
use crate::options::{ModelArgs, up_to};
use crate::terminal::{note, print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// Tokens in each prompt
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = up_to(1 << 20))]
    pub prompt: usize,
    /// Tokens to decode after each prompt
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = up_to(1 << 20))]
    decode: usize,
    /// Sequences at once, up to 32
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = up_to(32))]
    pub batch: usize,
    /// Runs to take the median of
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = up_to(1000))]
    pub repeat: usize,
    /// Also time this many samples of one prompt (up to 32), at once and one after another
    #[arg(long, value_name = "N", value_parser = up_to(32))]
    samples: Option<usize>,
    /// Also time each kernel, in a run of its own
    #[arg(long)]
    per_kernel: bool,
    /// Time optimiser steps instead, on sequences of --prompt tokens: rank 16 with AdamW, or every
    /// weight with Adafactor
    #[arg(long, value_name = "lora|full", conflicts_with_all = ["decode", "samples", "per_kernel", "adapter"])]
    train: Option<Tuning>,
    /// Use random weights in the preset's shape, with no download
    #[arg(long)]
    pub synthetic: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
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
struct Samples {
    count: usize,
    at_once_seconds: f64,
    in_turn_seconds: f64,
}

#[derive(Serialize)]
struct Kernels {
    prefill: Vec<KernelTime>,
    decode: Vec<KernelTime>,
}

pub async fn run(args: Args) -> Result<()> {
    match args.train {
        #[cfg(feature = "train")]
        Some(tuning) => {
            crate::allocator::keep_freed_memory();
            return super::train::step::time(&args, tuning);
        }
        #[cfg(not(feature = "train"))]
        Some(_) => return Err(super::without_trainer()),
        None => {}
    }
    let Args { prompt, decode, batch, repeat, .. } = args;
    let workload = Workload::new(prompt, decode, batch);
    let plan = DecoderPlan::new(&args.model)?.synthetic(args.synthetic);
    let mut opened = plan
        .needing("--prompt with --decode and some room to spare", workload.context())
        .open()
        .await?;
    opened.need_cache(batch.max(args.samples.unwrap_or(1)), workload.context());
    let mut model = opened.load().await?;
    let (device, start) = (&model.device, Instant::now());
    let clock = || start.elapsed().as_secs_f64();
    let watch = &mut Stopwatch::new(device, &mut model.decoder, model.adapter, &clock, async || {});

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
    let peak = Some(device.peak_bytes()).filter(|&gpu| gpu > 0).or_else(peak_resident);
    if args.json {
        return print_json(&model.record.with(json!({
            "prefill_tps": prefill_tps, "decode_tps": decode_tps,
            "dispatches_per_token": dispatches_per_token,
            "read_backs_per_token": read_backs_per_token, "peak_bytes": peak,
            "prompt": prompt, "decode": decode, "batch": batch, "runs": runs,
            "samples": samples, "kernels": kernels,
        })));
    }
    print_line(format_args!(
        "prefill     {prefill_tps:.1} tokens a second ({prompt} tokens, batch of {batch})"
    ))?;
    print_line(format_args!(
        "decode      {decode_tps:.1} tokens a second ({decode} tokens, batch of {batch})"
    ))?;
    if dispatches_per_token > 0.0 {
        print_line(format_args!("dispatches  {dispatches_per_token:.1} a token"))?;
        print_line(format_args!("read-backs  {read_backs_per_token:.2} a token"))?;
    }
    if let Some(peak) = peak {
        print_line(format_args!("peak memory {}", DecimalBytes(peak)))?;
    }
    if let Some(Samples { count, at_once_seconds: at_once, in_turn_seconds: in_turn }) = samples {
        print_line(format_args!(
            "{:<12}{at_once:.2} s at once, and {in_turn:.2} s one after another: {:.1} times as fast",
            format!("samples, {count}"),
            in_turn / at_once
        ))?;
    }
    if let Some(Kernels { prefill, decode }) = kernels {
        print_kernels("Prefill", &prefill)?;
        print_kernels("Decode", &decode)?;
    }
    Ok(())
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

fn print_kernels(phase: &str, times: &[KernelTime]) -> Result<()> {
    let total: f64 = times.iter().map(|time| time.seconds).sum();
    print_line(format_args!("\n{phase:<40} {:>7} {:>11} {:>6}", "calls", "µs a call", "share"))?;
    times.iter().try_for_each(|KernelTime { name, calls, seconds, .. }| {
        let (each, share) = (seconds * 1e6 / *calls as f64, 100.0 * seconds / total);
        print_line(format_args!("{name:<40} {calls:>7} {each:>11.1} {share:>5.1}%"))
    })
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0
}

/// Read from `/proc`, because `getrusage` on Linux counts the parent's memory before `exec`.
#[cfg(target_os = "linux")]
pub fn peak_resident() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

#[cfg(target_os = "macos")]
pub fn peak_resident() -> Option<u64> {
    // SAFETY: all zeros is a valid `rusage`, and `getrusage` writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_SELF, &mut usage) == 0).then_some(usage)
    };
    u64::try_from(usage?.ru_maxrss).ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn peak_resident() -> Option<u64> {
    None
}
