//! Collects dispatches and submits them as one compute pass. Pipelines and bind groups are made
//! on first use and kept, so a step after the first creates nothing.

use std::collections::HashMap;

use hopscotch_shaders::Kernel;

use super::memory::{Buffer, Memory};
use super::timer::Timer;

/// WebGPU's default alignment of a uniform's dynamic offset.
const PARAMS_STRIDE: usize = 256;
const PARAMS_BYTES: u64 = 64;
pub(super) const MAX_PENDING: usize = 1024;

/// One run of a kernel.
pub(super) struct Dispatch<'a> {
    pub kernel: Kernel,
    /// The fields of the kernel's `Params`, in order; floats as their bits.
    pub params: &'a [usize],
    pub reads: &'a [&'a Buffer],
    pub writes: &'a [&'a Buffer],
    pub groups: [usize; 3],
}

struct Pending {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 3],
}

pub(super) struct Commands {
    pipelines: HashMap<Kernel, (wgpu::ComputePipeline, wgpu::BindGroupLayout)>,
    bind_groups: HashMap<(Kernel, Vec<wgpu::Buffer>), wgpu::BindGroup>,
    freed_when_cached: u64,
    params_buffer: wgpu::Buffer,
    params: Vec<u32>,
    pending: Vec<Pending>,
    /// Multiply-adds pending.
    pub work: u64,
    pub timer: Option<Timer>,
}

impl Commands {
    pub fn new(memory: &Memory) -> Self {
        Self {
            pipelines: HashMap::new(),
            bind_groups: HashMap::new(),
            freed_when_cached: 0,
            params_buffer: memory.create(
                (MAX_PENDING * PARAMS_STRIDE) as u64,
                wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            ),
            params: Vec::new(),
            pending: Vec::new(),
            work: 0,
            timer: None,
        }
    }

    pub fn push(&mut self, memory: &Memory, dispatch: &Dispatch) {
        if dispatch.groups.contains(&0) {
            return;
        }
        if self.pending.len() == MAX_PENDING {
            self.submit(memory, |_| {});
        }
        if self.freed_when_cached != memory.usage.freed.get() {
            self.freed_when_cached = memory.usage.freed.get();
            self.bind_groups.clear();
        }
        let (pipeline, layout) =
            self.pipelines.entry(dispatch.kernel).or_insert_with_key(|&kernel| {
                let bindings = (dispatch.reads.len(), dispatch.writes.len());
                create_pipeline(&memory.device, kernel, &kernel.source(), bindings)
            });
        let buffers = dispatch.reads.iter().chain(dispatch.writes).map(|buffer| buffer.raw.clone());
        let bindings = self
            .bind_groups
            .entry((dispatch.kernel, buffers.collect()))
            .or_insert_with_key(|(_, buffers)| {
                memory.count(|counts| counts.bind_groups += 1);
                create_bind_group(&memory.device, layout, &self.params_buffer, buffers)
            });
        self.pending.push(Pending {
            pipeline: pipeline.clone(),
            bindings: bindings.clone(),
            groups: dispatch.groups.map(|count| count as u32),
        });
        self.params.extend(dispatch.params.iter().map(|&field| field as u32));
        self.params.resize(self.pending.len() * PARAMS_STRIDE / 4, 0);
        memory.count(|counts| counts.dispatches += 1);
        if let Some(timer) = &mut self.timer {
            timer.expect(dispatch);
        }
    }

    /// Runs `source` wherever `kernel` is asked for.
    #[cfg(all(test, not(target_arch = "wasm32")))]
    pub fn substitute(
        &mut self,
        memory: &Memory,
        kernel: Kernel,
        source: &str,
        bindings: (usize, usize),
    ) {
        self.pipelines.insert(kernel, create_pipeline(&memory.device, kernel, source, bindings));
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Submits what is pending, followed by whatever `after` encodes.
    pub fn submit(&mut self, memory: &Memory, after: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = memory.device.create_command_encoder(&Default::default());
        if !self.pending.is_empty() {
            memory.queue.write_buffer(&self.params_buffer, 0, bytemuck::cast_slice(&self.params));
            self.params.clear();
        }
        // Timestamps exist only at the edges of a pass.
        let pass_length = if self.timer.is_some() { 1 } else { MAX_PENDING };
        for (number, dispatches) in self.pending.chunks(pass_length).enumerate() {
            let timestamp_writes = self.timer.as_ref().map(|timer| timer.writes(number));
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            for (pending, index) in dispatches.iter().zip(number * pass_length..) {
                let [x, y, z] = pending.groups;
                pass.set_pipeline(&pending.pipeline);
                pass.set_bind_group(0, &pending.bindings, &[(index * PARAMS_STRIDE) as u32]);
                pass.dispatch_workgroups(x, y, z);
            }
            memory.count(|counts| counts.passes += 1);
        }
        self.pending.clear();
        after(&mut encoder);
        memory.queue.submit([encoder.finish()]);
        let work = std::mem::take(&mut self.work);
        memory.count(|counts| counts.largest_submit = counts.largest_submit.max(work));
        if let Some(timer) = &mut self.timer {
            timer.collect(memory);
        }
    }
}

fn create_pipeline(
    device: &wgpu::Device,
    kernel: Kernel,
    source: &str,
    (reads, writes): (usize, usize),
) -> (wgpu::ComputePipeline, wgpu::BindGroupLayout) {
    let name = format!("{kernel:?}");
    let storage = |read_only| wgpu::BufferBindingType::Storage { read_only };
    let types = [wgpu::BufferBindingType::Uniform]
        .into_iter()
        .chain((0..reads).map(|_| storage(true)))
        .chain((0..writes).map(|_| storage(false)));
    let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: binding == 0,
            min_binding_size: None,
        },
        count: None,
    };
    let entries: Vec<_> = types.zip(0..).map(entry).collect();
    let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some(&name),
        entries: &entries,
    });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        bind_group_layouts: &[Some(&bindings)],
        ..Default::default()
    });
    let source = wgpu::ShaderSource::Wgsl(source.into());
    // The counter that wgpu would add to every loop keeps drivers from unrolling it.
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: false,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(&name), source };
    // SAFETY: every loop of our kernels ends.
    let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(&name),
        layout: Some(&layout),
        module: &module,
        entry_point: Some("main"),
        // Kernels write workgroup memory before they read it.
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    });
    (pipeline, bindings)
}

fn create_bind_group(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    params: &wgpu::Buffer,
    buffers: &[wgpu::Buffer],
) -> wgpu::BindGroup {
    let size = wgpu::BufferSize::new(PARAMS_BYTES);
    let params =
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: params, offset: 0, size });
    let resources = [params].into_iter().chain(buffers.iter().map(wgpu::Buffer::as_entire_binding));
    let entries: Vec<_> = resources
        .zip(0..)
        .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
