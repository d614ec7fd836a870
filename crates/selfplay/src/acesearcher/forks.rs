//! Pairs taken where solutions part: two replies to one prompt, which fared differently.

use std::collections::BTreeMap;

use hopscotch_agent::metrics::f1;
use hopscotch_agent::{Event, Generation};

use super::pairs::{is_fit_plan, is_whole};
use super::{Group, Pair, PairKind, is_stray, logprob};

/// How much better a reply must have fared, by [`Branch::worth`]. One win against one loss is a
/// third, and is too often luck.
const LEAST_LEAD: f32 = 0.35;

/// One reply to a prompt, and how the solutions that gave it ended.
struct Branch<'a> {
    reply: &'a Generation,
    /// Whether it was the episode's answer, so that its reward owes nothing to later draws.
    is_judged: bool,
    is_fit: bool,
    earned: f32,
    tries: f32,
}

impl Branch<'_> {
    /// Its mean reward, drawn towards a half by Laplace's rule where luck had a part.
    fn worth(&self) -> f32 {
        let doubt = if self.is_judged { 0.0 } else { 1.0 };
        (self.earned + doubt) / (self.tries + 2.0 * doubt)
    }
}

/// At most one pair for each prompt in a group: its best reply, over the likeliest of those that
/// fared clearly worse. The likeliest is the one that greedy decoding might give.
///
/// A solution with a reply whose log-probability is below `floor` counts for none of its replies,
/// win or lose. The exception is a right answer that was its only stray, which has most to teach.
pub fn forks(group: &Group, floor: Option<f64>) -> Vec<Pair> {
    let mut prompts: BTreeMap<(PairKind, &[u32]), Vec<Branch>> = BTreeMap::new();
    for solution in group.solutions() {
        let replies: Vec<_> = solution.trace.events.iter().filter_map(reply).collect();
        let is_last = |at: usize| at + 1 == replies.len();
        let first_counted = match replies.iter().position(|it| is_stray(it.1, floor)) {
            None => 0,
            Some(at) if is_last(at) && solution.reward > 0.0 => at,
            Some(_) => continue,
        };
        for (at, &(kind, reply, is_fit)) in replies.iter().enumerate().skip(first_counted) {
            let is_judged = kind != PairKind::Plan && is_last(at);
            let branches = prompts.entry((kind, &reply.prompt_ids)).or_default();
            let at =
                branches.iter().position(|it| it.reply.ids == reply.ids).unwrap_or_else(|| {
                    branches.push(Branch { reply, is_judged, is_fit, earned: 0.0, tries: 0.0 });
                    branches.len() - 1
                });
            let branch = &mut branches[at];
            branch.is_judged &= is_judged;
            branch.earned += solution.reward;
            branch.tries += 1.0;
        }
    }
    prompts.iter().filter_map(|(&(kind, _), branches)| pair(kind, branches)).collect()
}

/// An event's reply, and whether it is fit to imitate.
pub(super) fn reply(event: &Event) -> Option<(PairKind, &Generation, bool)> {
    let reply = event.generation().filter(|reply| !reply.ids.is_empty())?;
    let (kind, is_fit) = match event {
        Event::Plan { steps, .. } => (PairKind::Plan, is_fit_plan(reply, steps.len())),
        Event::SubAnswer { .. } => (PairKind::SubAnswer, is_whole(reply)),
        Event::Answer { .. } | Event::Program { .. } => (PairKind::FinalAnswer, is_whole(reply)),
        _ => return None,
    };
    Some((kind, reply, is_fit))
}

fn pair(kind: PairKind, branches: &[Branch]) -> Option<Pair> {
    let by_likelihood = |a: &&Branch, b: &&Branch| logprob(a.reply).total_cmp(&logprob(b.reply));
    let fit = branches.iter().filter(|it| it.is_fit && it.earned > 0.0);
    let best = fit.max_by(|a, b| a.worth().total_cmp(&b.worth()).then(by_likelihood(a, b)))?;
    // A later hop seldom turns on how one name is spelt.
    let is_respelling = |other: &Branch| {
        kind == PairKind::SubAnswer
            && !best.is_judged
            && f1(&best.reply.text, &[&other.reply.text]) > 0.0
    };
    let worse = branches.iter().filter(|it| best.worth() - it.worth() >= LEAST_LEAD);
    let worse = worse.filter(|it| !is_respelling(it)).max_by(by_likelihood)?;
    Some(Pair::new(kind, best.reply, worse.reply))
}
