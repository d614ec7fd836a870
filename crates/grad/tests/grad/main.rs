//! The trainer through its public interface, on `flex` and on burn-wgpu.

mod batches;
mod engine;
mod faults;
mod pytorch;
mod ranks;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hopscotch_grad::{Example, Hardware, Optimiser, Trainer};
use hopscotch_model::{Adapter, Checkpoint, Tensor};
use pollster::block_on;

fn cpu() -> Hardware {
    Hardware::cpu(2).unwrap()
}

/// burn opens an adapter once in a process.
fn gpu() -> Hardware {
    static GPU: LazyLock<Hardware> =
        LazyLock::new(|| Hardware::wgpu().expect("scripts/test provides an adapter"));
    GPU.clone()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn checkpoint(family: &str) -> Checkpoint {
    block_on(Checkpoint::open_path(&fixture(family))).unwrap()
}

fn adapter(family: &str) -> Adapter {
    Adapter::open_path(&fixture(family).join("adapter")).unwrap()
}

/// `tuning` is `lora` or `full`.
fn trainer(hardware: &Hardware, family: &str, tuning: &str, optimiser: Optimiser) -> Trainer {
    let adapter = (tuning == "lora").then(|| adapter(family));
    Trainer::new(hardware, &checkpoint(family), adapter.as_ref(), optimiser).unwrap()
}

/// SFT examples and pairs of many lengths, from so few tokens that they often share a start.
fn random_examples(seed: u64, count: usize) -> Vec<Example> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut ids = |most: usize| -> Vec<u32> {
        (0..random.usize(1..most)).map(|_| 90 * random.u32(..3)).collect()
    };
    let example = |place: usize| match place % 3 {
        0 => Example::Dpo {
            prompt: ids(90),
            chosen: ids(9),
            rejected: ids(9),
            reference: [-20.0, -25.0],
            beta: 0.1,
            nll: 0.2,
        },
        _ => Example::Sft { prompt: ids(90), reply: ids(20) },
    };
    (0..count).map(example).collect()
}

fn refs(examples: &[Example]) -> Vec<&Example> {
    examples.iter().collect()
}

fn length(values: impl IntoIterator<Item = f32>) -> f32 {
    values.into_iter().map(|value| value * value).sum::<f32>().sqrt()
}

fn relative_error(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    length(found.iter().zip(expected).map(|(a, b)| a - b)) / length(expected.iter().copied())
}

fn flatten(tensors: &BTreeMap<String, Tensor>) -> Vec<f32> {
    tensors.values().flat_map(Tensor::to_f32).collect()
}
