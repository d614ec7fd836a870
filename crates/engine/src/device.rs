//! Choosing and describing where models run.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::backend::Backend;
use crate::cpu::Cpu;
use crate::error::require;
use crate::gpu::{self, Gpu};
use crate::{Error, KernelCheck, KernelTime, Result, kernel_tests};

const MAX_THREADS: usize = 256;

/// Which back end to open.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_device)]
pub enum DeviceChoice {
    /// A hardware GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// A GPU, even a software adapter.
    Gpu,
    /// The CPU.
    Cpu,
}

/// Which shape of WGSL kernels to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = unknown_kernels)]
pub enum KernelShape {
    /// Threads cooperate through workgroup memory.
    Hardware,
    /// Linear layers use no barriers, which software adapters emulate slowly.
    Software,
}

/// The kind of an open back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BackendKind {
    /// SIMD kernels.
    Cpu,
    /// WGSL kernels.
    Gpu,
}

/// What [`Device::open`] opens.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceOptions {
    /// The back end.
    pub choice: DeviceChoice,
    /// By default, the shape that suits the adapter.
    pub kernels: Option<KernelShape>,
    /// CPU threads: by default one a core, up to 8. A browser always has one.
    pub threads: Option<usize>,
}

/// What an open [`Device`] is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceInfo {
    /// CPU or GPU.
    pub backend: BackendKind,
    /// The instruction set, or the adapter.
    pub name: String,
    /// False for the CPU and for software adapters.
    pub hardware_gpu: bool,
    /// On a GPU, the kernels' shape.
    pub kernels: Option<KernelShape>,
    /// On the CPU, the threads in use.
    pub threads: usize,
    /// On a GPU, the limits in force, by their WebGPU names.
    pub limits: Vec<(String, u64)>,
}

#[derive(Clone)]
pub(crate) enum AnyBackend {
    Cpu(Cpu),
    Gpu(Gpu),
}

/// An open back end. Clones share it.
#[derive(Clone)]
pub struct Device {
    pub(crate) backend: AnyBackend,
    info: DeviceInfo,
}

impl Device {
    /// Opens the back end that `options` ask for.
    pub async fn open(options: &DeviceOptions) -> Result<Self> {
        require(options.threads.is_none_or(|n| (1..=MAX_THREADS).contains(&n)), || {
            format!("the number of threads must be from 1 to {MAX_THREADS}")
        })?;
        let gpu = match options.choice {
            DeviceChoice::Cpu => None,
            DeviceChoice::Gpu => Some(gpu::open(options.kernels, false).await?),
            DeviceChoice::Auto => gpu::open(options.kernels, true).await.ok(),
        };
        Ok(match gpu {
            Some((gpu, info)) => Self { backend: AnyBackend::Gpu(gpu), info },
            None => {
                let cpu = Cpu::best(options.threads);
                Self { info: cpu.info(), backend: AnyBackend::Cpu(cpu) }
            }
        })
    }

    /// What was opened.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Waits for everything asked so far. On an idle GPU, that takes the time of a bare read-back.
    pub async fn wait(&self) -> Result<()> {
        match &self.backend {
            AnyBackend::Cpu(cpu) => cpu.wait().await,
            AnyBackend::Gpu(gpu) => gpu.wait().await,
        }
    }

    /// Begins timing each kernel. On a GPU that takes a pass for each, which slows the whole.
    pub fn start_timing(&self) -> Result<()> {
        require(cfg!(not(target_arch = "wasm32")), || "a browser cannot time kernels".into())?;
        match &self.backend {
            AnyBackend::Cpu(cpu) => cpu.timings.start(),
            AnyBackend::Gpu(gpu) => gpu.start_timing()?,
        }
        Ok(())
    }

    /// Ends timing, and gives each kernel's time since it began, longest first.
    pub fn stop_timing(&self) -> Vec<KernelTime> {
        match &self.backend {
            AnyBackend::Cpu(cpu) => cpu.timings.stop(),
            AnyBackend::Gpu(gpu) => gpu.stop_timing(),
        }
    }

    /// Runs every kernel that this device would use, and compares it with a plain reference.
    pub async fn self_test(&self) -> Result<Vec<KernelCheck>> {
        match &self.backend {
            AnyBackend::Cpu(cpu) => kernel_tests::self_test(cpu).await,
            AnyBackend::Gpu(gpu) => kernel_tests::self_test(gpu).await,
        }
    }

    /// Like [`self_test`](Self::self_test), but at hundreds of random sizes and tile edges.
    pub async fn thorough_test(&self, seed: u64) -> Result<Vec<KernelCheck>> {
        match &self.backend {
            AnyBackend::Cpu(cpu) => kernel_tests::sweep(cpu, seed).await,
            AnyBackend::Gpu(gpu) => kernel_tests::sweep(gpu, seed).await,
        }
    }
}

fn unknown_device(text: &str) -> Error {
    Error::Invalid(format!("unknown device {text:?}; use auto, gpu or cpu"))
}

fn unknown_kernels(text: &str) -> Error {
    Error::Invalid(format!("unknown kernels {text:?}; use hardware or software"))
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, threads, .. } = self;
        match self.kernels {
            None if *threads == 1 => write!(f, "CPU ({name}, 1 thread)"),
            None => write!(f, "CPU ({name}, {threads} threads)"),
            Some(shape) if self.hardware_gpu => write!(f, "GPU ({name}, {shape} kernels)"),
            Some(shape) => write!(f, "GPU emulated in software ({name}, {shape} kernels)"),
        }
    }
}
