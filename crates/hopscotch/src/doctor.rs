//! `doctor`: what this machine offers, and whether each kernel gives the right result on it.

use anyhow::Result;
use hopscotch_engine::{Device, DeviceChoice, DeviceInfo, KernelCheck};
use serde::Serialize;

use crate::options::DeviceArgs;
use crate::report::note;
use crate::{cache, hub};

#[derive(clap::Args)]
pub struct Args {
    /// Test each kernel at hundreds of random sizes and tile edges
    #[arg(long)]
    pub thorough: bool,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Report {
    pub version: &'static str,
    pub devices: Vec<Tested>,
    /// Why there is no GPU among them.
    pub no_gpu: Option<String>,
    pub hub_cache: Option<String>,
    pub cache: Option<String>,
    pub passed: bool,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Tested {
    #[serde(flatten)]
    pub info: DeviceInfo,
    pub checks: Vec<KernelCheck>,
    /// Why the self-test could not finish.
    pub error: Option<String>,
    pub passed: bool,
}

pub async fn run(args: &Args) -> Result<Report> {
    let choices: &[DeviceChoice] = match args.device.device {
        DeviceChoice::Auto => &[DeviceChoice::Cpu, DeviceChoice::Gpu],
        ref only => std::slice::from_ref(only),
    };
    let mut devices = Vec::new();
    let mut no_gpu = None;
    for &choice in choices {
        let mut options = args.device.options();
        options.choice = choice;
        match Device::open(&options).await {
            Ok(device) => devices.push(examine(&device, args.thorough).await),
            // Having no GPU is a fault only when one was asked for.
            Err(error) if choice != args.device.device && choice == DeviceChoice::Gpu => {
                no_gpu = Some(error.to_string());
            }
            Err(error) => return Err(error.into()),
        }
    }

    Ok(Report {
        version: env!("CARGO_PKG_VERSION"),
        passed: devices.iter().all(|device| device.passed),
        devices,
        no_gpu,
        hub_cache: hub::Settings::from_env().ok().map(|hub| hub.cache.display().to_string()),
        cache: cache::folder().ok().map(|folder| folder.display().to_string()),
    })
}

async fn examine(device: &Device, thorough: bool) -> Tested {
    let info = device.info().clone();
    note(format_args!("Testing {info}"));
    let checks = if thorough { device.thorough_test(0).await } else { device.self_test().await };
    match checks {
        Ok(checks) => {
            let passed = !checks.is_empty() && checks.iter().all(|check| check.passed);
            Tested { info, checks, error: None, passed }
        }
        Err(error) => {
            Tested { info, checks: vec![], error: Some(error.to_string()), passed: false }
        }
    }
}
