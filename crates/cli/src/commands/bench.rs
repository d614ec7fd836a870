//! `bench`: prefill and decode speed, after a warm-up and with no help from the prefix cache.

use std::time::Instant;

use anyhow::{Result, ensure};
use hopscotch_engine::{DecoderOptions, Request};
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::json;

use crate::models::{DecoderPlan, Loaded};
use crate::options::{ModelArgs, up_to};
use crate::terminal::{note, print_json, print_line};

const WARM_UP_PROMPT: usize = 32;
const WARM_UP_DECODE: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Tokens in each prompt
    #[arg(long, value_name = "N", default_value_t = 512, value_parser = up_to(1 << 20))]
    prompt: usize,
    /// Tokens to decode after each prompt
    #[arg(long, value_name = "N", default_value_t = 128, value_parser = up_to(1 << 20))]
    decode: usize,
    /// Sequences at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = up_to(32))]
    batch: usize,
    /// Runs to take the median of
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = up_to(1000))]
    repeat: usize,
    /// Use random weights in the preset's shape, with no download
    #[arg(long)]
    synthetic: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    model: ModelArgs,
}

/// Rates count every sequence of the batch.
#[derive(Serialize)]
struct Run {
    prefill_tps: f64,
    decode_tps: f64,
    dispatches_per_token: f64,
}

#[derive(Clone, Copy)]
struct Workload {
    prompt: usize,
    decode: usize,
    batch: usize,
    /// Tokens that the first sequences may write while the last still read their prompts.
    head_start: usize,
}

pub async fn run(args: Args) -> Result<()> {
    let Args { prompt, decode, batch, .. } = args;
    let prefill_steps = (batch * prompt).div_ceil(DecoderOptions::default().step_tokens - batch);
    let head_start = if batch > 1 { prefill_steps } else { 0 };
    let workload = Workload { prompt, decode, batch, head_start };
    let length = prompt + workload.max_tokens();
    let plan = DecoderPlan::new(&args.model)?.synthetic(args.synthetic);
    let mut opened = plan.needing("--prompt with --decode", length).open().await?;
    opened.need_cache(batch, length);
    let mut model = opened.load().await?;

    let (short_prompt, short_decode) = (prompt.min(WARM_UP_PROMPT), decode.min(WARM_UP_DECODE));
    time(&mut model, Workload { prompt: short_prompt, decode: short_decode, ..workload }).await?;
    let mut runs = Vec::new();
    for number in 1..=args.repeat {
        let run = time(&mut model, workload).await?;
        note(format_args!(
            "Run {number} of {}: prefill {:.1}, decode {:.1} tokens a second",
            args.repeat, run.prefill_tps, run.decode_tps
        ));
        runs.push(run);
    }

    let prefill_tps = median(runs.iter().map(|run| run.prefill_tps));
    let decode_tps = median(runs.iter().map(|run| run.decode_tps));
    let dispatches = median(runs.iter().map(|run| run.dispatches_per_token));
    let peak = Some(model.device.peak_bytes()).filter(|&gpu| gpu > 0).or_else(peak_resident);
    if args.json {
        return print_json(&model.record.with(json!({
            "prefill_tps": prefill_tps, "decode_tps": decode_tps,
            "dispatches_per_token": dispatches, "peak_bytes": peak,
            "prompt": prompt, "decode": decode, "batch": batch, "runs": runs,
        })));
    }
    print_line(format_args!("prefill     {prefill_tps:.1} tokens a second ({batch} x {prompt})"))?;
    print_line(format_args!("decode      {decode_tps:.1} tokens a second ({batch} x {decode})"))?;
    print_line(format_args!("dispatches  {dispatches:.1} a token"))?;
    peak.map_or(Ok(()), |peak| print_line(format_args!("peak memory {}", DecimalBytes(peak))))
}

impl Workload {
    /// The prompt's last step yields a token too, which is not a decoded one.
    fn max_tokens(self) -> usize {
        1 + self.head_start + self.decode
    }
}

async fn time(model: &mut Loaded, workload: Workload) -> Result<Run> {
    let Workload { prompt, decode, batch, .. } = workload;
    let Loaded { decoder, device, adapter, .. } = model;
    decoder.clear_cache();
    let vocabulary = decoder.tokenizer().vocab_size();
    let mut sequences = Vec::new();
    for sequence in 0..batch {
        // Each prompt begins differently, so that none shares a prefix.
        let ids = (0..prompt).map(|position| ((sequence + position * 7919) % vocabulary) as u32);
        let mut request = Request::new(ids.collect(), workload.max_tokens());
        request.ignore_end = true;
        request.adapter = *adapter;
        sequences.push(decoder.submit(request)?);
    }

    let start = Instant::now();
    let mut reading = sequences.clone();
    while !reading.is_empty() {
        for update in decoder.step().await? {
            ensure!(update.finish.is_none(), "{batch} sequences do not fit at once; lower --batch");
            reading.retain(|&sequence| sequence != update.sequence);
        }
    }
    let prefill_tps = (batch * prompt) as f64 / start.elapsed().as_secs_f64();

    let (start, dispatches_before) = (Instant::now(), device.dispatches());
    let mut tokens = 0.0;
    for _ in 0..decode {
        tokens += decoder.step().await?.len() as f64;
    }
    let decode_tps = tokens / start.elapsed().as_secs_f64();
    let dispatches_per_token = (device.dispatches() - dispatches_before) as f64 / tokens;
    sequences.into_iter().for_each(|sequence| decoder.cancel(sequence));
    Ok(Run { prefill_tps, decode_tps, dispatches_per_token })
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
