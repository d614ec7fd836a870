//! A2Search's mining of alternative answers: sample, filter, verify, group.
//!
//! Rules settle what they can before a judge is asked, and a judge reads a few passages where the
//! paper's read the whole trajectory. Both are so that small local models can do the work.

mod evidence;
mod filter;
mod mined;
mod same;
mod vote;

use std::collections::HashSet;

use futures::future::try_join_all;
use hopscotch_agent::{Error, Input, Method, MethodInfo, Pack, Policy, Result, Retriever, Task};
use hopscotch_data::Question;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

pub use mined::{Candidate, Funnel, Mined};

use crate::cached::CachedRetriever;
use crate::grpo::roll_out;

/// A model whose answers are drawn.
pub struct Sampler<'a, F> {
    /// Its prompts.
    pub pack: &'a Pack,
    /// A method that searches.
    pub method: Method,
    /// A policy with its own draws for each number. The numbers start from 0 for every question.
    pub policy: F,
}

/// How much is sampled, and how much agreement keeps an answer.
#[derive(Clone, Debug, SmartDefault, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Episodes from each sampler.
    #[default(16)]
    pub samples: usize,
    /// The yes votes that keep an answer. Absent: three quarters of the judges, rounded up.
    pub votes: Option<usize>,
}

impl Settings {
    /// The yes votes that keep an answer, or an error if that many judges cannot cast them.
    pub fn votes_needed(&self, judges: usize) -> Result<usize> {
        let needed = self.votes.unwrap_or((3 * judges).div_ceil(4));
        let problem = match judges {
            0 => "mining needs a judge; name at least one".to_owned(),
            _ if (1..=judges).contains(&needed) => return Ok(needed),
            _ => format!("an answer can get from 1 to {judges} votes, one a judge, not {needed}"),
        };
        Err(Error::Policy(problem.into()))
    }
}

/// Refuses a `method` that cannot mine, and `judges` that repeat.
pub fn check(method: Method, judges: &[String]) -> Result<()> {
    let finds_answers = |info: &MethodInfo| info.searches && info.input == Input::Question;
    let problem = if !finds_answers(method.info()) {
        format!(
            "the method {method} finds no answers in passages, so judges would have nothing to \
             check; use one of {}",
            Method::names(finds_answers)
        )
    } else if judges.iter().collect::<HashSet<_>>().len() < judges.len() {
        "a judge is given twice, and would only repeat its vote".into()
    } else {
        return Ok(());
    };
    Err(Error::Policy(problem.into()))
}

/// Finds answers to `question` other than those that it has. One that has none gains none.
///
/// The first judge also decides whether two answers mean the same.
pub async fn mine<P: Policy>(
    question: &Question,
    samplers: &[Sampler<'_, impl Fn(u64) -> P>],
    judges: &[impl Policy],
    retriever: &dyn Retriever,
    settings: &Settings,
) -> Result<Mined> {
    let needed = settings.votes_needed(judges.len())?;
    if question.golden_answers.is_empty() {
        return Ok(Mined::default());
    }
    let (asked, cached) = (question.question.as_str(), CachedRetriever::new(retriever));
    let draws = samplers.iter().zip(0..).map(async |(sampler, place): (_, u64)| {
        // Numbered across the samplers, so that one model given twice does not repeat itself.
        let policy = |number| (sampler.policy)(place * settings.samples as u64 + number);
        let task = Task::new(sampler.method, asked);
        roll_out(task, sampler.pack, Some(&cached), &policy, None, settings.samples).await
    });
    let traces = try_join_all(draws).await?;

    let mut candidates = filter::candidates(question, &traces, &judges[0]).await?;
    let polls = candidates.iter_mut().map(async |candidate| {
        let votes = judges.iter().map(|judge| vote::vote(judge, asked, candidate));
        candidate.votes = vote::count(&try_join_all(votes).await?, needed)?;
        Ok(())
    });
    try_join_all(polls).await?;

    let verified = candidates.iter().filter(|candidate| candidate.yes_votes() >= needed);
    let verified: Vec<&str> = verified.map(|candidate| candidate.answer.as_str()).collect();
    let alternatives = same::group(&judges[0], asked, &verified).await?;
    let funnel = Funnel {
        sampled: samplers.len() * settings.samples,
        filtered: candidates.len(),
        verified: verified.len(),
        grouped: alternatives.len(),
    };
    Ok(Mined { alternatives, funnel, candidates, ..Mined::default() })
}
