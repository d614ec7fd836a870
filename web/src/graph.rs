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

/// More steps to come than this, in a trace from elsewhere, are left out.
const MOST_STEPS: usize = 32;

/// The rows, top first. A plan's steps become hops only if the method `searches`.
pub fn rows(episode: &Episode, searches: bool) -> Vec<Vec<Card>> {
    let mut rows = Vec::new();
    if episode.plan.is_some() {
        rows.push(vec![Card::Plan]);
        rows.extend(if searches { planned_hops(episode) } else { Vec::new() });
    }
    let add_unplanned = |rows: &mut Vec<Vec<Card>>, turns| {
        rows.push(Vec::new());
        for (number, hop) in (1..).zip(&episode.hops) {
            match rows.last_mut().filter(|_| hop.setback.is_none()) {
                _ if hop.step.is_some() || hop.after_turns != turns => {}
                Some(row) => row.push(Card::Hop(number)),
                None => rows.push(vec![Card::Hop(number)]),
            }
        }
    };
    add_unplanned(&mut rows, 0);
    for (number, turn) in (1..).zip(&episode.turns) {
        let critic = turn.feedback.iter().map(|_| Card::Feedback(number)).collect();
        rows.extend([vec![Card::Turn(number)], critic]);
        add_unplanned(&mut rows, number);
    }
    rows.extend(episode.program.as_ref().map(|_| vec![Card::Program]));
    rows.extend(episode.answer.as_ref().map(|_| vec![Card::Answer]));
    rows.retain(|row| !row.is_empty());
    rows
}

/// Where the card that the last of `events` changed comes, counted along the [`rows`].
pub fn place_of_latest(events: &[Event], searches: bool) -> Option<usize> {
    let episode = Episode::of(events, events.len());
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

/// The plan's hops, and those still to come. If it did not go as written, they stand in one column.
fn planned_hops(episode: &Episode) -> Vec<Vec<Card>> {
    let (begun, steps) = (episode.hops.len(), episode.steps());
    let ahead = if episode.answer.is_some() { 0 } else { MOST_STEPS };
    let is_own =
        |&hop: &usize| episode.step(hop).is_some_and(|it| hop <= begun || it < steps.len());
    let hops: Vec<_> = (1..=begun + ahead).filter(is_own).collect();
    if hops.iter().all(|&hop| episode.planned(hop).is_some()) {
        by_need(&steps[..hops.len()], &hops)
    } else {
        hops.into_iter().map(|hop| vec![Card::Hop(hop)]).collect()
    }
}

/// Each step's hop goes as late as it can, so that it stands just above the first that uses it.
fn by_need(steps: &[String], hops: &[usize]) -> Vec<Vec<Card>> {
    let mut heights = vec![0; steps.len()];
    for (place, step) in steps.iter().enumerate().rev() {
        for needed in references(step).filter(|&hop| (1..=place).contains(&hop)) {
            heights[needed - 1] = heights[needed - 1].max(heights[place] + 1);
        }
    }
    let row = |height| {
        hops.iter().zip(&heights).filter(|it| *it.1 == height).map(|it| Card::Hop(*it.0)).collect()
    };
    (0..=heights.iter().copied().max().unwrap_or(0)).rev().map(row).collect()
}

/// Whether a line joins a card to one in the next row.
pub fn leads_to(episode: &Episode, from: Card, to: Card) -> bool {
    match (from, to) {
        (Card::Hop(from), Card::Hop(to)) => {
            let from = episode.step(from).map(|it| it + 1);
            episode.planned(to).is_none_or(|step| references(step).any(|k| Some(k) == from))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::Card::Hop;
    use super::*;

    fn planned(steps: &[&str]) -> Vec<Vec<Card>> {
        let steps: Vec<_> = steps.iter().map(|&step| step.into()).collect();
        by_need(&steps, &[1, 2, 3, 4])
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
            let rows = by_need(&steps, &Vec::from_iter(1..8));
            assert_eq!(rows.concat().len(), steps.len());
            let row_of = |hop| rows.iter().position(|row| row.contains(&Hop(hop))).unwrap();
            for (hop, step) in (1..).zip(&steps) {
                let mut needed = references(step).filter(|needed| (1..hop).contains(needed));
                assert!(needed.all(|needed| row_of(needed) < row_of(hop)), "{steps:?}");
            }
        }
    }
}
