//! The three kinds of preference pair.

use hopscotch_agent::metrics::{f1, normalize};
use hopscotch_agent::{Event, Finish, Generation, Trace};
use serde::{Deserialize, Serialize};

use super::{Group, Plan, Solution};
use crate::is_right;

/// How many of a plan's best solutions, and of its worst, are paired.
const EACH_SIDE: usize = 2;
/// A longer plan has run on, whatever its reward.
const MOST_STEPS: usize = 6;

/// Which reply a pair is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairKind {
    /// The plan.
    Plan,
    /// A hop's answer.
    SubAnswer,
    /// The final answer, or the program.
    FinalAnswer,
}

/// A better and a worse reply, in the tokens that were sampled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// Which reply it is about.
    pub kind: PairKind,
    /// What the model read before the better reply.
    pub prompt_ids: Vec<u32>,
    /// The better reply, with the token that ended it.
    pub chosen: Vec<u32>,
    /// The worse reply.
    pub rejected: Vec<u32>,
}

impl Pair {
    pub(super) fn new(kind: PairKind, better: &Generation, worse: &Generation) -> Self {
        let (prompt_ids, chosen) = (better.prompt_ids.clone(), better.ids.clone());
        Self { kind, prompt_ids, chosen, rejected: worse.ids.clone() }
    }
}

type Replies<'a> = (&'a Generation, &'a Generation);

/// A group's pairs, each once. Equal rewards give none.
pub fn pairs(group: &Group) -> Vec<Pair> {
    let mut pairs: Vec<Pair> = Vec::new();
    let mut add = |kind, replies: Option<Replies>| {
        let Some((better, worse)) = replies else { return };
        let pair = Pair::new(kind, better, worse);
        let is_sound = !pair.chosen.is_empty() && !pair.rejected.is_empty();
        if is_sound && is_whole(better) && pair.chosen != pair.rejected && !pairs.contains(&pair) {
            pairs.push(pair);
        }
    };
    add(PairKind::Plan, plan_pair(&group.plans));
    for plan in &group.plans {
        let (best, worst) = extremes(&plan.solutions);
        for better in &best {
            for worse in &worst {
                add(PairKind::SubAnswer, sub_answer_pair(better, worse));
            }
            add(PairKind::FinalAnswer, final_pair(better, &worst, &group.golden_answers));
        }
    }
    // Two plans may share a hop and disagree about it, which teaches nothing.
    let is_contradicted = |pair: &Pair| {
        pairs.iter().any(|other| {
            (&other.prompt_ids, &other.chosen, &other.rejected)
                == (&pair.prompt_ids, &pair.rejected, &pair.chosen)
        })
    };
    pairs.iter().filter(|pair| !is_contradicted(pair)).cloned().collect()
}

pub(super) fn is_whole(reply: &Generation) -> bool {
    matches!(reply.finish, Finish::End | Finish::Stop)
}

pub(super) fn is_fit_plan(reply: &Generation, steps: usize) -> bool {
    is_whole(reply) && steps <= MOST_STEPS
}

/// The best plan that is fit to imitate, over the worst. Among equals, the first drawn.
fn plan_pair(plans: &[Plan]) -> Option<Replies<'_>> {
    let written = || {
        plans.iter().filter_map(|plan| {
            plan.solutions.first()?.trace.events.iter().find_map(|event| match event {
                Event::Plan { steps, generation, .. } => Some((plan.reward, steps, generation)),
                _ => None,
            })
        })
    };
    let fit = written().filter(|(_, steps, reply)| is_fit_plan(reply, steps.len()));
    let (high, _, better) = fit.min_by(|a, b| b.0.total_cmp(&a.0))?;
    let (low, _, worse) = written().min_by(|a, b| a.0.total_cmp(&b.0))?;
    (high > low).then_some((better, worse))
}

/// Some of the best solutions and some of the worst; none if all are equal.
fn extremes(solutions: &[Solution]) -> (Vec<&Trace>, Vec<&Trace>) {
    let rewards = || solutions.iter().map(|solution| solution.reward);
    let (high, low) = (rewards().fold(f32::MIN, f32::max), rewards().fold(f32::MAX, f32::min));
    let with = |reward: f32| {
        let equal = solutions.iter().filter(|solution| high > low && solution.reward == reward);
        equal.map(|solution| &solution.trace).take(EACH_SIDE).collect()
    };
    (with(high), with(low))
}

fn sub_answers(trace: &Trace) -> Vec<(&str, &Generation)> {
    let answers = trace.events.iter().filter_map(|event| match event {
        Event::SubAnswer { text, generation, .. } => Some((text.as_str(), generation)),
        _ => None,
    });
    answers.collect()
}

fn final_reply(trace: &Trace) -> Option<&Generation> {
    let is_final = |event: &&Event| matches!(event, Event::Answer { .. } | Event::Program { .. });
    trace.events.iter().filter(is_final).find_map(Event::generation)
}

/// The first hop whose two answers share no word, if both read the same prompt there.
fn sub_answer_pair<'a>(better: &'a Trace, worse: &'a Trace) -> Option<Replies<'a>> {
    let (ours, theirs) = (sub_answers(better), sub_answers(worse));
    // A last hop that stands as the final answer was judged by exact match, so any change counts.
    let judged = final_reply(better).is_none().then_some(ours.len());
    let differ = |hop: usize, ours: &str, theirs: &str| {
        normalize(ours) != normalize(theirs) && (Some(hop) == judged || f1(ours, &[theirs]) == 0.0)
    };
    let mut hops = ours.iter().zip(&theirs).zip(1..);
    let ((ours, theirs), _) = hops.find(|((ours, theirs), hop)| differ(*hop, ours.0, theirs.0))?;
    (ours.1.prompt_ids == theirs.1.prompt_ids).then_some((ours.1, theirs.1))
}

/// Against the wrong solution that shares most sub-answers, if it shares two thirds: with fewer,
/// the fault is not the final reply's.
fn final_pair<'a>(better: &'a Trace, worst: &[&'a Trace], golds: &[String]) -> Option<Replies<'a>> {
    let ours = sub_answers(better);
    let shared = |worse: &Trace| {
        let hops = ours.iter().zip(sub_answers(worse));
        hops.filter(|(ours, theirs)| ours.0.to_lowercase() == theirs.0.to_lowercase()).count()
    };
    let wrong = worst.iter().filter(|worse| !is_right(worse.method, worse.answer(), golds));
    let nearest = wrong.rev().max_by_key(|worse| shared(worse))?;
    let replies = (final_reply(better)?, final_reply(nearest)?);
    (3 * shared(nearest) >= 2 * ours.len()).then_some(replies)
}
