//! An episode as rows of cards, each below those that it needs.

use hopscotch_agent::{Event, plan::references};

use crate::episode::Episode;

/// One box of the graph. Hops and turns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Card {
    /// The plan.
    Plan,
    /// A hop, which may be planned and not yet begun.
    Hop(usize),
    /// A turn.
    Turn(usize),
    /// The critic's reply to a turn.
    Feedback(usize),
    /// The program.
    Program,
    /// The answer.
    Answer,
}

impl Card {
    /// What the address calls it.
    pub fn key(self) -> String {
        match self {
            Self::Plan => "plan".into(),
            Self::Hop(number) => format!("hop-{number}"),
            Self::Turn(number) => format!("turn-{number}"),
            Self::Feedback(number) => format!("critic-{number}"),
            Self::Program => "program".into(),
            Self::Answer => "answer".into(),
        }
    }
}

/// More steps than this, in a trace from elsewhere, are left out.
const MOST_STEPS: usize = 32;

/// The rows, top first. A plan's steps become hops only if the method `searches`.
pub fn rows(episode: &Episode, searches: bool) -> Vec<Vec<Card>> {
    let mut rows = Vec::from_iter(episode.plan.as_ref().map(|_| vec![Card::Plan]));
    let steps = episode.steps();
    if searches && !steps.is_empty() {
        rows.extend(by_need(&steps[..steps.len().min(MOST_STEPS)]));
    } else {
        let hops_after = |turns| {
            let hops = (1..).zip(&episode.hops).filter(|(_, hop)| hop.after_turns == turns);
            hops.map(|(number, _)| Card::Hop(number)).collect::<Vec<_>>()
        };
        rows.push(hops_after(0));
        for (number, turn) in (1..).zip(&episode.turns) {
            let critic = turn.feedback.iter().map(|_| Card::Feedback(number)).collect();
            rows.extend([vec![Card::Turn(number)], critic, hops_after(number)]);
        }
    }
    rows.extend(episode.program.as_ref().map(|_| vec![Card::Program]));
    rows.extend(episode.answer.as_ref().map(|_| vec![Card::Answer]));
    rows.retain(|row| !row.is_empty());
    rows
}

/// Where the card that the last of `events` changed comes, counted along the [`rows`].
pub fn place_of_latest(events: &[Event], searches: bool) -> Option<usize> {
    let episode = Episode::of(events);
    let latest = events.iter().rev().find_map(|event| match event {
        Event::Plan { .. } => Some(Card::Plan),
        Event::Query { .. } | Event::Passages { .. } | Event::SubAnswer { .. } => {
            Some(Card::Hop(episode.hops.len()))
        }
        Event::Turn { .. } => Some(Card::Turn(episode.turns.len())),
        Event::Feedback { .. } => Some(Card::Feedback(episode.turns.len())),
        Event::Program { .. } => Some(Card::Program),
        Event::Answer { .. } => Some(Card::Answer),
        Event::Malformed { .. } | Event::Notice { .. } => None,
        Event::Source { .. } | Event::Proposal { .. } => None,
    })?;
    rows(&episode, searches).concat().into_iter().position(|card| card == latest)
}

/// Each hop goes as late as it can, so that it stands just above the first that uses it.
fn by_need(steps: &[String]) -> Vec<Vec<Card>> {
    let mut heights = vec![0; steps.len()];
    for (place, step) in steps.iter().enumerate().rev() {
        for needed in references(step).filter(|&hop| (1..=place).contains(&hop)) {
            heights[needed - 1] = heights[needed - 1].max(heights[place] + 1);
        }
    }
    let row = |height| {
        (1..).zip(&heights).filter(|(_, own)| **own == height).map(|it| Card::Hop(it.0)).collect()
    };
    (0..=heights.iter().copied().max().unwrap_or(0)).rev().map(row).collect()
}

/// Whether a line joins a card to one in the next row.
pub fn leads_to(episode: &Episode, from: Card, to: Card) -> bool {
    match (from, to) {
        (Card::Hop(from), Card::Hop(to)) => {
            episode.steps().get(to - 1).is_some_and(|step| references(step).any(|hop| hop == from))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::Card::Hop;
    use super::*;

    fn planned(steps: &[&str]) -> Vec<Vec<Card>> {
        by_need(&steps.iter().map(|&step| step.into()).collect::<Vec<_>>())
    }

    #[test]
    fn a_chain_is_a_column_and_a_comparison_has_two() {
        assert_eq!(planned(&["A?", "B of #1?"]), [[Hop(1)], [Hop(2)]]);
        let two_chains = planned(&["A?", "B of #1?", "C?", "D of #3?"]);
        assert_eq!(two_chains, [[Hop(1), Hop(3)], [Hop(2), Hop(4)]]);
    }

    #[test]
    fn every_hop_of_any_plan_is_drawn_once_and_below_what_it_needs() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..300 {
            let steps: Vec<String> = (0..random.usize(1..8))
                .map(|_| format!("#{} and #{}", random.usize(..9), random.usize(..9)))
                .collect();
            let rows = by_need(&steps);
            assert_eq!(rows.concat().len(), steps.len());
            let row_of = |hop| rows.iter().position(|row| row.contains(&Hop(hop))).unwrap();
            for (hop, step) in (1..).zip(&steps) {
                let mut needed = references(step).filter(|needed| (1..hop).contains(needed));
                assert!(needed.all(|needed| row_of(needed) < row_of(hop)), "{steps:?}");
            }
        }
    }
}
