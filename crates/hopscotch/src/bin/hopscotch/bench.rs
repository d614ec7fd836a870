//! What `bench` prints.

use anyhow::Result;
use hopscotch::bench::{self, Args, Kernels, Samples, Speed, Tuning};
use hopscotch_engine::KernelTime;
use indicatif::DecimalBytes;

use crate::terminal::{print_json, print_line};

pub async fn inference(args: &Args, json: bool) -> Result<()> {
    let recorded = bench::run(args).await?;
    if json {
        return print_json(&recorded);
    }
    let (speed, Args { prompt, decode, batch, .. }) = (recorded.result, args);
    let Speed { prefill_tps, decode_tps, dispatches_per_token, read_backs_per_token, .. } = speed;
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
    if let Some(peak) = speed.peak_bytes {
        print_line(format_args!("peak memory {}", DecimalBytes(peak)))?;
    }
    if let Some(Samples { count, at_once_seconds: at_once, in_turn_seconds: in_turn }) =
        speed.samples
    {
        print_line(format_args!(
            "{:<12}{at_once:.2} s at once, and {in_turn:.2} s one after another: {:.1} times as fast",
            format!("samples, {count}"),
            in_turn / at_once
        ))?;
    }
    if let Some(Kernels { prefill, decode }) = &speed.kernels {
        print_kernels("Prefill", prefill)?;
        print_kernels("Decode", decode)?;
    }
    Ok(())
}

#[cfg(feature = "train")]
pub fn training(args: &Args, tuning: Tuning, json: bool) -> Result<()> {
    crate::allocator::keep_freed_memory();
    let speed = bench::training::run(args, tuning)?;
    if json {
        return print_json(&speed);
    }
    let bench::training::Speed { train_tps, prompt, batch, peak_bytes, .. } = speed;
    print_line(format_args!(
        "training    {train_tps:.1} tokens a second ({prompt} tokens, batch of {batch})"
    ))?;
    peak_bytes.map_or(Ok(()), |peak| print_line(format_args!("peak memory {}", DecimalBytes(peak))))
}

#[cfg(not(feature = "train"))]
pub fn training(_: &Args, _: Tuning, _: bool) -> Result<()> {
    anyhow::bail!(hopscotch::NO_TRAINER)
}

fn print_kernels(phase: &str, times: &[KernelTime]) -> Result<()> {
    let total: f64 = times.iter().map(|time| time.seconds).sum();
    print_line(format_args!("\n{phase:<40} {:>7} {:>11} {:>6}", "calls", "µs a call", "share"))?;
    times.iter().try_for_each(|KernelTime { name, calls, seconds, .. }| {
        let (each, share) = (seconds * 1e6 / *calls as f64, 100.0 * seconds / total);
        print_line(format_args!("{name:<40} {calls:>7} {each:>11.1} {share:>5.1}%"))
    })
}
