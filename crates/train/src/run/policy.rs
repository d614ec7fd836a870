//! The model in training, as the trainer holds it and as the engine runs it.

use hopscotch_engine::{AdapterId, Decoder, DecoderOptions, Device};
use hopscotch_model::{Adapter, Checkpoint, DecoderConfig, Dtype, Provenance, write_gguf};
use hopscotch_runtime::{PolicyOptions, Scheduler};
use pollster::block_on;
use serde::Serialize;

use super::folder::Folder;
use super::{Setup, random};
use crate::trainer::decoder_config;
use crate::{Example, Recipe, Result, Trainer, Tuning, fresh_adapter};

/// Episodes that share the engine's steps.
pub(super) const EPISODES_AT_ONCE: usize = 32;

/// Which weights the engine runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weights {
    /// As near to the trainer's as it can hold them, for rollouts.
    Trained,
    /// Rounded as an export is, for scores.
    Exported,
}

pub(super) struct Policy {
    pub trainer: Trainer,
    base: Checkpoint,
    /// The adapter as it began; `None` for full fine-tuning.
    start: Option<Adapter>,
    pub provenance: Provenance,
    device: Device,
    options: DecoderOptions,
    engine: Option<(Scheduler, Option<AdapterId>)>,
}

/// How far the engine's log-probabilities are from the trainer's, in nats a token.
#[derive(Serialize)]
pub(super) struct Gap {
    pub mean: f32,
    pub largest: f32,
    pub tokens: usize,
}

/// The KV cache for a batch of episodes, each half as long as an example may be.
pub(crate) fn cache_bytes(recipe: &Recipe, config: &DecoderConfig) -> usize {
    DecoderOptions::cache_bytes_for(config, EPISODES_AT_ONCE * recipe.max_tokens / 2).min(2 << 30)
}

impl Policy {
    pub fn load(setup: &Setup, provenance: Provenance) -> Result<Self> {
        let Setup { recipe, checkpoint, hardware, .. } = setup;
        let config = decoder_config(checkpoint)?;
        let start = match (&setup.adapter, recipe.tuning) {
            (_, Tuning::Full) => None,
            (Some(adapter), _) => Some(adapter.clone()),
            (None, _) => {
                let seed = random(recipe.seed, "adapter").u64(..);
                Some(fresh_adapter(config, recipe.lora.rank, recipe.lora.alpha as f32, seed)?)
            }
        };
        let mut options = DecoderOptions::default();
        options.context =
            Some(recipe.max_tokens.max(DecoderOptions::DEFAULT_CONTEXT).min(config.context));
        options.cache_bytes = cache_bytes(recipe, config);
        Ok(Self {
            trainer: Trainer::new(hardware, checkpoint, start.as_ref(), recipe.optimiser)?,
            base: checkpoint.clone(),
            start,
            provenance,
            device: setup.engine.clone(),
            options,
            engine: None,
        })
    }

    /// The engine with the current weights, and the options that name them. An adapter is swapped
    /// beside the loaded base; fully tuned weights are loaded from memory.
    pub fn engine(
        &mut self,
        weights: Weights,
        name: &str,
    ) -> Result<(&mut Scheduler, PolicyOptions)> {
        let mut scheduler = match self.engine.take() {
            Some((mut scheduler, Some(earlier))) => {
                scheduler.decoder().unload_adapter(earlier);
                scheduler
            }
            stale => {
                drop(stale);
                let checkpoint = self.checkpoint(weights)?;
                let decoder = Decoder::load(&self.device, &checkpoint, &self.options, |_, _| {});
                Scheduler::new(block_on(decoder)?, &self.provenance.base)
            }
        };
        let mut options = PolicyOptions::default();
        if let Some(mut adapter) = self.adapter()? {
            if weights == Weights::Exported {
                adapter = Adapter::from_compact(name, &adapter.to_compact()?)?;
            }
            options.adapter = Some(scheduler.load_adapter(&adapter, name)?);
        }
        let loaded = options.adapter.as_ref().map(|adapter| adapter.id());
        Ok((&mut self.engine.insert((scheduler, loaded)).0, options))
    }

    /// Writes `NAME.adapter`, or `NAME.gguf` at f16.
    pub fn write(&self, folder: &Folder, name: &str) -> Result<()> {
        if let Some(adapter) = self.adapter()? {
            return folder.write_bytes(&format!("{name}.adapter"), &adapter.to_compact()?);
        }
        let checkpoint = self.checkpoint(Weights::Trained)?;
        folder.write(&format!("{name}.gguf"), |file, _| {
            Ok(block_on(write_gguf(&checkpoint, file, |_, _| {})).map(drop)?)
        })
    }

    pub fn gap(&mut self, examples: &[&Example]) -> Result<Gap> {
        let expected = self.trainer.logprobs(examples)?.concat();
        let (scheduler, options) = self.engine(Weights::Trained, "current")?;
        let adapter = options.adapter.map(|adapter| adapter.id());
        let mut found = Vec::new();
        for sequence in examples.iter().flat_map(|example| example.sequences()) {
            let ids = [sequence.prompt, sequence.reply].concat();
            found.extend(block_on(scheduler.decoder().score(
                &ids,
                sequence.prompt.len(),
                adapter,
            ))?);
        }
        let gaps = || expected.iter().zip(&found).map(|(a, b)| (a - b).abs());
        let mean = gaps().sum::<f32>() / found.len().max(1) as f32;
        Ok(Gap { mean, largest: gaps().fold(0.0, f32::max), tokens: found.len() })
    }

    fn adapter(&self) -> Result<Option<Adapter>> {
        let current = |start| self.trainer.adapter(start, self.provenance.clone());
        self.start.as_ref().map(current).transpose()
    }

    fn checkpoint(&self, weights: Weights) -> Result<Checkpoint> {
        if self.start.is_some() {
            return Ok(self.base.clone());
        }
        let tuned = self.base.clone().with_tensors(self.trainer.weights(Dtype::F16)?)?;
        match self.provenance.quant.filter(|_| weights == Weights::Exported) {
            Some(quant) => Ok(tuned.with_quant(quant)?),
            None => Ok(tuned),
        }
    }
}
