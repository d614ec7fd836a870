//! Mixing by weight with as little chance as can be, so that even a short run has the shares asked for.

use std::collections::BTreeMap;

use smart_default::SmartDefault;

/// Takes things of each kind as often as the kind's weight says.
#[derive(SmartDefault)]
pub(crate) struct Thinning<K>(BTreeMap<K, f64>);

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
pub(crate) fn interleave<T>(lists: impl IntoIterator<Item = (Vec<T>, f64)>) -> Vec<T> {
    let timed = |(list, weight): (Vec<T>, f64)| {
        list.into_iter().enumerate().map(move |(place, item)| ((place as f64 + 0.5) / weight, item))
    };
    let mut all: Vec<_> = lists.into_iter().flat_map(timed).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().map(|(_, item)| item).collect()
}

/// `count` numbers of hops in the proportions of `shares`. They are evenly spaced from one random
/// start, so that ten at 4:3:2:1 are exactly that.
pub(crate) fn hop_counts(shares: &[f64], count: usize, random: &mut fastrand::Rng) -> Vec<u32> {
    let (total, start) = (shares.iter().sum::<f64>(), random.f64());
    let hops = |place: usize| {
        let mut left = total * (place as f64 + start) / count as f64;
        let found = shares.iter().position(|share| {
            left -= share;
            left < 0.0
        });
        found.or(shares.iter().rposition(|&share| share > 0.0)).unwrap_or(0) as u32 + 1
    };
    (0..count).map(hops).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ten_passages_get_their_hops_at_four_three_two_one() {
        for seed in 0..50 {
            let hops =
                super::hop_counts(&[4.0, 3.0, 2.0, 1.0], 10, &mut fastrand::Rng::with_seed(seed));
            assert_eq!(hops, [1, 1, 1, 1, 2, 2, 2, 3, 3, 4]);
        }
    }

    #[test]
    fn every_prefix_keeps_the_weights_until_a_list_runs_out() {
        let merged = super::interleave([(vec!['a'; 7], 3.0), (vec!['b'; 4], 1.0)]);
        assert_eq!(String::from_iter(merged), "aabaaabaabb");
    }
}
