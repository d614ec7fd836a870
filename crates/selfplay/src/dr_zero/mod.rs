//! Dr. Zero's proposer (arXiv 2601.07055): its questions are tried by the solver, and rewarded for
//! being hard but solvable.
//!
//! `docs/dr-zero.md` says where this departs from the paper.

mod diversity;
mod reward;

use hopscotch_agent::metrics::exact_match;
use hopscotch_agent::{Event, Method, Pack, Policy, Result, Retriever, Task, Trace};
use serde::{Deserialize, Serialize};

pub use diversity::Diversity;
pub use reward::{Format, difficulty, passes_gate};

use crate::Version;
use crate::grpo::{self, Rollout, Spread, roll_out};

/// The weight of the format in a proposal's reward.
pub const FORMAT_WEIGHT: f32 = 0.5;
/// A longer question is cut when it is written down for the solver.
const MOST_WORDS: usize = 50;

/// One question that the proposer wrote, and how the solver fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    version: Version,
    /// The hops that were asked for.
    pub hops: u32,
    /// The paper's F; 0 if it fails the gate.
    pub format: f32,
    /// The paper's D.
    pub difficulty: f32,
    /// The proposer's episode. It is `right` if some attempts succeeded and some did not.
    pub rollout: Rollout,
    /// The solver's; none if it fails the gate.
    pub attempts: Vec<Rollout>,
}

impl Proposal {
    /// Rewards the proposer's `trace` with D + `format_weight`·F.
    pub fn new(trace: Trace, attempts: Vec<Trace>, format_weight: f32) -> Self {
        let judged = |attempt: Trace| {
            let right = exact_match(final_words(&attempt), &[trace.answer()]);
            Rollout::new(attempt, right)
        };
        let attempts: Vec<_> = attempts.into_iter().map(judged).collect();
        let difficulty = difficulty(attempts.iter().filter(|it| it.right).count(), attempts.len());
        let (hops, format) = (reward::hops(&trace), Format::of(&trace).map_or(0.0, Format::score));
        let mut rollout = Rollout::new(trace, difficulty > 0.0);
        rollout.reward = difficulty + format_weight * format;
        Self { version: Version, hops, format, difficulty, rollout, attempts }
    }
}

/// The solver's `count` tries at the question in the proposer's `trace`; none if it fails the gate.
pub async fn attempt<P: Policy>(
    trace: &Trace,
    method: Method,
    pack: &Pack,
    retriever: Option<&dyn Retriever>,
    solver: &dyn Fn(u64) -> P,
    count: usize,
) -> Result<Vec<Trace>> {
    let count = if passes_gate(&trace.question, trace.answer()) { count } else { 0 };
    roll_out(Task::new(method, &trace.question), pack, retriever, solver, None, count).await
}

/// An attempt with no answer is graded on its whole last message.
fn final_words(attempt: &Trace) -> &str {
    let last_turn = attempt.events.iter().rev().find_map(|event| match event {
        Event::Turn { text, .. } => Some(text.as_str()),
        _ => None,
    });
    last_turn.filter(|_| attempt.answer().is_empty()).unwrap_or(attempt.answer())
}

/// HRPO's groups: the proposals of each hop count, fewest hops first.
pub fn by_hops(mut proposals: Vec<Proposal>) -> Vec<Vec<Proposal>> {
    proposals.sort_by_key(|proposal| proposal.hops);
    proposals.chunk_by(|a, b| a.hops == b.hops).map(<[_]>::to_vec).collect()
}

/// Sets each proposal's advantage from its group's rewards.
pub fn compare(group: &mut [Proposal]) {
    grpo::compare(group.iter_mut().map(|proposal| &mut proposal.rollout), Spread::Sample);
}

/// Of one passage's proposals, the first with the best format, and with its question cut to 50
/// words. `None` if all fail the gate.
pub fn best_written(traces: &[Trace]) -> Option<Trace> {
    let scored = traces.iter().filter_map(|trace| Some((Format::of(trace)?.score(), trace)));
    let mut best = scored.min_by(|a, b| b.0.total_cmp(&a.0))?.1.clone();
    best.question = best.question.split_whitespace().take(MOST_WORDS).collect::<Vec<_>>().join(" ");
    Some(best)
}
