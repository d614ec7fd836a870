//! The model that runs when nothing names one.

use std::cell::Cell;
use std::time::Instant;

use anyhow::Result;
use hopscotch_engine::Device;
use hopscotch_model::Preset;
use hopscotch_runtime::Pace;
use indicatif::DecimalBytes;

use crate::options::ModelArgs;
use crate::report::note;
use crate::{hub, installed};

thread_local! {
    /// The choice for a GPU. It is measured once, and a command that moves to the CPU keeps it.
    static ON_GPU: Cell<Option<&'static str>> = const { Cell::new(None) };
}

pub async fn default_model(args: &ModelArgs) -> Result<&'static str> {
    let device = &args.device.open().await?;
    if !device.info().hardware_gpu && !crate::device::has_fallen_back() {
        return Ok(Preset::SMALL);
    }
    // The room is measured for 4-bit weights.
    if ON_GPU.get().is_none() && device.info().hardware_gpu && args.quant.is_none() {
        ON_GPU.set(Some(largest_that_suits(device).await?));
    }
    Ok(ON_GPU.get().unwrap_or(Preset::LARGE))
}

async fn largest_that_suits(device: &Device) -> Result<&'static str> {
    let [large, largest] =
        [Preset::LARGE, Preset::LARGEST].map(|name| Preset::find(name).expect("they are presets"));
    let start = Instant::now();
    let pace = Pace::measure(device, &|| start.elapsed().as_secs_f64(), async || {}).await?;
    let is_here =
        |preset| installed::model(preset, largest.quant).is_some() || hub::is_cached(preset);
    let is_out_of_reach = || !is_here(largest) && is_here(large) && !hub::is_reachable(largest);
    if !pace.suits_largest || is_out_of_reach() {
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
