//! The model that runs when nothing names one.

use std::cell::Cell;
use std::time::Instant;

use anyhow::Result;
use hopscotch_engine::Device;
use hopscotch_model::Preset;
use hopscotch_runtime::Pace;
use indicatif::DecimalBytes;

use crate::report::note;

/// The cache, the embedder and the activations, beside the weights.
const WORKING_BYTES: u64 = 1 << 30;

thread_local! {
    /// The choice for a GPU. It is measured once, and a command that moves to the CPU keeps it.
    static ON_GPU: Cell<Option<&'static str>> = const { Cell::new(None) };
}

pub async fn default_model(device: &Device) -> Result<&'static str> {
    if !device.info().hardware_gpu && !crate::device::has_fallen_back() {
        return Ok(Preset::SMALL);
    }
    if ON_GPU.get().is_none() && device.info().hardware_gpu {
        ON_GPU.set(Some(largest_that_suits(device).await?));
    }
    Ok(ON_GPU.get().unwrap_or(Preset::LARGE))
}

async fn largest_that_suits(device: &Device) -> Result<&'static str> {
    let Some(largest) = Preset::find(Preset::LARGEST) else { return Ok(Preset::LARGE) };
    let start = Instant::now();
    let pace = Pace::measure(device, &|| start.elapsed().as_secs_f64(), async || {}).await?;
    if !pace.suits_largest() || !device.has_room(largest.weight_bytes() + WORKING_BYTES).await {
        return Ok(Preset::LARGE);
    }
    note(format_args!(
        "This GPU suits {}: about {} of weights, or a download of {} if only its safetensors can be \
         had. --model {} is smaller.",
        largest.name,
        DecimalBytes(largest.weight_bytes()),
        DecimalBytes(largest.safetensors_bytes()),
        Preset::LARGE,
    ));
    Ok(largest.name)
}
