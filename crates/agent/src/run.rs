//! Playing an episode of any method.

use crate::document::Document;
use crate::episode::Episode;
use crate::template::Values;
use crate::{
    CallKind, Error, Event, Generation, Method, Origin, Pack, Passage, Policy, Progress, Result,
    Retriever, Trace, decompose, dialogue, program,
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
}

/// Who plays an episode, and in what words.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Agent<'a> {
    /// The prompts and budgets.
    pub pack: &'a Pack,
    /// The model.
    pub policy: &'a dyn Policy,
    /// Needed by the methods that search.
    pub retriever: Option<&'a dyn Retriever>,
    /// Answers requests for feedback. Without one, the policy is its own critic.
    pub critic: Option<&'a dyn Policy>,
    /// What the first hops read, in place of a search. It lets a recorded episode be taken up again.
    pub recalled: &'a [Vec<Passage>],
}

impl<'a> Agent<'a> {
    /// An agent with no separate critic.
    pub fn new(
        pack: &'a Pack,
        policy: &'a dyn Policy,
        retriever: Option<&'a dyn Retriever>,
    ) -> Self {
        Self { pack, policy, retriever, critic: None, recalled: &[] }
    }

    /// What a trace of `method` will record of this agent.
    pub fn origin(&self, method: Method) -> Origin {
        let info = self.policy.info();
        let critic = self.critic.filter(|_| method == Method::Feedback);
        Origin {
            model: info.model,
            adapter: info.adapter,
            pack: self.pack.id(),
            index: self.retriever.filter(|_| method.searches()).map(Retriever::name),
            critic: critic.map(|critic| critic.info().model),
        }
    }

    fn trace(&self, method: Method, question: &str, events: Vec<Event>) -> Trace {
        let (question, origin) = (question.to_owned(), self.origin(method));
        Trace { version: Trace::VERSION, method, question, origin, events }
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
    let (method, question, pack) = (task.method, check_question(task.question)?, agent.pack);
    let mut episode = Episode::new(method, question, agent, &mut observer)?;
    let asked = || Values::new().text("question", question);
    match method {
        Method::Decompose | Method::Verify => {
            decompose::play(&mut episode, pack.decompose(method)?).await?;
        }
        Method::Rag => {
            let rag = pack.rag()?;
            let call = |found: &[Passage]| {
                rag.answer.call(&asked().with("passages", rag.passages.lay_out_hits(found)))
            };
            let found = episode.search(question, &rag.passages, call).await?;
            let (answer, generation) =
                episode.answer(CallKind::Answer, &rag.answer, call(&found), question).await?;
            episode.conclude(vec![answer], Some(generation));
        }
        Method::ClosedBook => {
            let template = &pack.closed_book()?.answer;
            let (answer, generation) = episode
                .answer(CallKind::Answer, template, template.call(&asked()), question)
                .await?;
            episode.conclude(vec![answer], Some(generation));
        }
        Method::Program => {
            program::play(&mut episode, pack.program()?, task.document.unwrap_or_default()).await?;
        }
        Method::Search | Method::Ambiguous | Method::Feedback => {
            dialogue::solve(&mut episode, pack.dialogue(method)?).await?;
        }
        Method::Propose => return Err(Error::UnknownMethod(method.to_string())),
    }
    Ok(agent.trace(method, question, episode.into_events()))
}

/// Makes only the first call of [`run`], for a method that opens with a plan.
pub async fn draw_plan(task: Task<'_>, agent: Agent<'_>) -> Result<Generation> {
    let (method, question, pack) = (task.method, check_question(task.question)?, agent.pack);
    let mut unobserved = |_| {};
    let mut episode = Episode::new(method, question, agent, &mut unobserved)?;
    let call = match method {
        Method::Decompose | Method::Verify => {
            let (planning, _) = pack.decompose(method)?.ends(question);
            planning.call(&Values::new().text("question", question))
        }
        Method::Program => {
            let document = Document::new(task.document.unwrap_or_default(), question);
            program::plan_call(&mut episode, pack.program()?, &document)
        }
        _ => return Err(Error::NoPlan(method)),
    };
    episode.call(CallKind::Plan, call).await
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
    let pack = agent.pack.dialogue(Method::Propose)?;
    let mut episode = Episode::new(Method::Propose, "", agent, &mut observer)?;
    let question = dialogue::propose(&mut episode, pack, source, hops).await?;
    Ok(agent.trace(Method::Propose, &question, episode.into_events()))
}
