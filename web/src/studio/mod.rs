//! Playing what the page shows. The worker does it live, and the recorder natively.

mod edits;
mod lessons;

use std::rc::Rc;

use hopscotch_agent::{Event, Method, Pack, Progress, Reranker, Retriever, Task};
use hopscotch_model::Adapter;
use hopscotch_runtime::{IndexRetriever, LocalModel, Session, trained_pack};
use serde::{Deserialize, Serialize};

pub use lessons::{lesson, lesson_questions};

use crate::annotated::{AnnotatedTrace, Edits, Notes};
use crate::map::Map;
use edits::{EditedModel, EditedSearch};

/// Cooler than most training, since the tail of so small a model is gibberish, and may be foul.
const TEMPERATURE: f32 = 0.8;
const TOP_P: f32 = 0.95;

/// Every failure here ends as a sentence for the visitor.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A model or a checkpoint, and the prompts that go with it.
#[derive(Clone)]
pub struct Loaded {
    /// The model, under any adapter.
    pub model: LocalModel,
    /// The prompts.
    pub pack: Pack,
    /// Used where the prompts ask for one.
    pub reranker: Option<Rc<dyn Reranker>>,
}

/// What is searched.
#[derive(Clone)]
pub enum Source {
    /// An index, with its map.
    Index(Rc<IndexRetriever>, Rc<Map>),
    /// Something with no map, such as Wikipedia.
    Remote(Rc<dyn Retriever>),
}

/// What is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

impl Loaded {
    /// A checkpoint on the same base, with the prompts that it names.
    pub async fn with_adapter(&self, name: &str, adapter: &Adapter) -> Result<Self> {
        let pack = trained_pack(name, adapter.provenance())?.unwrap_or_default();
        Ok(Self { model: self.model.with_adapter(name, adapter).await?, pack, ..self.clone() })
    }

    fn session(&self, source: Option<&Source>, seed: Option<u32>) -> Session {
        let mut session = Session::new(self.model.clone(), self.pack.clone());
        session.retriever = source.map(Source::retriever);
        session.reranker.clone_from(&self.reranker);
        if let Some(seed) = seed {
            let sampling = &mut session.sampling;
            (sampling.temperature, sampling.top_p, sampling.seed) =
                (TEMPERATURE, TOP_P, seed.into());
        }
        session
    }
}

impl Source {
    /// Draws the index's map.
    pub fn mapped(retriever: IndexRetriever) -> Self {
        let map = Map::of(retriever.index());
        Self::Index(retriever.into(), map.into())
    }

    /// Its map, which is empty if it has none.
    pub fn map(&self) -> Map {
        if let Self::Index(_, map) = self { Map::clone(map) } else { Map::default() }
    }

    fn retriever(&self) -> Rc<dyn Retriever> {
        match self {
            Self::Index(retriever, _) => retriever.clone(),
            Self::Remote(retriever) => retriever.clone(),
        }
    }
}

/// Plays an episode, telling `observer` of its progress with the notes on each event.
///
/// A prompt that the same checkpoint met in `earlier` gets the same reply at no cost, so an edited
/// episode goes on from its edit.
pub async fn play(
    loaded: &Loaded,
    source: Option<&Source>,
    request: &Request,
    earlier: Option<&AnnotatedTrace>,
    mut observer: impl FnMut(Progress, &Notes),
) -> Result<AnnotatedTrace> {
    let Request { question, method, document, edits, seed } = request;
    let mut session = loaded.session(source, *seed);
    session.method = *method;
    let earlier = earlier.map(|run| &run.trace).filter(|trace| trace.origin == session.origin());
    let known = earlier.into_iter().flat_map(|trace| trace.generations()).cloned().collect();
    let has_plan = method.info().plans && method.searches();
    let plan = if has_plan { edits.plan.clone() } else { Vec::new() };
    session.model = Rc::new(EditedModel { model: loaded.model.clone(), plan, known });
    let search = source.map(|source| Rc::new(EditedSearch::new(source, &edits.struck)));
    session.retriever = search.clone().map(|search| search as _);

    let mut notes = Notes { document: document.clone(), edits: edits.clone(), ..Notes::default() };
    notes.seed = *seed;
    let annotate = |progress: Progress| {
        let mut new = Notes::default();
        if let Progress::Event(event) = &progress {
            if let Some(reply) = event.generation() {
                new.glossary.learn(reply, |id| loaded.model.tokenizer().token_bytes(id));
            }
            match (event, &search) {
                (Event::Query { hop, .. }, Some(search)) => search.hop.set(*hop),
                (Event::Passages { passages, .. }, Some(search)) => {
                    new.searches.push(search.note(passages))
                }
                _ => {}
            }
        }
        observer(progress, &new);
        notes.extend(new);
    };
    let task = Task::new(*method, question).offering(document.as_deref());
    Ok(AnnotatedTrace { trace: session.play(task, 0, annotate).await?, notes })
}
