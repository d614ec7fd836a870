//! What a run is given.

use std::collections::HashMap;

use hopscotch_agent::{Pack, Passage, Retriever};
use hopscotch_engine::Device;
use hopscotch_model::{Adapter, Checkpoint};
use hopscotch_selfplay::Library;

use super::{Data, hash};
use crate::{Hardware, Passes, Recipe};

/// A recipe, with what it names opened.
#[non_exhaustive]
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
    /// Where rollouts run.
    pub engine: Device,
    /// Where gradients are computed.
    pub hardware: Hardware,
    /// The recipe's, or what [`Workload::fit`](crate::Workload::fit) made of them.
    pub passes: Passes,
    retriever: Option<Box<dyn Retriever>>,
    pub(super) passages: Passages,
}

#[derive(Default)]
pub(super) struct Passages(HashMap<String, hopscotch_search::Passage>);

impl Library for Passages {
    fn passage(&self, id: &str) -> Option<Passage> {
        self.0.get(id).map(|it| Passage::new(&it.id, &it.title, &it.text, 0.0))
    }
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
            engine,
            hardware,
            retriever: None,
            passages: Passages::default(),
        }
    }

    /// Gives it an index. Lessons look their gold up among `passages`.
    pub fn search(
        &mut self,
        retriever: Box<dyn Retriever>,
        passages: Vec<hopscotch_search::Passage>,
    ) {
        self.retriever = Some(retriever);
        self.passages = Passages(passages.into_iter().map(|it| (it.id.clone(), it)).collect());
    }

    /// It changes if a passage does, or the kind of search.
    pub(super) fn index_digest(&self) -> Option<String> {
        let name = self.retriever()?.name();
        // The name is a path, which may change, and then the kind in brackets.
        let kind = name.rsplit('(').next().unwrap_or_default();
        let each = self.passages.0.values().map(|it| hash(&format!("{} {}", it.id, it.contents())));
        Some(format!("{:016x}", each.fold(hash(kind), u64::wrapping_add)))
    }

    pub(super) fn retriever(&self) -> Option<&dyn Retriever> {
        self.retriever.as_deref()
    }
}
