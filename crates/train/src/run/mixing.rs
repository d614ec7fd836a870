//! Mixing by weight with no randomness, so that even a short run has the shares asked for.

use std::collections::BTreeMap;

/// Takes things of each kind as often as the kind's weight says.
pub(super) struct Thinning<K>(BTreeMap<K, f64>);

impl<K> Default for Thinning<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord> Thinning<K> {
    /// How many times to take the next of this kind. Fractions are owed until they add up.
    pub fn copies(&mut self, kind: K, weight: f64) -> usize {
        let owed = self.0.entry(kind).or_insert(0.5);
        let due = *owed + weight;
        *owed = due.fract();
        due as usize
    }
}

/// Merges lists so that any prefix has them in proportion to their weights, until one runs out.
pub(super) fn interleave<T>(lists: impl IntoIterator<Item = (Vec<T>, f64)>) -> Vec<T> {
    let timed = |(list, weight): (Vec<T>, f64)| {
        list.into_iter().enumerate().map(move |(place, item)| ((place as f64 + 0.5) / weight, item))
    };
    let mut all: Vec<_> = lists.into_iter().flat_map(timed).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().map(|(_, item)| item).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_prefix_keeps_the_weights_until_a_list_runs_out() {
        let merged = super::interleave([(vec!['a'; 7], 3.0), (vec!['b'; 4], 1.0)]);
        assert_eq!(String::from_iter(merged), "aabaaabaabb");
    }
}
