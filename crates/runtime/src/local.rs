//! Loading a model and its adapters on this device. The command line and the page both do it here.

use std::rc::Rc;

use futures::lock::MutexGuard;
use hopscotch_agent::Pack;
use hopscotch_engine::{AdapterId, Decoder, DecoderOptions, Device};
use hopscotch_model::{Adapter, Checkpoint, Provenance, Tokenizer};

use crate::scheduler::{Pause, Scheduler};
use crate::{Error, Result};

/// How a [`LocalModel`] runs.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Its context and cache.
    pub decoder: DecoderOptions,
    /// What is awaited between its steps.
    pub pause: Option<Pause>,
}

/// A model on the engine, with an adapter or none. Clones share its weights and its steps.
#[derive(Clone)]
pub struct LocalModel {
    pub(crate) base: Rc<Base>,
    pub(crate) adapter: Option<Rc<LoadedAdapter>>,
}

pub(crate) struct Base {
    pub name: String,
    pub scheduler: Scheduler,
    pub tokenizer: Rc<Tokenizer>,
    pub context: usize,
    fingerprint: String,
}

pub(crate) struct LoadedAdapter {
    pub name: String,
    id: AdapterId,
    base: Rc<Base>,
}

impl LoadOptions {
    /// The page's, which recordings share so that they read as much of each passage as it does.
    pub fn of_page(checkpoint: &Checkpoint) -> Self {
        let mut options = Self::default();
        if let hopscotch_model::Config::Decoder(config) = checkpoint.config() {
            // Enough for every prompt of the default pack, at half the engine's default memory.
            options.decoder.context = Some(config.context.min(2048));
        }
        options
    }
}

impl LocalModel {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all. Traces will call it `name`.
    pub async fn load(
        name: &str,
        device: &Device,
        checkpoint: &Checkpoint,
        options: &LoadOptions,
        progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        let decoder = Decoder::load(device, checkpoint, &options.decoder, progress).await?;
        let base = Base {
            name: name.into(),
            tokenizer: Rc::clone(decoder.tokenizer()),
            context: decoder.context(),
            fingerprint: checkpoint.fingerprint().await?,
            scheduler: Scheduler::new(decoder, options.pause),
        };
        Ok(Self { base: base.into(), adapter: None })
    }

    /// The same base under `adapter`, which must have been trained on it. The adapter is unloaded
    /// when nothing uses it any more.
    pub async fn with_adapter(&self, name: &str, adapter: &Adapter) -> Result<Self> {
        let base = Rc::clone(&self.base);
        check_base(name, adapter, &base.name, &base.fingerprint)?;
        let id = self.decoder().await.load_adapter(adapter)?;
        let adapter = LoadedAdapter { name: name.into(), id, base: Rc::clone(&base) };
        Ok(Self { base, adapter: Some(adapter.into()) })
    }

    /// The decoder, for work other than episodes. Replies wait for as long as it is held.
    pub async fn decoder(&self) -> MutexGuard<'_, Decoder> {
        self.base.scheduler.decoder().await
    }

    /// What the decoder calls its adapter.
    pub fn adapter_id(&self) -> Option<AdapterId> {
        self.adapter.as_ref().map(|adapter| adapter.id)
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Rc<Tokenizer> {
        &self.base.tokenizer
    }
}

impl Drop for LoadedAdapter {
    fn drop(&mut self) {
        self.base.scheduler.release(self.id);
    }
}

/// Refuses an adapter that says it was trained on other weights than `model`'s.
pub fn check_base(name: &str, adapter: &Adapter, model: &str, fingerprint: &str) -> Result<()> {
    if adapter.provenance().fingerprint.as_ref().is_none_or(|own| own == fingerprint) {
        return Ok(());
    }
    let base = adapter.base().unwrap_or("its own base").to_owned();
    Err(Error::WrongBase { adapter: name.into(), model: model.into(), base })
}

/// The prompts that the checkpoint `name` was trained with, if it says.
pub fn trained_pack(name: &str, provenance: &Provenance) -> Result<Option<Pack>> {
    match (&provenance.pack_text, &provenance.prompts) {
        (Some(text), _) => Ok(Some(Pack::parse(name, text)?)),
        (None, Some(pack)) => Pack::built_in(pack)
            .map(Some)
            .ok_or_else(|| Error::UnknownPack { adapter: name.into(), pack: pack.clone() }),
        (None, None) => Ok(None),
    }
}
