//! The model in training, as the trainer holds it and as the engine runs it.

use std::collections::BTreeMap;

use hopscotch_agent::{Method, Pack};
use hopscotch_engine::{DecoderOptions, Device};
use hopscotch_formats::Tuning;
use hopscotch_grad::{Example, Snapshot, Trainer, decoder_config, fresh_adapter};
use hopscotch_model::{Adapter, Checkpoint, DecoderConfig, Dtype, Provenance, write_gguf};
use hopscotch_runtime::{LoadOptions, LocalModel, PolicyOptions, Session};
use pollster::block_on;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::{Setup, random};
use crate::recipe::Frozen;
use crate::{Recipe, Result};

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

/// How the engine draws.
#[derive(Clone, Copy)]
pub(super) struct Sampling {
    pub weights: Weights,
    pub temperature: f32,
    pub top_p: f32,
    pub seed: u64,
}

impl Sampling {
    pub const GREEDY: Self =
        Self { weights: Weights::Exported, temperature: 0.0, top_p: 1.0, seed: 0 };

    pub fn options(self) -> PolicyOptions {
        let mut options = PolicyOptions::default();
        (options.temperature, options.top_p, options.seed) =
            (self.temperature, self.top_p, self.seed);
        options
    }
}

/// A set of trained weights on the one base. Until a role has its own, it has the solver's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Role {
    /// The model that answers, and so the run's checkpoint.
    Solver,
    Proposer,
    /// What an online round began with.
    Reference,
    /// The one of CAFE's two roles that does not learn.
    Frozen,
}

pub(super) struct Policy {
    /// It holds the solver's weights, except inside [`Policy::acting`].
    pub trainer: Trainer,
    pub parked: BTreeMap<Role, Snapshot>,
    frozen: Option<Frozen>,
    base: Checkpoint,
    /// The adapter as it began; `None` for full fine-tuning.
    start: Option<Adapter>,
    pub provenance: Provenance,
    device: Device,
    pack: Pack,
    options: LoadOptions,
    engine: Option<LocalModel>,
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
        let mut options = LoadOptions::default();
        options.decoder.context =
            Some(recipe.max_tokens.max(DecoderOptions::DEFAULT_CONTEXT).min(config.context));
        options.decoder.cache_bytes = cache_bytes(recipe, config);
        let mut trainer = Trainer::new(hardware, checkpoint, start.as_ref(), recipe.optimiser)?;
        trainer.passes = setup.passes;
        let mut parked = BTreeMap::new();
        if let Some((proposer, start)) = setup.proposer.as_ref().zip(start.as_ref()) {
            parked.insert(Role::Proposer, trainer.snapshot_of(proposer, start)?);
        }
        Ok(Self {
            trainer,
            parked,
            frozen: recipe.frozen,
            base: checkpoint.clone(),
            start,
            provenance,
            device: setup.engine.clone(),
            pack: setup.pack.clone(),
            options,
            engine: None,
        })
    }

    /// Does `work` with `role`'s weights in the trainer.
    pub fn acting<T>(&mut self, role: Role, work: impl FnOnce(&mut Trainer) -> T) -> T {
        let Some(own) = self.parked.get_mut(&role) else { return work(&mut self.trainer) };
        self.trainer.swap(own);
        let result = work(&mut self.trainer);
        self.trainer.swap(own);
        result
    }

    /// Gives `role` a copy of `like`'s weights, unless it has its own. Says whether it did.
    pub fn park(&mut self, role: Role, like: Role) -> bool {
        !self.parked.contains_key(&role) && {
            let copy = self.acting(like, |trainer| trainer.snapshot());
            self.parked.insert(role, copy).is_none()
        }
    }

    pub fn agent_and_critic(&self, method: Method) -> [Role; 2] {
        match self.frozen.filter(|_| method.info().has_critic) {
            Some(Frozen::Agent) => [Role::Frozen, Role::Solver],
            Some(Frozen::Critic) => [Role::Solver, Role::Frozen],
            None => [Role::Solver; 2],
        }
    }

    /// A session for each of `roles`, with nothing to search.
    pub fn players<const N: usize>(
        &mut self,
        roles: [Role; N],
        sampling: Sampling,
        name: &str,
    ) -> Result<[Session; N]> {
        Ok(self.engine(roles, sampling.weights, name)?.map(|model| {
            let mut session = Session::new(model, self.pack.clone());
            session.sampling = sampling.options();
            session
        }))
    }

    /// The engine under the current weights of each of `roles`. Adapters are swapped beside the
    /// loaded base; fully tuned weights are loaded from memory.
    fn engine<const N: usize>(
        &mut self,
        roles: [Role; N],
        weights: Weights,
        name: &str,
    ) -> Result<[LocalModel; N]> {
        let base = match self.engine.take().filter(|_| self.start.is_some()) {
            Some(base) => base,
            None => {
                let (name, checkpoint) = (&self.provenance.base, self.checkpoint(weights)?);
                block_on(LocalModel::load(
                    name,
                    &self.device,
                    &checkpoint,
                    &self.options,
                    |_, _| {},
                ))?
            }
        };
        let mut loaded = BTreeMap::new();
        for role in std::collections::BTreeSet::from(roles) {
            let Some(mut adapter) = self.adapter(role)? else { continue };
            if weights == Weights::Exported {
                adapter = Adapter::from_compact(name, &adapter.to_compact()?)?;
            }
            loaded.insert(role, block_on(base.with_adapter(name, &adapter))?);
        }
        let base = self.engine.insert(base);
        Ok(roles.map(|role| loaded.get(&role).unwrap_or(base).clone()))
    }

    /// Writes `NAME.adapter`, or `NAME.gguf` at f16.
    pub fn write(&mut self, role: Role, folder: &Folder, name: &str) -> Result<()> {
        if let Some(adapter) = self.adapter(role)? {
            return folder.write_bytes(&format!("{name}.adapter"), &adapter.to_compact()?);
        }
        let checkpoint = self.checkpoint(Weights::Trained)?;
        folder.write(&format!("{name}.gguf"), |file, _| {
            Ok(block_on(write_gguf(&checkpoint, file, |_, _| {})).map(drop)?)
        })
    }

    pub fn gap(&mut self, examples: &[&Example]) -> Result<Gap> {
        let expected = self.trainer.logprobs(examples)?.concat();
        let [model] = self.engine([Role::Solver], Weights::Trained, "current")?;
        let (mut decoder, adapter) = (block_on(model.decoder()), model.adapter_id());
        let mut found = Vec::new();
        for sequence in examples.iter().flat_map(|example| example.sequences()) {
            let ids = [sequence.prompt, sequence.reply].concat();
            found.extend(block_on(decoder.score(&ids, sequence.prompt.len(), adapter))?);
        }
        let gaps = || expected.iter().zip(&found).map(|(a, b)| (a - b).abs());
        let mean = gaps().sum::<f32>() / found.len().max(1) as f32;
        Ok(Gap { mean, largest: gaps().fold(0.0, f32::max), tokens: found.len() })
    }

    fn adapter(&mut self, role: Role) -> Result<Option<Adapter>> {
        let Some(start) = self.start.take() else { return Ok(None) };
        let mut provenance = self.provenance.clone();
        if role == Role::Proposer {
            provenance.method = Some(Method::Propose.to_string());
        }
        let adapter = self.acting(role, |trainer| trainer.adapter(&start, provenance));
        self.start = Some(start);
        Ok(Some(adapter?))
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
