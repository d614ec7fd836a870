//! The fixtures, loaded on the CPU.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use hopscotch_engine::{Device, DeviceChoice, DeviceOptions, Encoder};
use hopscotch_model::{Checkpoint, Config, Dtype};
use hopscotch_runtime::{Embedder, LoadOptions, LocalModel, Pause};
use pollster::block_on;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

pub fn cpu() -> Device {
    let options =
        DeviceOptions { choice: DeviceChoice::Cpu, threads: Some(1), ..Default::default() };
    block_on(Device::open(&options)).unwrap()
}

pub fn open(name: &str) -> Checkpoint {
    block_on(Checkpoint::open_path(&fixture(name))).unwrap()
}

thread_local! {
    /// The engine steps that this test's models have paused after.
    pub static PAUSES: Cell<usize> = const { Cell::new(0) };
}

fn load(checkpoint: &Checkpoint) -> LocalModel {
    let count: Pause = || Box::pin(async { PAUSES.set(PAUSES.get() + 1) });
    let options = LoadOptions { pause: Some(count), ..Default::default() };
    block_on(LocalModel::load("tiny", &cpu(), checkpoint, &options, |_, _| {})).unwrap()
}

/// The Qwen2 fixture, whose context is 512 tokens.
pub fn qwen2() -> LocalModel {
    load(&open("qwen2"))
}

/// A model with room for the default pack's prompts at a token a byte.
pub fn roomy() -> LocalModel {
    let Config::Decoder(mut config) = open("qwen2").config().clone() else {
        panic!("not a decoder")
    };
    config.context = 4096;
    load(&Checkpoint::synthetic(config, Dtype::Q8_0, 1).unwrap())
}

pub fn embedder(name: &str) -> Embedder {
    Embedder::new(block_on(Encoder::load(&cpu(), &open("bert"), |_, _| {})).unwrap(), name)
}
