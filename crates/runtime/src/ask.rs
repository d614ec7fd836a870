//! Answering one question: the shortest way from a scheduler and an index to an answer.

use hopscotch_agent::{Agent, Finding, Method, Pack, Progress, Retriever, Step, Task, Trace};
use serde::{Deserialize, Serialize};

use crate::{PolicyOptions, Result, Scheduler};

/// How to answer. The default is greedy `decompose` with the default pack and no adapter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AskOptions {
    /// The method.
    pub method: Method,
    /// The table and text that `program` reads.
    pub document: Option<String>,
    /// Its prompts and passage budgets.
    pub pack: Pack,
    /// The adapter and the sampling.
    pub policy: PolicyOptions,
}

/// An answered question, as `hopscotch ask --json` prints it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The answer; empty if the model gave none.
    pub answer: String,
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

impl From<Trace> for Report {
    fn from(trace: Trace) -> Self {
        let answer = trace.answer().to_owned();
        let (answers, findings) = (trace.answers(), trace.findings().to_vec());
        Self { answer, answers, findings, steps: trace.steps(), trace }
    }
}

/// Answers `question`, telling `observer` of each event and piece of text as it comes.
///
/// `pause` is awaited between engine steps: pass `async || {}`, or yield to the event loop in a
/// worker. Dropping the future cancels the episode and leaves the scheduler ready for the next.
pub async fn ask(
    scheduler: &mut Scheduler,
    retriever: Option<&dyn Retriever>,
    question: &str,
    options: &AskOptions,
    observer: impl FnMut(Progress),
    pause: impl AsyncFnMut(),
) -> Result<Report> {
    let policy = scheduler.policy(&options.policy);
    let mut task = Task::new(options.method, question);
    task.document = options.document.as_deref();
    let episode =
        hopscotch_agent::run(task, Agent::new(&options.pack, &policy, retriever), observer);
    Ok(scheduler.run(episode, pause).await?.into())
}
