//! Timing each dispatch by the GPU's own clock. It waits after every submit, so it is native only.

use hopscotch_shaders::Kernel;
use wgpu::BufferUsages;

use super::commands::{Dispatch, MAX_PENDING};
use super::memory::Memory;
use crate::error::require;
use crate::timing::Timings;
use crate::weights::BLOCK;
use crate::{KernelTime, Result};

/// A dispatch's first and last tick.
type Span = [u64; 2];

pub(super) struct Timer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    staging: wgpu::Buffer,
    /// Of the dispatches not yet collected.
    names: Vec<String>,
    timings: Timings,
}

impl Timer {
    pub fn start(memory: &Memory) -> Result<Self> {
        require(memory.device.features().contains(wgpu::Features::TIMESTAMP_QUERY), || {
            "this GPU's driver has no timestamps, so its kernels cannot be timed".into()
        })?;
        let queries = memory.device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2 * MAX_PENDING as u32,
        });
        let size = (MAX_PENDING * size_of::<Span>()) as u64;
        let resolved = memory.create(size, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let staging = memory.create(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let timings = Timings::default();
        timings.start();
        Ok(Self { queries, resolved, staging, names: Vec::new(), timings })
    }

    pub fn stop(self) -> Vec<KernelTime> {
        self.timings.stop()
    }

    pub fn expect(&mut self, dispatch: &Dispatch) {
        use Kernel::{MatMul, MatMulSoftware, MatVec, MatVecShort, MatVecSoftware};
        self.names.push(match (dispatch.kernel, dispatch.params) {
            (
                MatVec(_) | MatVecShort(_) | MatMul(_) | MatVecSoftware(_) | MatMulSoftware(_),
                [rows, blocks, ..],
            ) => format!("{:?} {rows} x {}", dispatch.kernel, blocks * BLOCK),
            (kernel, _) => format!("{kernel:?}"),
        });
    }

    /// For the pass that holds a submit's dispatch `number`.
    pub fn writes(&self, number: usize) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * number as u32),
            end_of_pass_write_index: Some(2 * number as u32 + 1),
        }
    }

    /// Adds up the submit just made. If the GPU has failed, the next read says so.
    pub fn collect(&mut self, memory: &Memory) {
        let names = std::mem::take(&mut self.names);
        if names.is_empty() {
            return;
        }
        let size = (names.len() * size_of::<Span>()) as u64;
        let mut encoder = memory.device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&self.queries, 0..2 * names.len() as u32, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.staging, 0, size);
        memory.queue.submit([encoder.finish()]);
        self.staging.map_async(wgpu::MapMode::Read, ..size, |_| {});
        _ = memory.device.poll(wgpu::PollType::wait_indefinitely());
        let Ok(view) = self.staging.get_mapped_range(..size) else { return };
        let spans: Vec<Span> = bytemuck::pod_collect_to_vec(&view);
        drop(view);
        self.staging.unmap();
        let tick = f64::from(memory.queue.get_timestamp_period()) * 1e-9;
        for (name, [first, last]) in names.iter().zip(spans) {
            self.timings.add(name, last.saturating_sub(first) as f64 * tick);
        }
    }
}
