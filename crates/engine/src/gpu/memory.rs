//! GPU buffers, freed when dropped, and matrices split to fit a binding.

use std::cell::Cell;
use std::rc::Rc;

use wgpu::BufferUsages;

use super::GpuCounts;
use crate::weights::{BLOCK, Layout, Weights};
use crate::{Error, Result};

/// WebGPU's default `maxStorageBufferBindingSize`.
pub(crate) const MAX_BINDING_BYTES: usize = 128 << 20;
/// Keeps a part's workgroups under the 65,535 of one dimension.
const MAX_PART_ROWS: usize = 1 << 19;
/// A binding must hold at least one element of its array, and the largest is a 4x4 matrix.
const MIN_BUFFER_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Usage {
    held: Cell<u64>,
    pub peak: Cell<u64>,
    /// Buffers freed so far, which tells when cached bind groups have gone stale.
    pub freed: Cell<u64>,
}

pub(crate) struct Buffer {
    pub(super) raw: wgpu::Buffer,
    usage: Rc<Usage>,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // A browser would otherwise keep the memory until its next garbage collection.
        self.raw.destroy();
        self.usage.held.update(|held| held - self.raw.size());
        self.usage.freed.update(|freed| freed + 1);
    }
}

pub(super) struct Part {
    pub first_row: usize,
    pub rows: usize,
    pub quants: Buffer,
    pub scales: Buffer,
}

pub(crate) struct Matrix {
    pub(super) layout: Layout,
    pub(super) rows: usize,
    pub(super) blocks: usize,
    pub(super) parts: Vec<Part>,
}

pub(super) struct Memory {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub usage: Rc<Usage>,
    pub part_bytes: Cell<usize>,
    pub counts: Cell<GpuCounts>,
}

impl Memory {
    pub fn count(&self, change: impl FnOnce(&mut GpuCounts)) {
        let mut counts = self.counts.get();
        change(&mut counts);
        self.counts.set(counts);
    }

    /// Every buffer is made here, so that it is counted, but for wgpu's own staging of a write.
    pub fn create(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.count(|counts| counts.buffers += 1);
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    pub fn zeros(&self, bytes: usize) -> Result<Buffer> {
        if bytes > MAX_BINDING_BYTES {
            return Err(Error::Invalid(format!(
                "a buffer of {} MiB is over WebGPU's limit of {} MiB",
                bytes.div_ceil(1 << 20),
                MAX_BINDING_BYTES >> 20
            )));
        }
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        let raw = self.create(bytes.max(MIN_BUFFER_BYTES) as u64, usage);
        self.usage.held.update(|held| held + raw.size());
        self.usage.peak.update(|peak| peak.max(self.usage.held.get()));
        Ok(Buffer { raw, usage: self.usage.clone() })
    }

    pub async fn has_room(&self, bytes: u64) -> bool {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let size = MAX_BINDING_BYTES as u64;
        let allocate = |_| self.create(size, BufferUsages::STORAGE);
        let buffers: Vec<_> = (0..bytes.div_ceil(size)).map(allocate).collect();
        let refusal = scope.pop().await;
        buffers.iter().for_each(wgpu::Buffer::destroy);
        refusal.is_none()
    }

    pub fn write(&self, buffer: &Buffer, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.queue.write_buffer(&buffer.raw, 0, bytes);
        }
    }

    pub fn matrix(&self, weights: &Weights) -> Result<Matrix> {
        let Weights { layout, rows, .. } = *weights;
        let blocks = weights.blocks();
        let fitting = self.part_bytes.get() / (blocks * layout.quant_bytes());
        let part_rows = (fitting / BLOCK * BLOCK).clamp(BLOCK, MAX_PART_ROWS);
        let mut parts = Vec::new();
        for first_row in (0..rows).step_by(part_rows) {
            let part_rows = part_rows.min(rows - first_row);
            let upload = |bytes: &[u8]| -> Result<Buffer> {
                let row_bytes = bytes.len() / rows;
                let buffer = self.zeros(part_rows * row_bytes)?;
                self.write(&buffer, &bytes[first_row * row_bytes..][..part_rows * row_bytes]);
                Ok(buffer)
            };
            let quants = upload(&weights.quants)?;
            let scales = upload(bytemuck::cast_slice(&weights.scales))?;
            parts.push(Part { first_row, rows: part_rows, quants, scales });
        }
        Ok(Matrix { layout, rows, blocks, parts })
    }
}
