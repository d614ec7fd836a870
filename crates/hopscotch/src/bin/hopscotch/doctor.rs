//! What `doctor` prints.

use anyhow::{Result, ensure};
use hopscotch::doctor::{Report, Tested};

use crate::terminal::{print_json, print_line};

pub fn print(report: &Report, json: bool) -> Result<()> {
    if json {
        print_json(report)?;
    } else {
        print_line(format_args!("hopscotch {}", report.version))?;
        print_line(format_args!("Downloads: {}", report.hub_cache.as_deref().unwrap_or("none")))?;
        print_line(format_args!("Cache: {}", report.cache.as_deref().unwrap_or("none")))?;
        report.devices.iter().try_for_each(print_device)?;
        report.no_gpu.iter().try_for_each(|reason| print_line(format_args!("\nGPU: {reason}")))?;
    }
    ensure!(report.passed, "a self-test failed; update the GPU driver, or run with --device cpu");
    Ok(())
}

fn print_device(device: &Tested) -> Result<()> {
    print_line(format_args!("\n{}", device.info))?;
    for (name, limit) in &device.info.limits {
        print_line(format_args!("  {name:<44} {limit}"))?;
    }
    for check in &device.checks {
        let verdict = if check.passed { "ok" } else { "FAILED" };
        print_line(format_args!("  {:<44} {verdict} (error {:.1e})", check.name, check.error))?;
    }
    match &device.error {
        Some(error) => print_line(format_args!("  FAILED: {error}")),
        None => Ok(()),
    }
}
