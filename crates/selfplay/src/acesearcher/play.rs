//! Sampling a group, and rewarding its solutions.

use futures::future::{LocalBoxFuture, try_join_all};
use hopscotch_agent::{
    Agent, Call, Event, Fault, Generation, Pack, Policy, PolicyInfo, Prompt, Result, Retriever,
    Task, Trace, check_question, draw_plan, run,
};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::{Group, Plan, Solution, is_stray};
use crate::cached::CachedRetriever;
use crate::{Version, is_right};

/// How much to sample for one question.
#[derive(Clone, Copy, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The distinct plans wanted: the paper's m.
    #[default(3)]
    pub plans: usize,
    /// The solutions of each: the paper's m′.
    #[default(4)]
    pub solutions: usize,
    /// The most plans to draw in search of distinct ones.
    #[default(8)]
    pub draws: usize,
    /// A plan whose log-probability is lower is a stray draw, and is not solved.
    /// [`forks`](super::forks) and [`winner`](super::winner) take it too.
    pub floor: Option<f64>,
}

/// Samples a question's plans and their solutions, all at once so that an engine can batch them.
///
/// `policy` gives a model with its own random draws for each number. The numbers below
/// `settings.draws` write plans, and the next ones solve them.
pub async fn play<P: Policy>(
    task: Task<'_>,
    golds: &[String],
    pack: &Pack,
    retriever: Option<&dyn Retriever>,
    policy: impl Fn(u64) -> P,
    settings: &Settings,
) -> Result<Group> {
    let question = check_question(task.question)?.to_owned();
    let cached = retriever.map(CachedRetriever::new);
    let retriever = cached.as_ref().map(|cached| cached as &dyn Retriever);
    let policy = &policy;

    let mut plans: Vec<Generation> = Vec::new();
    let mut numbers = 0..settings.draws as u64;
    while plans.len() < settings.plans && !numbers.is_empty() {
        let draw = |number| async move {
            draw_plan(task, Agent::new(pack, &policy(number), retriever)).await
        };
        let wave = numbers.by_ref().take(settings.plans - plans.len()).map(draw);
        for plan in try_join_all(wave).await? {
            let words = || plan.text.split_whitespace();
            let is_known = plans.iter().any(|known| known.text.split_whitespace().eq(words()));
            if !is_known && !is_stray(&plan, settings.floor) {
                plans.push(plan);
            }
        }
    }

    let mut numbers = settings.draws as u64..;
    let solved = plans.iter().map(|plan| {
        let solve = |number| async move {
            let solver = Replay { plan, policy: policy(number) };
            let trace =
                run(task, Agent { retries: false, ..Agent::new(pack, &solver, retriever) }, |_| {})
                    .await?;
            Result::Ok(Solution { reward: reward(&trace, golds), trace })
        };
        try_join_all(numbers.by_ref().take(settings.solutions).map(solve))
    });
    let scored = |solutions: Vec<Solution>| {
        let total: f32 = solutions.iter().map(|solution| solution.reward).sum();
        Plan { reward: total / solutions.len().max(1) as f32, solutions }
    };
    let plans = try_join_all(solved).await?.into_iter().map(scored).collect();
    Ok(Group { version: Version, question, golden_answers: golds.to_vec(), plans })
}

/// 1 if the final answer is right, the plan has a step and every reply has an answer; else 0.
pub fn reward(trace: &Trace, golds: &[String]) -> f32 {
    let lacks_something = |event: &Event| match event {
        Event::Malformed { kind, .. } => *kind == Fault::Missing,
        Event::SubAnswer { text, .. } => text.is_empty(),
        _ => false,
    };
    let is_well_formed = !trace.events.iter().any(lacks_something);
    f32::from(is_well_formed && is_right(trace.method, trace.answer(), golds))
}

/// Answers an episode's first call with a plan that was drawn before.
struct Replay<'a, P> {
    plan: &'a Generation,
    policy: P,
}

impl<P: Policy> Policy for Replay<'_, P> {
    fn info(&self) -> PolicyInfo {
        self.policy.info()
    }

    fn context(&self) -> Option<usize> {
        self.policy.context()
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        self.policy.count(prompt)
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        match call.number {
            0 => Box::pin(async { Ok(self.plan.clone()) }),
            _ => self.policy.reply(call, on_text),
        }
    }
}
