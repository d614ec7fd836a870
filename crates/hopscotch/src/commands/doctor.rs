//! `doctor`: what this machine offers, and whether each kernel gives the right result on it.

use anyhow::{Result, ensure};
use hopscotch_engine::{Device, DeviceChoice, DeviceInfo, KernelCheck};
use serde::Serialize;
use serde_json::json;

use crate::options::DeviceArgs;
use crate::terminal::{note, print_json, print_line};
use crate::{cache, hub};

#[derive(clap::Args)]
pub struct Args {
    /// Test each kernel at hundreds of random sizes and tile edges
    #[arg(long)]
    thorough: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    info: DeviceInfo,
    checks: Vec<KernelCheck>,
    /// Why the self-test could not finish.
    error: Option<String>,
    passed: bool,
}

pub async fn run(args: Args) -> Result<()> {
    let choices: &[DeviceChoice] = match args.device.device {
        DeviceChoice::Auto => &[DeviceChoice::Cpu, DeviceChoice::Gpu],
        ref only => std::slice::from_ref(only),
    };
    let mut reports = Vec::new();
    let mut no_gpu = None;
    for &choice in choices {
        let mut options = args.device.options();
        options.choice = choice;
        match Device::open(&options).await {
            Ok(device) => reports.push(examine(&device, args.thorough).await),
            // Having no GPU is a fault only when one was asked for.
            Err(error) if choice != args.device.device && choice == DeviceChoice::Gpu => {
                no_gpu = Some(error.to_string());
            }
            Err(error) => return Err(error.into()),
        }
    }

    let passed = reports.iter().all(|report| report.passed);
    let hub_cache = hub::Settings::from_env().ok().map(|hub| hub.cache.display().to_string());
    let cache = cache::folder().ok().map(|folder| folder.display().to_string());
    if args.json {
        print_json(&json!({
            "version": env!("CARGO_PKG_VERSION"), "devices": reports, "no_gpu": no_gpu,
            "hub_cache": hub_cache, "cache": cache, "passed": passed,
        }))?;
    } else {
        print_line(concat!("hopscotch ", env!("CARGO_PKG_VERSION")))?;
        print_line(format_args!("Downloads: {}", hub_cache.as_deref().unwrap_or("none")))?;
        print_line(format_args!("Cache: {}", cache.as_deref().unwrap_or("none")))?;
        reports.iter().try_for_each(print_report)?;
        if let Some(reason) = no_gpu {
            print_line(format_args!("\nGPU: {reason}"))?;
        }
    }
    ensure!(passed, "a self-test failed; update the GPU driver, or run with --device cpu");
    Ok(())
}

async fn examine(device: &Device, thorough: bool) -> Report {
    let info = device.info().clone();
    note(format_args!("Testing {info}"));
    let checks = if thorough { device.thorough_test(0).await } else { device.self_test().await };
    match checks {
        Ok(checks) => {
            let passed = !checks.is_empty() && checks.iter().all(|check| check.passed);
            Report { info, checks, error: None, passed }
        }
        Err(error) => {
            Report { info, checks: vec![], error: Some(error.to_string()), passed: false }
        }
    }
}

fn print_report(report: &Report) -> Result<()> {
    print_line(format_args!("\n{}", report.info))?;
    for (name, limit) in &report.info.limits {
        print_line(format_args!("  {name:<44} {limit}"))?;
    }
    for check in &report.checks {
        let verdict = if check.passed { "ok" } else { "FAILED" };
        print_line(format_args!("  {:<44} {verdict} (error {:.1e})", check.name, check.error))?;
    }
    match &report.error {
        Some(error) => print_line(format_args!("  FAILED: {error}")),
        None => Ok(()),
    }
}
