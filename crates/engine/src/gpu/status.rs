//! What a device tells of its GPU: its costs, its memory and whether it still works.

use serde::Serialize;

use super::context::Context;
use crate::device::{AnyBackend, Device};

/// What a GPU has been asked to do since it was opened: costs that any adapter can count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct GpuCounts {
    /// Runs of a kernel.
    pub dispatches: u64,
    /// Compute passes.
    pub passes: u64,
    /// Times that the host has waited for a result.
    pub read_backs: u64,
    /// Buffers created.
    pub buffers: u64,
    /// Bind groups created.
    pub bind_groups: u64,
    /// The most multiply-adds of linear layers and attention in one submit.
    pub largest_submit: u64,
}

impl Device {
    pub(super) fn gpu(&self) -> Option<&Context> {
        match &self.backend {
            AnyBackend::Cpu(_) => None,
            AnyBackend::Gpu(gpu) => Some(&gpu.context),
        }
    }

    /// What the GPU has been asked to do so far; all 0 on the CPU.
    pub fn counts(&self) -> GpuCounts {
        self.gpu().map(|gpu| gpu.memory.counts.get()).unwrap_or_default()
    }

    /// The most GPU memory held at once so far; 0 on the CPU.
    pub fn peak_bytes(&self) -> u64 {
        self.gpu().map_or(0, |gpu| gpu.memory.usage.peak.get())
    }

    /// Whether the GPU would give so many bytes now. No graphics API tells that, so they are asked
    /// for and given back. The CPU always says yes.
    pub async fn has_room(&self, bytes: u64) -> bool {
        let Some(gpu) = self.gpu() else { return true };
        gpu.memory.has_room(bytes).await
    }

    /// Whether the GPU has been lost or has refused a command. Only a new device will work again.
    pub fn has_failed(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.check().is_err())
    }

    /// Gives a GPU back at once. Whatever was loaded on it then fails, as on a device that was lost.
    pub fn close(&self) {
        if let Some(gpu) = self.gpu() {
            gpu.memory.device.destroy();
        }
    }
}
