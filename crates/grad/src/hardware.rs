//! Where gradients are computed, and moving numbers there and back.

use std::fmt;
use std::process::Command;
use std::sync::Arc;

use burn_tensor::{Device, Int, Tensor, TensorData};
use hopscotch_engine::{BackendKind, DeviceInfo};

use crate::{Error, Result};

/// A burn device: `flex` on the CPU, and burn-wgpu or CUDA on a GPU.
#[derive(Clone)]
pub struct Hardware {
    pub(crate) device: Device,
    name: String,
    /// `flex` uses the pool that it is called from.
    pool: Option<Arc<rayon::ThreadPool>>,
    own_memory: bool,
}

impl Hardware {
    /// The CPU.
    pub fn cpu(threads: usize) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Device(format!("cannot start threads: {error}")))?;
        let name = match pool.current_num_threads() {
            1 => "burn's flex on 1 CPU thread".to_owned(),
            count => format!("burn's flex on {count} CPU threads"),
        };
        Ok(Self { device: Device::flex(), name, pool: Some(Arc::new(pool)), own_memory: false })
    }

    /// The best adapter that wgpu finds, even a software one.
    pub fn wgpu() -> Result<Self> {
        let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|error| {
            Error::Device(format!("burn cannot open a GPU ({error}); use --device cpu"))
        })?;
        let about = setup.adapter.get_info();
        let own_memory = about.device_type == burn_tensor::wgpu::wgpu::DeviceType::DiscreteGpu;
        Ok(Self { device, name: format!("burn-wgpu on {}", about.name), pool: None, own_memory })
    }

    /// The same processor that the engine has opened.
    pub fn beside(engine: &DeviceInfo) -> Result<Self> {
        #[cfg(feature = "cuda")]
        if engine.hardware_gpu && nvidia_bytes().is_some() {
            let name = format!("burn's CUDA on {}", engine.name);
            return Ok(Self { device: Device::cuda(0), name, pool: None, own_memory: true });
        }
        match engine.backend {
            BackendKind::Cpu => Self::cpu(engine.threads),
            BackendKind::Gpu => Self::wgpu(),
        }
    }

    /// Whether it is the CPU.
    pub fn is_cpu(&self) -> bool {
        self.pool.is_some()
    }

    /// The bytes that training could have. wgpu does not say, so a card's driver is asked.
    pub fn memory(&self) -> Option<u64> {
        if self.own_memory {
            return nvidia_bytes().or_else(amd_bytes);
        }
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        let limit = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
        Some(system.available_memory().min(limit)).filter(|&bytes| bytes > 0)
    }

    /// The bytes that burn holds on a GPU, or that the process holds on the CPU.
    pub fn bytes_held(&self) -> Option<u64> {
        if !self.is_cpu() {
            return self.device.memory_pool_usage().map(|usage| usage.bytes_reserved);
        }
        let (mut system, own) = (sysinfo::System::new(), sysinfo::get_current_pid().ok()?);
        let memory = sysinfo::ProcessRefreshKind::nothing().with_memory();
        system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[own]), false, memory);
        system.process(own).map(sysinfo::Process::memory)
    }

    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    pub(crate) fn upload<const D: usize>(&self, values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
        Tensor::from_data(TensorData::new(values, shape), &self.device)
    }

    /// For many large tensors in a row, which would otherwise all wait in staging buffers.
    pub(crate) fn upload_now(&self, values: Vec<f32>, shape: [usize; 2]) -> Tensor<2> {
        let tensor = self.upload(values, shape);
        // A failure shows at the next read.
        let _ = self.device.sync();
        tensor
    }

    pub(crate) fn upload_matrix(&self, matrix: &hopscotch_model::Tensor) -> Tensor<2> {
        self.upload_now(matrix.to_f32(), [matrix.rows(), matrix.cols()])
    }

    pub(crate) fn indices(&self, rows: impl IntoIterator<Item = usize>) -> Tensor<1, Int> {
        let rows: Vec<i32> = rows.into_iter().map(|row| row as i32).collect();
        let shape = [rows.len()];
        Tensor::from_data(TensorData::new(rows, shape), &self.device)
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

pub(crate) fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(|error| {
        Error::Device(format!(
            "the device failed ({error}); if it ran out of memory, lower pack_tokens"
        ))
    })
}

fn nvidia_bytes() -> Option<u64> {
    let query = ["--query-gpu=memory.free", "--format=csv,noheader,nounits"];
    let printed = Command::new("nvidia-smi").args(query).output().ok()?.stdout;
    let mebibytes: u64 = String::from_utf8(printed).ok()?.lines().next()?.trim().parse().ok()?;
    Some(mebibytes << 20)
}

fn amd_bytes() -> Option<u64> {
    let of_card = |card: std::fs::DirEntry| {
        let total = std::fs::read_to_string(card.path().join("device/mem_info_vram_total")).ok()?;
        total.trim().parse().ok()
    };
    std::fs::read_dir("/sys/class/drm").ok()?.flatten().filter_map(of_card).max()
}
