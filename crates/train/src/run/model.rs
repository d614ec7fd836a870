//! The model in training, as the trainer holds it and as the engine runs it.

use std::collections::BTreeMap;
use std::io;

use hopscotch_agent::Method;
use hopscotch_data::Storage;
use hopscotch_engine::DecoderOptions;
use hopscotch_formats::Tuning;
use hopscotch_grad::{Example, Snapshot, Trainer, decoder_config, fresh_adapter};
use hopscotch_model::{Adapter, Checkpoint, DecoderConfig, Dtype, Provenance, write_gguf};
use hopscotch_runtime::{LoadOptions, LocalModel, Session};
use pollster::block_on;
use serde::{Deserialize, Serialize};

use super::episodes::AT_ONCE;
use super::{Setup, folder, random};
use crate::error::AtFile;
use crate::{Recipe, Result};

/// How the engine holds the trained weights.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Precision {
    /// As near to the trainer's as it can, for rollouts.
    Trained,
    /// Rounded as an export is, for scores.
    Exported,
}

/// A set of trained weights on the one base. Until one has its own, it has the solver's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Weights {
    /// The model that answers, and so the run's checkpoint.
    Solver,
    Proposer,
    /// What an online round began with.
    Reference,
    /// CAFE's agent or critic, whichever does not learn.
    Frozen,
}

pub(crate) struct Model<'a> {
    /// It holds the solver's weights, except inside [`Model::with`].
    pub trainer: Trainer,
    pub parked: BTreeMap<Weights, Snapshot>,
    setup: &'a Setup,
    /// The adapter as it began; `None` for full fine-tuning.
    start: Option<Adapter>,
    provenance: Provenance,
    /// What adapters run on, once it is loaded.
    base: Option<LocalModel>,
}

/// How far the engine's log-probabilities are from the trainer's, in nats a token.
#[derive(Serialize)]
pub(crate) struct Gap {
    pub mean: f32,
    largest: f32,
    tokens: usize,
}

/// The KV cache for a batch of episodes, each half as long as an example may be.
pub(crate) fn cache_bytes(recipe: &Recipe, config: &DecoderConfig) -> usize {
    DecoderOptions::cache_bytes_for(config, AT_ONCE * recipe.max_tokens / 2).min(2 << 30)
}

impl<'a> Model<'a> {
    pub fn load(setup: &'a Setup, provenance: Provenance) -> Result<Self> {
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
        let mut trainer = Trainer::new(hardware, checkpoint, start.as_ref(), recipe.optimiser)?;
        trainer.passes = setup.passes;
        let mut parked = BTreeMap::new();
        if let Some((proposer, start)) = setup.proposer.as_ref().zip(start.as_ref()) {
            parked.insert(Weights::Proposer, trainer.snapshot_of(proposer, start)?);
        }
        Ok(Self { trainer, parked, setup, start, provenance, base: None })
    }

    /// Does `work` with `weights` in the trainer.
    pub fn with<T>(&mut self, weights: Weights, work: impl FnOnce(&mut Trainer) -> T) -> T {
        let Some(own) = self.parked.get_mut(&weights) else { return work(&mut self.trainer) };
        self.trainer.swap(own);
        let result = work(&mut self.trainer);
        self.trainer.swap(own);
        result
    }

    /// Makes `weights` a copy of `like`, unless they exist already. Says whether it did.
    pub fn park(&mut self, weights: Weights, like: Weights) -> bool {
        let is_new = weights != Weights::Solver && !self.parked.contains_key(&weights);
        if is_new {
            let copy = self.with(like, |trainer| trainer.snapshot());
            self.parked.insert(weights, copy);
        }
        is_new
    }

    /// `weights` on the engine, with the run's prompts: greedy, and with nothing to search. Traces
    /// will call them `name`.
    pub fn session(
        &mut self,
        weights: Weights,
        precision: Precision,
        name: &str,
    ) -> Result<Session> {
        Ok(Session::new(self.on_engine(weights, precision, name)?, self.setup.pack.clone()))
    }

    /// Writes `NAME.adapter`, or `NAME.gguf` at f16.
    pub fn write(&mut self, weights: Weights, files: &dyn Storage, name: &str) -> Result<()> {
        if let Some(adapter) = self.adapter(weights)? {
            return folder::write_bytes(files, &format!("{name}.adapter"), &adapter.to_compact()?);
        }
        let (checkpoint, name) = (self.tuned(Precision::Trained)?, format!("{name}.gguf"));
        let written = files.write(&name, &mut |mut file| {
            block_on(write_gguf(&checkpoint, &mut file, |_, _| {})).map_err(io::Error::other)
        });
        written.at(files, &name)
    }

    pub fn gap(&mut self, examples: &[&Example]) -> Result<Gap> {
        let expected = self.trainer.logprobs(examples)?.concat();
        let model = self.on_engine(Weights::Solver, Precision::Trained, "current")?;
        let (mut decoder, mut found) = (block_on(model.decoder()), Vec::new());
        for sequence in examples.iter().flat_map(|example| example.sequences()) {
            let ids = [sequence.prompt, sequence.reply].concat();
            found.extend(block_on(decoder.score(&ids, sequence.prompt.len(), model.adapter_id()))?);
        }
        let gaps = || expected.iter().zip(&found).map(|(a, b)| (a - b).abs());
        let mean = gaps().sum::<f32>() / found.len().max(1) as f32;
        Ok(Gap { mean, largest: gaps().fold(0.0, f32::max), tokens: found.len() })
    }

    /// Adapters are swapped beside the loaded base; fully tuned weights are loaded from memory.
    fn on_engine(
        &mut self,
        weights: Weights,
        precision: Precision,
        name: &str,
    ) -> Result<LocalModel> {
        let Some(mut adapter) = self.adapter(weights)? else {
            return self.load_on_engine(&self.tuned(precision)?);
        };
        if precision == Precision::Exported {
            adapter = Adapter::from_compact(name, &adapter.to_compact()?)?;
        }
        let base =
            self.base.take().map_or_else(|| self.load_on_engine(&self.setup.checkpoint), Ok)?;
        Ok(block_on(self.base.insert(base).with_adapter(name, &adapter))?)
    }

    fn load_on_engine(&self, checkpoint: &Checkpoint) -> Result<LocalModel> {
        let (Setup { recipe, engine, .. }, config) = (self.setup, self.trainer.config());
        let (name, mut options) = (&self.provenance.base, LoadOptions::default());
        options.decoder.context =
            Some(recipe.max_tokens.max(DecoderOptions::DEFAULT_CONTEXT).min(config.context));
        options.decoder.cache_bytes = cache_bytes(recipe, config);
        Ok(block_on(LocalModel::load(name, engine, checkpoint, &options, |_, _| {}))?)
    }

    fn adapter(&mut self, weights: Weights) -> Result<Option<Adapter>> {
        let Some(start) = self.start.take() else { return Ok(None) };
        let mut provenance = self.provenance.clone();
        if weights == Weights::Proposer {
            provenance.method = Some(Method::Propose.to_string());
        }
        let adapter = self.with(weights, |trainer| trainer.adapter(&start, provenance));
        self.start = Some(start);
        Ok(Some(adapter?))
    }

    fn tuned(&self, precision: Precision) -> Result<Checkpoint> {
        let tuned =
            self.setup.checkpoint.clone().with_tensors(self.trainer.weights(Dtype::F16)?)?;
        match self.provenance.quant.filter(|_| precision == Precision::Exported) {
            Some(quant) => Ok(tuned.with_quant(quant)?),
            None => Ok(tuned),
        }
    }
}
