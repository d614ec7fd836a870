//! A model and a corpus as a visitor's edits leave them.

use std::cell::{Cell, RefCell};

use futures::future::LocalBoxFuture;
use hopscotch_agent::{
    Call, Finish, Generation, Passage, Policy, PolicyInfo, Prompt, Result, Retriever,
};
use hopscotch_model::Tokenizer;
use hopscotch_runtime::{EnginePolicy, encode_prompt};

use super::Corpus;
use crate::annotated::{Ranked, Search};
use crate::relevance;

/// How many results the page lists for a hop, and draws on the map.
const SHOWN: usize = 8;

pub struct EditedPolicy<'a> {
    pub engine: EnginePolicy,
    pub tokenizer: &'a Tokenizer,
    /// The reply to the first call, unless it is empty.
    pub plan: &'a [String],
    /// Greedy replies of the same model.
    pub known: Vec<&'a Generation>,
}

impl Policy for EditedPolicy<'_> {
    fn info(&self) -> PolicyInfo {
        self.engine.info()
    }

    fn context(&self) -> Option<usize> {
        self.engine.context()
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        self.engine.count(prompt)
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        let ready = if call.number == 0 && !self.plan.is_empty() {
            // The first line break ends whatever the pack began the reply with.
            let lines =
                (1..).zip(self.plan).map(|(number, step)| format!("\n### Q{number}: {step}"));
            Some(Generation::new(lines.collect::<String>(), Finish::End))
        } else {
            let prompt = encode_prompt(self.tokenizer, call.prompt.clone()).ok();
            self.known
                .iter()
                .find(|it| Some(&it.prompt_ids) == prompt.as_ref())
                .map(|&it| it.clone())
        };
        match ready {
            Some(reply) => Box::pin(async { Ok(reply) }),
            None => self.engine.reply(call, on_text),
        }
    }
}

/// Leaves out the struck passages, and keeps a note of its latest search.
pub struct EditedSearch<'a> {
    corpus: &'a Corpus,
    struck: &'a [(u32, String)],
    latest: &'a RefCell<Search>,
    hops: Cell<u32>,
}

impl<'a> EditedSearch<'a> {
    pub fn new(
        corpus: &'a Corpus,
        struck: &'a [(u32, String)],
        latest: &'a RefCell<Search>,
    ) -> Self {
        Self { corpus, struck, latest, hops: Cell::new(0) }
    }

    fn rank(&self, Passage { id, title, score, .. }: &Passage) -> Ranked {
        let at = match self.corpus {
            Corpus::Index(search, map) if map.dots.len() < map.passages => {
                map.find(id).or_else(|| map.place(search.index(), id))
            }
            _ => None,
        };
        Ranked { id: id.clone(), title: title.clone(), score: *score, at }
    }
}

impl Retriever for EditedSearch<'_> {
    fn name(&self) -> String {
        self.corpus.retriever().name()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        self.hops.update(|hops| hops + 1);
        let hop = self.hops.get();
        Box::pin(async move {
            let wanted = k.max(SHOWN) + self.struck.len();
            let mut found = self.corpus.retriever().retrieve(query, wanted).await?;
            found.retain(|it| !self.struck.iter().any(|(from, id)| *from <= hop && *id == it.id));
            let shown = &found[..found.len().min(SHOWN)];
            let ranked = shown.iter().map(|passage| self.rank(passage)).collect();
            self.latest.replace(Search { ranked, missing: relevance::missing(query, shown) });
            found.truncate(k);
            Ok(found)
        })
    }
}
