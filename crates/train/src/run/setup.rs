//! What a run is given.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use hopscotch_agent::{Pack, Passage, Reranker, Retriever};
use hopscotch_engine::Device;
use hopscotch_grad::{Hardware, Passes, ProcessGroup};
use hopscotch_model::{Adapter, Checkpoint};
use hopscotch_runtime::Session;
use hopscotch_synth::PassageLookup;

use super::Stop;
use super::{Data, hash};
use crate::error::invalid;
use crate::recipe::without_folders;
use crate::{Error, Recipe, Result};

/// A recipe, with what it names opened.
pub struct Setup {
    /// What the run folder calls the recipe.
    pub name: String,
    /// The recipe.
    pub recipe: Recipe,
    /// Its questions and chats.
    pub data: Data,
    /// Its prompts.
    pub pack: Pack,
    /// Its base: as it will run for LoRA, and unquantised for full fine-tuning.
    pub checkpoint: Checkpoint,
    /// The adapter that it starts from.
    pub adapter: Option<Adapter>,
    /// The one that the proposer starts from.
    pub proposer: Option<Adapter>,
    /// Each of the recipe's [`other_models`](Recipe::other_models), by its name.
    pub other_models: BTreeMap<String, Session>,
    /// What dev is scored with, where the pack asks for one.
    pub reranker: Option<Rc<dyn Reranker>>,
    /// Where rollouts run.
    pub engine: Device,
    /// Where gradients are computed.
    pub hardware: Hardware,
    /// The recipe's, or what [`fit_memory`](crate::fit_memory) made of them.
    pub passes: Passes,
    /// The processes that share the work. Each must be given the same setup.
    pub ranks: ProcessGroup,
    /// How another thread stops the run.
    pub stop: Arc<Stop>,
    pub(super) retriever: Option<Rc<dyn Retriever>>,
    pub(super) indexed: PassageLookup,
}

impl Setup {
    /// With no adapter to start from, and nothing to search.
    pub fn new(
        recipe: Recipe,
        data: Data,
        pack: Pack,
        checkpoint: Checkpoint,
        engine: Device,
        hardware: Hardware,
    ) -> Self {
        Self {
            name: "recipe".into(),
            passes: Passes { pack_tokens: recipe.pack_tokens, recompute: recipe.recompute },
            recipe,
            data,
            pack,
            checkpoint,
            adapter: None,
            proposer: None,
            other_models: BTreeMap::new(),
            reranker: None,
            engine,
            hardware,
            ranks: ProcessGroup::default(),
            stop: Arc::default(),
            retriever: None,
            indexed: PassageLookup::default(),
        }
    }

    /// Gives it an index. SFT examples look their gold up among `passages`, and proposers start from
    /// them. A retrieval server may come with none.
    pub fn search(&mut self, retriever: Rc<dyn Retriever>, passages: Vec<Passage>) {
        self.retriever = Some(retriever);
        self.indexed = PassageLookup::new(passages);
    }

    /// The labelled sets and chats that the checkpoint learns from, here or before. With none, it
    /// is free of labels.
    pub fn labelled(&self) -> Vec<String> {
        let mut names: BTreeSet<String> = self.data.labelled().collect();
        let names_given = [&self.recipe.adapter, &self.recipe.proposer_adapter];
        for (adapter, name) in [&self.adapter, &self.proposer].into_iter().zip(names_given) {
            let Some(adapter) = adapter else { continue };
            let name = name.as_deref().map_or("the starting adapter".into(), without_folders);
            let unknown = || vec![format!("whatever trained {name}")];
            names.extend(adapter.provenance().labelled.clone().unwrap_or_else(unknown));
        }
        names.into_iter().collect()
    }

    pub(super) fn check(&self) -> Result<()> {
        self.recipe.check().map_err(Error::Invalid)?;
        self.recipe.other_models().iter().try_for_each(|name| self.model(name).map(drop))?;
        self.recipe.running().try_for_each(|stage| stage.kind.check_models(self))
    }

    /// One of the `other_models`.
    pub(crate) fn model(&self, name: &str) -> Result<&Session> {
        let missing = || invalid(format!("the recipe calls on {name}; put it in `other_models`"));
        self.other_models.get(name).ok_or_else(missing)
    }

    /// It changes if a passage does, or the kind of search.
    pub(super) fn index_digest(&self) -> Option<String> {
        let name = self.retriever.as_ref()?.name();
        // The name is a path, which may change, and then the kind in brackets.
        let kind = name.rsplit('(').next().unwrap_or_default();
        // A sum, so that their order does not count.
        let each = self.indexed.all.iter().map(|it| hash(&format!("{} {}", it.id, it.contents())));
        Some(format!("{:016x}", each.fold(hash(kind), u64::wrapping_add)))
    }
}
