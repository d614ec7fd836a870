//! A model and a corpus as a visitor's edits leave them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use hopscotch_agent::{
    Call, Finish, Generation, Passage, Policy, PolicyInfo, Prompt, Result, Retriever,
};
use hopscotch_runtime::{LanguageModel, LocalModel, PolicyOptions, encode_prompt};

use super::Source;
use crate::annotated::{Ranked, Search};

/// The fewest results that the page lists for a hop.
const SHOWN: usize = 8;

#[derive(Clone)]
pub struct EditedModel {
    pub model: LocalModel,
    /// The reply to the first call, unless it is empty.
    pub plan: Vec<String>,
    /// Earlier replies of the same model.
    pub known: Rc<[Generation]>,
}

impl LanguageModel for EditedModel {
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy> {
        Box::new(EditedPolicy { engine: self.model.policy(options), edits: self.clone() })
    }
}

struct EditedPolicy {
    engine: Box<dyn Policy>,
    edits: EditedModel,
}

impl Policy for EditedPolicy {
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
        let EditedModel { model, plan, known } = &self.edits;
        let ready = if call.number == 0 && !plan.is_empty() {
            // The first line break ends whatever the pack began the reply with.
            let lines = (1..).zip(plan).map(|(number, step)| format!("\n### Q{number}: {step}"));
            Some(Generation::new(lines.collect::<String>(), Finish::End))
        } else {
            let prompt = encode_prompt(model.tokenizer(), call.prompt.clone()).ok();
            known.iter().find(|it| Some(&it.prompt_ids) == prompt.as_ref()).cloned()
        };
        match ready {
            Some(reply) => Box::pin(async { Ok(reply) }),
            None => self.engine.reply(call, on_text),
        }
    }
}

/// Leaves out the struck passages, and remembers its latest search.
pub struct EditedSearch {
    source: Source,
    struck: Vec<(u32, String)>,
    latest: RefCell<Vec<Passage>>,
    /// The hop under way.
    pub hop: Cell<u32>,
}

impl EditedSearch {
    pub fn new(source: &Source, struck: &[(u32, String)]) -> Self {
        let (latest, hop) = Default::default();
        Self { source: source.clone(), struck: struck.into(), latest, hop }
    }

    /// The latest search's results, at least as far down as the model `read`.
    pub fn note(&self, read: &[Passage]) -> Search {
        let found = self.latest.take();
        let last = found.iter().rposition(|it| read.iter().any(|read| read.id == it.id));
        let shown = found.iter().take(last.map_or(0, |last| last + 1).max(SHOWN));
        Search { ranked: shown.map(|passage| self.rank(passage)).collect() }
    }

    fn rank(&self, passage: &Passage) -> Ranked {
        let id = &passage.id;
        let at = match &self.source {
            Source::Index(search, map) if map.dots.len() < map.passages => {
                map.find(id).or_else(|| map.place(search.index(), id))
            }
            _ => None,
        };
        Ranked { at, ..passage.into() }
    }
}

impl Retriever for EditedSearch {
    fn name(&self) -> String {
        self.source.retriever().name()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let hop = self.hop.get();
        Box::pin(async move {
            let wanted = k.max(SHOWN) + self.struck.len();
            let mut found = self.source.retriever().retrieve(query, wanted).await?;
            found.retain(|it| !self.struck.iter().any(|(from, id)| *from <= hop && *id == it.id));
            self.latest.replace(found.clone());
            found.truncate(k);
            Ok(found)
        })
    }
}
