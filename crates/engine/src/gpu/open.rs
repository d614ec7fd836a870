//! Finding an adapter, and opening it at WebGPU's default limits. No optional feature is needed.

use std::rc::Rc;

use super::Gpu;
use super::context::Context;
use super::launch::{PARTIALS_WORDS, submit_budget};
use crate::{BackendKind, DeviceInfo, Error, KernelShape, Result};

pub(crate) async fn open(
    kernels: Option<KernelShape>,
    hardware_only: bool,
) -> Result<(Gpu, DeviceInfo)> {
    #[cfg(target_arch = "wasm32")]
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err(Error::NoGpu("this browser offers no WebGPU adapter".into()));
    }
    // burn's build of wgpu brings OpenGL too, on which the kernels have never been tested.
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::PRIMARY;
    let instance = wgpu::Instance::new(descriptor.with_env());
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let adapter = instance
        .request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() })
        .await
        .map_err(|_| Error::NoGpu("no Vulkan, Metal, Direct3D 12 or WebGPU adapter".into()))?;
    let about = adapter.get_info();
    let hardware_gpu = about.device_type != wgpu::DeviceType::Cpu;
    if hardware_only && !hardware_gpu {
        return Err(Error::NoGpu("the only adapter is emulated in software".into()));
    }

    let timing = match cfg!(target_arch = "wasm32") {
        true => wgpu::Features::empty(),
        false => adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
    };
    let descriptor = wgpu::DeviceDescriptor {
        required_features: timing,
        required_limits: wgpu::Limits::default(),
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let (device, queue) =
        adapter.request_device(&descriptor).await.map_err(|e| Error::NoGpu(e.to_string()))?;
    let suited = if hardware_gpu { KernelShape::Hardware } else { KernelShape::Software };
    let shape = kernels.unwrap_or(suited);
    let info = DeviceInfo {
        backend: BackendKind::Gpu,
        // Browsers keep the adapter's name to themselves.
        name: if about.name.is_empty() { "WebGPU".into() } else { about.name },
        hardware_gpu,
        kernels: Some(shape),
        threads: 0,
        limits: named_limits(&device.limits()),
    };
    let context = Rc::new(Context::new(device, queue, submit_budget(hardware_gpu)));
    let absent = Rc::new(context.memory.zeros(0)?);
    let partials = Rc::new(context.memory.zeros(4 * PARTIALS_WORDS)?);
    Ok((Gpu { context, shape, absent, partials }, info))
}

fn named_limits(limits: &wgpu::Limits) -> Vec<(String, u64)> {
    let named = [
        ("maxBufferSize", limits.max_buffer_size),
        ("maxStorageBufferBindingSize", limits.max_storage_buffer_binding_size),
        ("maxStorageBuffersPerShaderStage", limits.max_storage_buffers_per_shader_stage.into()),
        ("maxComputeWorkgroupStorageSize", limits.max_compute_workgroup_storage_size.into()),
        ("maxComputeInvocationsPerWorkgroup", limits.max_compute_invocations_per_workgroup.into()),
        ("maxComputeWorkgroupsPerDimension", limits.max_compute_workgroups_per_dimension.into()),
    ];
    named.into_iter().map(|(name, value)| (name.into(), value)).collect()
}
