//! Ranked lists, and their fusion.

use std::collections::BTreeMap;

/// Damps the lead of the first few ranks. The usual 60 lets a passage that is middling in both
/// rankings push out the best of either, which costs recall when only a few are read.
const FUSION_OFFSET: f32 = 5.0;

/// A place in a ranked list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The passage's position in [`Index::passages`](crate::Index::passages).
    pub row: u32,
    /// Higher is better.
    pub score: f32,
}

/// Reciprocal rank fusion: the `k` rows with the highest sum of 1 / (5 + rank), ranks counted from 1.
pub fn fuse(rankings: &[&[Hit]], k: usize) -> Vec<Hit> {
    let mut scores = BTreeMap::new();
    for (place, hit) in rankings.iter().flat_map(|ranking| ranking.iter().enumerate()) {
        *scores.entry(hit.row).or_insert(0.0) += 1.0 / (FUSION_OFFSET + (place + 1) as f32);
    }
    best(scores.into_iter().map(|(row, score)| Hit { row, score }).collect(), k)
}

/// The `k` best hits in order, ties going to the earlier row.
pub(crate) fn best(mut hits: Vec<Hit>, k: usize) -> Vec<Hit> {
    let order = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.row.cmp(&b.row));
    if k < hits.len() {
        hits.select_nth_unstable_by(k, order);
        hits.truncate(k);
    }
    hits.sort_unstable_by(order);
    hits
}
