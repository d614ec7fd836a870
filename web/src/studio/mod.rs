//! Playing what the page shows. The worker does it live, and the recorder natively.

mod edits;
mod lessons;

use std::cell::RefCell;

use hopscotch_agent::{Agent, Event, Generation, Method, Pack, Progress, Retriever, Task};
use hopscotch_model::Adapter;
use hopscotch_runtime::{IndexRetriever, LoadedAdapter, PolicyOptions, Scheduler};
use serde::{Deserialize, Serialize};

pub use lessons::{Teachers, lesson, lesson_questions};

use crate::annotated::{AnnotatedTrace, Edits, Notes};
use crate::map::Map;
use edits::{EditedPolicy, EditedSearch};

/// Cooler than most training, since the tail of so small a model is gibberish, and may be foul.
const TEMPERATURE: f32 = 0.8;
const TOP_P: f32 = 0.95;

/// Every failure here ends as a sentence for the visitor.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An adapter, if any, and the prompts that go with it.
#[derive(Clone, Default)]
pub struct Role {
    /// The adapter.
    pub adapter: Option<LoadedAdapter>,
    /// The prompts.
    pub pack: Pack,
}

/// What is searched.
pub enum Corpus {
    /// An index, with its map.
    Index(Box<IndexRetriever>, Map),
    /// Something with no map, such as Wikipedia.
    Remote(Box<dyn Retriever>),
}

/// What is asked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// The question or claim.
    pub question: String,
    /// How to answer.
    pub method: Method,
    /// The table that `program` reads.
    #[serde(default)]
    pub document: Option<String>,
    /// The visitor's changes.
    #[serde(default)]
    pub edits: Edits,
    /// With one, tokens are sampled as in a lesson. Otherwise each is the likeliest.
    #[serde(default)]
    pub seed: Option<u32>,
}

impl Role {
    /// Loads a checkpoint, with the prompts that it names.
    pub fn load(scheduler: &mut Scheduler, name: &str, adapter: &Adapter) -> Result<Self> {
        let pack = adapter.provenance().pack_text.as_ref().map(|text| Pack::parse(name, text));
        let pack = pack.transpose()?.unwrap_or_default();
        Ok(Self { adapter: Some(scheduler.load_adapter(adapter, name)?), pack })
    }

    fn options(&self, seed: Option<u32>) -> PolicyOptions {
        let mut options = PolicyOptions::default();
        options.adapter.clone_from(&self.adapter);
        if let Some(seed) = seed {
            (options.temperature, options.top_p, options.seed) = (TEMPERATURE, TOP_P, seed.into());
        }
        options
    }
}

impl Corpus {
    /// Draws the index's map.
    pub fn mapped(retriever: IndexRetriever) -> Self {
        let map = Map::of(retriever.index());
        Self::Index(Box::new(retriever), map)
    }

    /// Its map, which is empty if it has none.
    pub fn map(&self) -> Map {
        if let Self::Index(_, map) = self { map.clone() } else { Map::default() }
    }

    fn retriever(&self) -> &dyn Retriever {
        match self {
            Self::Index(retriever, _) => &**retriever,
            Self::Remote(retriever) => &**retriever,
        }
    }
}

/// Plays an episode, telling `observer` of its progress with the notes on each event.
///
/// A prompt that the same checkpoint met in `earlier` gets the same reply at no cost, so an edited
/// episode goes on from its edit.
pub async fn play(
    scheduler: &mut Scheduler,
    (role, corpus): (&Role, Option<&Corpus>),
    request: &Request,
    earlier: Option<&AnnotatedTrace>,
    mut observer: impl FnMut(Progress, &Notes),
    pause: impl AsyncFnMut(),
) -> Result<AnnotatedTrace> {
    let Request { question, method, document, edits, seed } = request;
    let tokenizer = scheduler.decoder().tokenizer().clone();
    let engine = scheduler.policy(&role.options(*seed));
    let has_plan = method.info().plans && method.searches();
    let plan = if has_plan { &edits.plan[..] } else { &[] };
    let latest = RefCell::default();
    let search = corpus.map(|corpus| EditedSearch::new(corpus, &edits.struck, &latest));
    let retriever = search.as_ref().map(|search| search as &dyn Retriever);

    let origin = Agent::new(&role.pack, &engine, retriever).origin(*method);
    let earlier = earlier.map(|run| &run.trace).filter(|trace| trace.origin == origin);
    let known: Vec<&Generation> = earlier.into_iter().flat_map(|it| it.generations()).collect();
    let policy = EditedPolicy { engine, tokenizer: &tokenizer, plan, known };

    let mut notes = Notes { document: document.clone(), edits: edits.clone(), ..Notes::default() };
    notes.seed = *seed;
    let annotate = |progress: Progress| {
        let mut new = Notes::default();
        if let Progress::Event(event) = &progress {
            if let Some(reply) = event.generation() {
                new.glossary.learn(reply, |id| tokenizer.token_bytes(id));
            }
            new.searches.extend(matches!(event, Event::Passages { .. }).then(|| latest.take()));
        }
        observer(progress, &new);
        notes.extend(new);
    };
    let mut task = Task::new(*method, question);
    task.document = document.as_deref();
    let episode = hopscotch_agent::run(task, Agent::new(&role.pack, &policy, retriever), annotate);
    Ok(AnnotatedTrace { trace: scheduler.run(episode, pause).await?, notes })
}
