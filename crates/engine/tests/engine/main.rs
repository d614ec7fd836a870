//! The engine through its public interface, on the CPU and on both shapes of GPU kernels.

// They read files.
#![cfg(not(target_arch = "wasm32"))]

mod batching;
mod block_formats;
mod counts;
mod errors;
mod lookahead;
mod pytorch;
mod vectors;
mod vocabulary;

use std::path::{Path, PathBuf};

use hopscotch_engine::{
    Decoder, DecoderOptions, Device, DeviceChoice, DeviceOptions, KernelShape, Request,
};
use hopscotch_model::{Checkpoint, Dtype};
use pollster::block_on;

fn open(choice: DeviceChoice, kernels: Option<KernelShape>) -> Device {
    let options = DeviceOptions { choice, kernels, threads: Some(2) };
    block_on(Device::open(&options)).expect("scripts/test provides an adapter")
}

fn cpu() -> Device {
    open(DeviceChoice::Cpu, None)
}

fn devices() -> [Device; 3] {
    let gpu = |shape| open(DeviceChoice::Gpu, Some(shape));
    [cpu(), gpu(KernelShape::Hardware), gpu(KernelShape::Software)]
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn checkpoint(name: &str, quant: Dtype) -> Checkpoint {
    block_on(Checkpoint::open_path(&fixture(name))).unwrap().with_quant(quant).unwrap()
}

fn load(device: &Device, checkpoint: &Checkpoint, options: &DecoderOptions) -> Decoder {
    block_on(Decoder::load(device, checkpoint, options, |_, _| {})).unwrap()
}

fn qwen2(device: &Device) -> Decoder {
    load(device, &checkpoint("qwen2", Dtype::F16), &Default::default())
}

fn request(prompt: Vec<u32>, max_tokens: usize) -> Request {
    Request { ignore_end: true, ..Request::new(prompt, max_tokens) }
}

fn largest_gap(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}
