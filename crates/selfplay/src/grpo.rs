//! GRPO over whole episodes, and Search-R1's reward (Jin et al. 2025).
//!
//! `docs/grpo.md` says where this departs from the paper.

use futures::future::try_join_all;
use hopscotch_agent::{
    Agent, CallKind, Event, Fault, Generation, Pack, Policy, Result, Retriever, Task, Trace, run,
};
use hopscotch_data::Question;
use serde::{Deserialize, Serialize};

use crate::Version;
use crate::cached::CachedRetriever;
use crate::is_right;

const EPSILON: f32 = 1e-6;

/// One question's rollouts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    version: Version,
    /// The question.
    pub question: String,
    /// The aliases of each distinct answer.
    pub answer_groups: Vec<Vec<String>>,
    /// In the order drawn.
    pub rollouts: Vec<Rollout>,
}

/// An episode, and what it earned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rollout {
    /// Whether it gave a right answer.
    pub right: bool,
    /// What it earned.
    pub reward: f32,
    /// One for each of [`own_replies`].
    pub advantages: Vec<f32>,
    /// The whole episode.
    pub trace: Trace,
}

/// Which standard deviation divides an advantage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Over n − 1, as verl's is.
    Sample,
    /// Over n, as CAFE's is.
    Population,
}

impl Rollout {
    /// It earns 1 if it is right, and has no advantage yet.
    pub fn new(trace: Trace, right: bool) -> Self {
        Self { right, reward: right.into(), advantages: Vec::new(), trace }
    }

    /// Whether learning from it would push the model either way.
    pub fn has_signal(&self) -> bool {
        self.advantages.iter().any(|&advantage| advantage != 0.0)
    }
}

impl Group {
    /// The group of these episodes, each rewarded by whether any of its answers is right.
    pub fn new(question: &Question, traces: Vec<Trace>) -> Self {
        let golds = &question.golden_answers;
        let judged = |trace: Trace| {
            let right = trace.answers().iter().any(|answer| is_right(trace.method, answer, golds));
            Rollout::new(trace, right)
        };
        let mut answer_groups = question.answer_groups.clone();
        if answer_groups.is_empty() {
            answer_groups.push(golds.clone());
        }
        let rollouts = traces.into_iter().map(judged).collect();
        let question = question.question.clone();
        Self { version: Version, question, answer_groups, rollouts }
    }

    /// Sets each rollout's advantage from the group's rewards.
    pub fn compare(&mut self, spread: Spread) {
        compare(&mut self.rollouts, spread);
    }
}

/// Plays `task` `count` times, all at once so that an engine can batch them.
///
/// `policy` and `critic` give a model with its own random draws for each number. With no critic,
/// the policy answers its own requests for feedback.
pub async fn roll_out<P: Policy>(
    task: Task<'_>,
    pack: &Pack,
    retriever: Option<&dyn Retriever>,
    policy: &dyn Fn(u64) -> P,
    critic: Option<&dyn Fn(u64) -> P>,
    count: usize,
) -> Result<Vec<Trace>> {
    let cached = retriever.map(CachedRetriever::new);
    let retriever = cached.as_ref().map(|cached| cached as &dyn Retriever);
    let episode = |number| async move {
        let (policy, critic) = (policy(number), critic.map(|it| it(number)));
        let mut agent = Agent { retries: false, ..Agent::new(pack, &policy, retriever) };
        agent.critic = critic.as_ref().map(|critic| critic as &dyn Policy);
        run(task, agent, |_| {}).await
    };
    try_join_all((0..count as u64).map(episode)).await
}

pub(crate) fn compare<'a>(group: impl IntoIterator<Item = &'a mut Rollout>, spread: Spread) {
    let (rewards, group): (Vec<f32>, Vec<_>) = group.into_iter().map(|it| (it.reward, it)).unzip();
    for (rollout, advantage) in group.into_iter().zip(advantages(&rewards, spread)) {
        rollout.advantages = vec![advantage; own_replies(&rollout.trace).count()];
    }
}

/// (r − mean) / (std + 1e-6). A group of one keeps its reward, and equal rewards give zeros.
pub fn advantages(rewards: &[f32], spread: Spread) -> Vec<f32> {
    if rewards.len() < 2 {
        return rewards.to_vec();
    }
    // The mean of equal rewards can round to a neighbour, which the tiny divisor would magnify.
    if rewards.iter().all(|&reward| reward == rewards[0]) {
        return vec![0.0; rewards.len()];
    }
    let count = rewards.len() as f32;
    let mean = rewards.iter().sum::<f32>() / count;
    let squares: f32 = rewards.iter().map(|reward| (reward - mean).powi(2)).sum();
    let deviation = (squares / if spread == Spread::Sample { count - 1.0 } else { count }).sqrt();
    rewards.iter().map(|reward| (reward - mean) / (deviation + EPSILON)).collect()
}

/// The replies that are learned from: all but a critic's.
pub fn own_replies(trace: &Trace) -> impl Iterator<Item = &Generation> {
    let own = trace.events.iter().filter(|event| !matches!(event, Event::Feedback { .. }));
    own.filter_map(Event::generation)
}

/// Whether it answered and broke no rule: every turn is a thought and then an action, with nothing
/// but white space round them.
pub fn is_well_formed(trace: &Trace) -> bool {
    let keeps_the_rules = |event: &Event| match event {
        Event::Malformed { stage, kind, .. } => {
            *stage == CallKind::Feedback || *kind == Fault::Mended
        }
        Event::Turn { text, thought, .. } => {
            let action = text.split_once("</think>").map_or("", |(_, rest)| rest.trim());
            thought.is_some() && action.starts_with('<') && action.ends_with('>')
        }
        _ => true,
    };
    !trace.answer().is_empty() && trace.events.iter().all(keeps_the_rules)
}

/// Search-R1's reward with its optional part for the format.
pub fn reward_with_format(rollout: &Rollout) -> f32 {
    match (rollout.right, is_well_formed(&rollout.trace)) {
        (true, true) => 1.0,
        (true, false) => 0.8,
        (false, true) => 0.2,
        (false, false) if rollout.trace.answer().is_empty() => 0.0,
        (false, false) => 0.1,
    }
}

/// The mean surprise of the sampled tokens, in nats. Its expectation is the mean token entropy.
pub fn entropy<'a>(traces: impl IntoIterator<Item = &'a Trace>) -> f32 {
    let logprobs = traces.into_iter().flat_map(own_replies).flat_map(|reply| &reply.logprobs);
    let (sum, count) = logprobs.fold((0.0, 0_u32), |(sum, count), it| (sum - it, count + 1));
    sum / count.max(1) as f32
}
