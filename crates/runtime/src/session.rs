//! The one way to ask: a model, its prompts and an index, together.

use std::rc::Rc;

use hopscotch_agent::{
    self as agent, Agent, Citation, Finding, Method, Origin, Pack, Passage, Policy, Progress,
    Reranker, Retriever, Step, Task, Trace,
};
use serde::{Deserialize, Serialize};

use crate::{Error, LanguageModel, PolicyOptions, Result};

/// A model, its prompts and an index. Clones share them, and questions that are awaited together
/// share the engine's steps. Dropping a question's future cancels it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Session {
    /// A local model or a server.
    pub model: Rc<dyn LanguageModel>,
    /// Its prompts and passage budgets.
    pub pack: Rc<Pack>,
    /// How [`ask`](Self::ask) answers.
    pub method: Method,
    /// How tokens are drawn.
    pub sampling: PolicyOptions,
    /// Needed by the methods that search.
    pub retriever: Option<Rc<dyn Retriever>>,
    /// Chooses what is read, where the pack [asks for one](Pack::reranks).
    pub reranker: Option<Rc<dyn Reranker>>,
    /// Answers requests for feedback. Without one, the model is its own critic.
    pub critic: Option<Rc<dyn LanguageModel>>,
}

/// Names that a [`Session`] can be opened from. Only where their bytes come from differs.
pub trait Open {
    /// Why they could not be opened.
    type Error;

    /// Finds and loads what they name.
    fn open(self) -> impl Future<Output = std::result::Result<Session, Self::Error>>;
}

/// An answered question, as `hopscotch ask --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// The answer; absent if the passages do not say.
    pub answer: Option<String>,
    /// What the model would have said, if it declined and had a guess. Nothing bears it out.
    #[serde(default)]
    pub guess: Option<String>,
    /// How likely the answer or the guess is to be right, from 0 to 1, if the pack estimates that.
    #[serde(default)]
    pub confidence: Option<f32>,
    /// The quotes that the answer rests on, in the order of the hops.
    #[serde(default)]
    pub citations: Vec<Citation>,
    /// Every answer given. Only `ambiguous` gives more than one.
    pub answers: Vec<String>,
    /// For each answer, whether and where the passages hold it.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// The hops.
    pub steps: Vec<Step>,
    /// The whole episode.
    pub trace: Trace,
}

impl From<Trace> for Answer {
    fn from(trace: Trace) -> Self {
        let said = Some(trace.answer().to_owned()).filter(|text| !text.is_empty());
        let (answer, guess, answers, findings) = match trace.is_declined() {
            true => (None, said, Vec::new(), Vec::new()),
            false => (said, None, trace.answers(), trace.findings().to_vec()),
        };
        let (confidence, citations) = (trace.confidence(), trace.citations().to_vec());
        Self {
            answer,
            guess,
            confidence,
            citations,
            answers,
            findings,
            steps: trace.steps(),
            trace,
        }
    }
}

impl Session {
    /// Opens a model, an adapter and an index by their names, such as those in `hopscotch::Options`.
    pub async fn open<Names: Open>(names: Names) -> std::result::Result<Self, Names::Error> {
        names.open().await
    }

    /// Greedy `decompose`, with nothing to search yet.
    pub fn new(model: impl LanguageModel + 'static, pack: Pack) -> Self {
        let (method, sampling) = Default::default();
        let (model, pack) = (Rc::new(model), pack.into());
        Self { model, pack, method, sampling, retriever: None, reranker: None, critic: None }
    }

    /// Answers a question.
    pub async fn ask(&self, question: &str) -> Result<Answer> {
        self.stream(question, |_| {}).await
    }

    /// Answers a question, telling `observer` of each event and piece of text as it comes.
    pub async fn stream(&self, question: &str, observer: impl FnMut(Progress)) -> Result<Answer> {
        Ok(self.play(Task::new(self.method, question), 0, observer).await?.into())
    }

    /// Up to `k` passages, best first.
    pub async fn search(&self, query: &str, k: usize) -> Result<Vec<Passage>> {
        Ok(self.retriever.as_ref().ok_or(Error::NoIndex)?.retrieve(query, k).await?)
    }

    /// Plays any method, with the same model and prompts. `episode` keys the random draws.
    pub async fn play(
        &self,
        task: Task<'_>,
        episode: u64,
        observer: impl FnMut(Progress),
    ) -> agent::Result<Trace> {
        agent::run(task.check()?, self.agent(&self.policies(episode)), observer).await
    }

    /// Has the model write a question of `hops` hops that starts from `source`.
    pub async fn propose(
        &self,
        source: &Passage,
        hops: u32,
        episode: u64,
        observer: impl FnMut(Progress),
    ) -> agent::Result<Trace> {
        agent::propose(source, hops, self.agent(&self.policies(episode)), observer).await
    }

    /// The model, with the random draws of one episode.
    pub fn policy(&self, episode: u64) -> Box<dyn Policy> {
        self.model.policy(&self.sampling.for_episode(episode))
    }

    /// What its traces will record of it.
    pub fn origin(&self) -> Origin {
        self.agent(&self.policies(0)).origin(self.method)
    }

    fn policies(&self, episode: u64) -> Policies {
        let critic = self.critic.as_ref();
        (self.policy(episode), critic.map(|it| it.policy(&self.sampling.for_episode(episode))))
    }

    fn agent<'a>(&'a self, (policy, critic): &'a Policies) -> Agent<'a> {
        let mut agent = Agent::new(&self.pack, &**policy, self.retriever.as_deref());
        agent.reranker = self.reranker.as_deref();
        agent.critic = critic.as_deref();
        agent
    }
}

/// One episode's model and critic.
type Policies = (Box<dyn Policy>, Option<Box<dyn Policy>>);
