//! Scoring the evidence: what was retrieved, and whether the answers came from it.

use std::collections::BTreeSet;

use crate::Passage;

/// The share of the supporting passages that were retrieved; `None` if none is named.
pub fn recall_by_id(retrieved: &[Passage], ids: &[impl AsRef<str>]) -> Option<f64> {
    recall(ids.iter().map(AsRef::as_ref), retrieved.iter().map(|passage| passage.id.as_str()))
}

/// As [`recall_by_id`], where any passage of the right article counts. Letter case is ignored, and
/// an underscore is a space.
pub fn recall_by_title(retrieved: &[Passage], titles: &[impl AsRef<str>]) -> Option<f64> {
    let plain = |title: &str| {
        title.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let wanted = titles.iter().map(|title| plain(title.as_ref()));
    recall(wanted, retrieved.iter().map(|passage| plain(&passage.title)))
}

/// The share of answers that were not found in the passages, among those that could have been.
pub fn unsupported_rate(found: impl IntoIterator<Item = Option<bool>>) -> Option<f64> {
    let found: Vec<bool> = found.into_iter().flatten().collect();
    share(found.iter().filter(|found| !**found).count(), found.len())
}

fn recall<T: Ord>(wanted: impl Iterator<Item = T>, got: impl Iterator<Item = T>) -> Option<f64> {
    let (wanted, got): (BTreeSet<T>, BTreeSet<T>) = (wanted.collect(), got.collect());
    share(wanted.intersection(&got).count(), wanted.len())
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
