//! Playing an episode of any method.

use crate::episode::Episode;
use crate::{
    CallKind, Error, Generation, Method, Origin, Pack, Passage, Policy, Progress, Reranker, Result,
    Retriever, Trace, methods,
};

/// What an episode is asked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Task<'a> {
    /// How to answer.
    pub method: Method,
    /// The question, or for [`Method::Verify`] the claim.
    pub question: &'a str,
    /// The table and text that [`Method::Program`] reads. Other methods ignore it.
    pub document: Option<&'a str>,
}

impl<'a> Task<'a> {
    /// A task with no document.
    pub fn new(method: Method, question: &'a str) -> Self {
        Self { method, question, document: None }
    }

    /// The same task, about `document` if there is one.
    pub fn with_document(self, document: impl Into<Option<&'a str>>) -> Self {
        Self { document: document.into(), ..self }
    }

    /// Refuses a document that the method would pass over.
    pub fn check(self) -> Result<Self> {
        let is_read = self.offering(self.document).document == self.document;
        if is_read { Ok(self) } else { Err(Error::UnreadDocument) }
    }

    /// With a data set's document, if it has one and the method reads it.
    pub fn offering(self, document: Option<&'a str>) -> Self {
        self.with_document(document.filter(|_| self.method.info().input == crate::Input::Document))
    }
}

/// Who plays an episode, and in what words.
#[derive(Clone, Copy)]
pub struct Agent<'a> {
    /// The prompts and budgets.
    pub pack: &'a Pack,
    /// The model.
    pub policy: &'a dyn Policy,
    /// Needed by the methods that search.
    pub retriever: Option<&'a dyn Retriever>,
    /// Chooses what is read and tells how well it fits, where the pack asks for that. Without one,
    /// shared words choose.
    pub reranker: Option<&'a dyn Reranker>,
    /// Answers requests for feedback. Without one, the policy is its own critic.
    pub critic: Option<&'a dyn Policy>,
    /// Whether a hop that finds nothing is tried again, and a doubted plan written again, where the pack
    /// asks for that. A plan that is being judged or taught must stand or fall by itself.
    pub retries: bool,
    /// What the first hops read, in place of a search. It lets a recorded episode be taken up again.
    pub recalled: &'a [Vec<Passage>],
}

impl<'a> Agent<'a> {
    /// An agent with no reranker and no separate critic.
    pub fn new(
        pack: &'a Pack,
        policy: &'a dyn Policy,
        retriever: Option<&'a dyn Retriever>,
    ) -> Self {
        Self { pack, policy, retriever, reranker: None, critic: None, retries: true, recalled: &[] }
    }

    /// What a trace of `method` will record of this agent.
    pub fn origin(&self, method: Method) -> Origin {
        let info = self.policy.info();
        let critic = self.critic.filter(|_| method.info().has_critic);
        Origin {
            model: info.model,
            adapter: info.adapter,
            pack: self.pack.id(),
            index: self.retriever.filter(|_| method.searches()).map(Retriever::name),
            critic: critic.map(|critic| critic.info().model),
        }
    }
}

/// Trims a question, or refuses an empty or huge one. [`run`] does this too; call it first to fail before loading a model.
pub fn check_question(question: &str) -> Result<&str> {
    match question.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
    {
        "" => Err(Error::EmptyQuestion),
        question if question.len() > 64 << 10 => Err(Error::LongQuestion),
        question => Ok(question),
    }
}

/// Plays `task`, telling `observer` of each event and piece of text as it comes.
pub async fn run(
    task: Task<'_>,
    agent: Agent<'_>,
    mut observer: impl FnMut(Progress),
) -> Result<Trace> {
    let task = Task { question: check_question(task.question)?, ..task };
    let mut episode = Episode::new(task, agent, &mut observer)?;
    agent.pack.file.play(&mut episode).await?;
    Ok(episode.into_trace(task.question))
}

/// Makes only the first call of [`run`], for a method that opens with a plan.
pub async fn draw_plan(task: Task<'_>, agent: Agent<'_>) -> Result<Generation> {
    let task = Task { question: check_question(task.question)?, ..task };
    let mut unobserved = |_| {};
    let mut episode = Episode::new(task, agent, &mut unobserved)?;
    agent.pack.check_method(task.method)?;
    let call = agent.pack.file.section(task.method).and_then(|it| it.plan_call(&mut episode));
    episode.call(CallKind::Plan, call.ok_or(Error::NoPlan(task.method))?).await
}

/// Has the model write a question of `hops` hops that starts from `source`.
///
/// The trace's question and answer are the model's, and are empty if it gave none.
pub async fn propose(
    source: &Passage,
    hops: u32,
    agent: Agent<'_>,
    mut observer: impl FnMut(Progress),
) -> Result<Trace> {
    agent.pack.check_hops(hops)?;
    let mut episode = Episode::new(Task::new(Method::Propose, ""), agent, &mut observer)?;
    let question =
        methods::propose::play(&mut episode, agent.pack.proposer()?, source, hops).await?;
    Ok(episode.into_trace(&question))
}
