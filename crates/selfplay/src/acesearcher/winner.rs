//! The solution of a group that is worth imitating whole.

use hopscotch_agent::Generation;

use super::forks::reply;
use super::{Group, PairKind, Solution, is_stray, logprob};

/// The replies of the likeliest rewarded solution, among those whose replies are all whole and
/// none below `floor`. Where greedy decoding is right, that is mostly its own, which no pair holds.
pub fn winner(group: &Group, floor: Option<f64>) -> Vec<(PairKind, &Generation)> {
    let rewarded = group.solutions().filter(|solution| solution.reward > 0.0);
    let likelihood = |replies: &[(_, &Generation)]| replies.iter().map(|it| logprob(it.1)).sum();
    let sound = rewarded.filter_map(|solution| sound_replies(solution, floor));
    sound.max_by(|a, b| f32::total_cmp(&likelihood(a), &likelihood(b))).unwrap_or_default()
}

fn sound_replies(solution: &Solution, floor: Option<f64>) -> Option<Vec<(PairKind, &Generation)>> {
    let replies = solution.trace.events.iter().filter_map(reply);
    replies
        .map(|(kind, reply, is_fit)| (is_fit && !is_stray(reply, floor)).then_some((kind, reply)))
        .collect()
}
