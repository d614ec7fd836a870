//! The fixtures, loaded on the CPU.

use std::path::{Path, PathBuf};

use hopscotch_engine::{Decoder, DecoderOptions, Device, DeviceChoice, DeviceOptions, Encoder};
use hopscotch_model::{Checkpoint, Config, Dtype};
use hopscotch_runtime::{Embedder, Scheduler};
use pollster::block_on;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

pub fn cpu() -> Device {
    let mut options = DeviceOptions::default();
    (options.choice, options.threads) = (DeviceChoice::Cpu, Some(1));
    block_on(Device::open(&options)).unwrap()
}

fn open(name: &str) -> Checkpoint {
    block_on(Checkpoint::open_path(&fixture(name))).unwrap()
}

fn schedule(checkpoint: &Checkpoint) -> Scheduler {
    let options = DecoderOptions::default();
    Scheduler::new(
        block_on(Decoder::load(&cpu(), checkpoint, &options, |_, _| {})).unwrap(),
        "tiny",
    )
}

/// The Qwen2 fixture, whose context is 512 tokens.
pub fn qwen2() -> Scheduler {
    schedule(&open("qwen2"))
}

/// A model with room for the default pack's prompts at a token a byte.
pub fn roomy() -> Scheduler {
    let Config::Decoder(mut config) = open("qwen2").config().clone() else {
        panic!("not a decoder")
    };
    config.context = 4096;
    schedule(&Checkpoint::synthetic(config, Dtype::Q8_0, 1).unwrap())
}

pub fn embedder(name: &str) -> Embedder {
    Embedder::new(block_on(Encoder::load(&cpu(), &open("bert"), |_, _| {})).unwrap(), name)
}
