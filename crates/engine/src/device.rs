//! Choosing and describing where models run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::cpu::Cpu;
use crate::error::require;
use crate::gpu::Gpu;
use crate::{Error, GpuCounts, KernelCheck, KernelTime, Result, kernel_tests};

const MAX_THREADS: usize = 256;

/// Which back end to open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
#[non_exhaustive]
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
#[non_exhaustive]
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
            DeviceChoice::Gpu => Some(Gpu::open(options.kernels, false).await?),
            DeviceChoice::Auto => Gpu::open(options.kernels, true).await.ok(),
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

    /// What the GPU has been asked to do so far; all 0 on the CPU.
    pub fn counts(&self) -> GpuCounts {
        match &self.backend {
            AnyBackend::Cpu(_) => GpuCounts::default(),
            AnyBackend::Gpu(gpu) => gpu.counts(),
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

    /// The most GPU memory held at once so far; 0 on the CPU.
    pub fn peak_bytes(&self) -> u64 {
        match &self.backend {
            AnyBackend::Cpu(_) => 0,
            AnyBackend::Gpu(gpu) => gpu.peak_bytes(),
        }
    }

    /// Whether the GPU would give so many bytes now. No graphics API tells that, so they are asked
    /// for and given back. The CPU always says yes.
    pub async fn has_room(&self, bytes: u64) -> bool {
        match &self.backend {
            AnyBackend::Cpu(_) => true,
            AnyBackend::Gpu(gpu) => gpu.has_room(bytes).await,
        }
    }

    /// Whether the GPU has been lost or has refused a command. Only a new device will work again.
    pub fn has_failed(&self) -> bool {
        matches!(&self.backend, AnyBackend::Gpu(gpu) if gpu.has_failed())
    }

    /// Gives a GPU back at once. Whatever was loaded on it then fails, as on a device that was lost.
    pub fn close(&self) {
        if let AnyBackend::Gpu(gpu) = &self.backend {
            gpu.close();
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

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu),
            "cpu" => Ok(Self::Cpu),
            _ => Err(Error::Invalid(format!("unknown device {text:?}; use auto, gpu or cpu"))),
        }
    }
}

impl FromStr for KernelShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "hardware" => Ok(Self::Hardware),
            "software" => Ok(Self::Software),
            _ => Err(Error::Invalid(format!("unknown kernels {text:?}; use hardware or software"))),
        }
    }
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
        })
    }
}

impl fmt::Display for KernelShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hardware => "hardware",
            Self::Software => "software",
        })
    }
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
