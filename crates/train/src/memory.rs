//! Whether a recipe fits in memory, told before anything is loaded.

use hopscotch_formats::Tuning;
use hopscotch_grad::{Optimiser, Passes, Workload, adapter_rank, base_weights};
use hopscotch_model::{Adapter, DecoderConfig};

use crate::run::cache_bytes;
use crate::{Error, Recipe, Result};

/// What `recipe` takes, on a model of this shape. `adapter` is the one that it starts from.
pub fn workload(recipe: &Recipe, config: &DecoderConfig, adapter: Option<&Adapter>) -> Workload {
    let own = adapter.and_then(|adapter| adapter_rank(config, adapter));
    let rank = (recipe.tuning == Tuning::Lora).then(|| own.unwrap_or(recipe.lora.rank));
    let is_quantised = rank.is_some() && recipe.quant.is_none_or(|quant| quant.block_len() > 1);
    let weight_bytes = base_weights(config) * if is_quantised { 9 } else { 16 } / 8;
    let mut online = recipe.running().filter(|stage| stage.kind.info().online.is_some());
    let refers = online.any(|stage| stage.online.kl > 0.0 || rank.is_some());
    let copies = [recipe.proposes(), recipe.frozen.is_some(), refers];
    Workload {
        rank,
        is_quantised: is_quantised && recipe.quant.is_some(),
        optimiser: recipe.optimiser,
        passes: Passes { pack_tokens: recipe.pack_tokens, recompute: recipe.recompute },
        longest: recipe.max_tokens,
        copies: copies.into_iter().map(usize::from).sum(),
        engine_bytes: (weight_bytes + cache_bytes(recipe, config)) as u64,
    }
}

/// Turns recomputation on if it is needed to fit `budget`, or says what would fit.
pub fn fit_memory(
    mut workload: Workload,
    config: &DecoderConfig,
    on_cpu: bool,
    budget: u64,
) -> Result<Workload> {
    let fits = |workload: Workload| workload.estimate(config, on_cpu).total() <= budget;
    workload.passes.recompute |= !fits(workload);
    if fits(workload) {
        return Ok(workload);
    }
    let passes = Passes { pack_tokens: 512, recompute: true };
    let short = Workload { passes, longest: 512, ..workload };
    let cures = [
        (Workload { optimiser: Optimiser::Adafactor, ..workload }, "--set optimiser=adafactor"),
        (short, "--set pack_tokens=512 --set max_tokens=512"),
        (Workload { rank: Some(16), ..workload }, "--set tuning=lora --set lora.rank=16"),
    ];
    let cure = cures.into_iter().find(|&(workload, _)| fits(workload));
    let estimate = workload.estimate(config, on_cpu);
    Err(Error::Invalid(format!(
        "training needs {estimate}, and there are {:.1} GB; try {}. If there is more memory than \
             that, say how much with --set memory_gb=N",
        budget as f64 / 1e9,
        cure.map_or("a smaller model, with --model", |(_, cure)| cure),
    )))
}
