//! Collects dispatches and submits them as one compute pass. Pipelines and bind groups are made
//! on first use and kept, so a step after the first creates nothing.

use std::collections::HashMap;

use hopscotch_shaders::Kernel;

use super::memory::{Buffer, Memory};

/// WebGPU's default alignment of a uniform's dynamic offset.
const PARAMS_STRIDE: usize = 256;
const PARAMS_BYTES: u64 = 64;
const MAX_PENDING: usize = 1024;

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
    pub dispatched: u64,
}

impl Commands {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            pipelines: HashMap::new(),
            bind_groups: HashMap::new(),
            freed_when_cached: 0,
            params_buffer: device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("params"),
                size: (MAX_PENDING * PARAMS_STRIDE) as u64,
                usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            params: Vec::new(),
            pending: Vec::new(),
            dispatched: 0,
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
        let (pipeline, layout) = self
            .pipelines
            .entry(dispatch.kernel)
            .or_insert_with(|| create_pipeline(&memory.device, dispatch));
        let buffers = dispatch.reads.iter().chain(dispatch.writes).map(|buffer| buffer.raw.clone());
        let bindings = self
            .bind_groups
            .entry((dispatch.kernel, buffers.collect()))
            .or_insert_with_key(|(_, buffers)| {
                create_bind_group(&memory.device, layout, &self.params_buffer, buffers)
            });
        self.pending.push(Pending {
            pipeline: pipeline.clone(),
            bindings: bindings.clone(),
            groups: dispatch.groups.map(|count| count as u32),
        });
        self.params.extend(dispatch.params.iter().map(|&field| field as u32));
        self.params.resize(self.pending.len() * PARAMS_STRIDE / 4, 0);
        self.dispatched += 1;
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
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for (index, pending) in self.pending.drain(..).enumerate() {
                let [x, y, z] = pending.groups;
                pass.set_pipeline(&pending.pipeline);
                pass.set_bind_group(0, &pending.bindings, &[(index * PARAMS_STRIDE) as u32]);
                pass.dispatch_workgroups(x, y, z);
            }
        }
        after(&mut encoder);
        memory.queue.submit([encoder.finish()]);
    }
}

fn create_pipeline(
    device: &wgpu::Device,
    dispatch: &Dispatch,
) -> (wgpu::ComputePipeline, wgpu::BindGroupLayout) {
    let name = format!("{:?}", dispatch.kernel);
    let storage = |read_only| wgpu::BufferBindingType::Storage { read_only };
    let types = [wgpu::BufferBindingType::Uniform]
        .into_iter()
        .chain(dispatch.reads.iter().map(|_| storage(true)))
        .chain(dispatch.writes.iter().map(|_| storage(false)));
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
    let source = wgpu::ShaderSource::Wgsl(dispatch.kernel.source().into());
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
