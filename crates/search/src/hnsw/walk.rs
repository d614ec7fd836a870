//! Walking the graph towards a target.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::layer::Layer;
use super::quantised::Int8Vectors;

/// A distance from the target, and the row that lies there.
pub(super) type Candidate = (i64, u32);

/// A walk, which `distance` guides.
pub(super) struct Walk<'a, Distance> {
    pub int8: &'a Int8Vectors,
    pub distance: Distance,
}

impl<Distance: Fn(u32) -> i64> Walk<'_, Distance> {
    pub fn measure(&self, row: u32) -> Candidate {
        ((self.distance)(row), row)
    }

    /// Steps greedily through `layers` from the top, to where the layer below them is entered.
    pub fn descend(&self, layers: &[Layer], entry: u32) -> Candidate {
        let mut nearest = self.measure(entry);
        for layer in layers.iter().rev() {
            while let Some(nearer) = (layer.neighbours(nearest.1).iter())
                .map(|&row| self.measure(row))
                .min()
                .filter(|&next| next < nearest)
            {
                nearest = nearer;
            }
        }
        nearest
    }

    /// The paper's algorithm 2: the `ef` nearest rows that are found in a layer, in order.
    /// Most of a walk is waiting for memory, so all of a row's neighbours are fetched at once.
    pub fn explore(&self, layer: &Layer, entry: Candidate, ef: usize) -> Vec<Candidate> {
        let mut seen = vec![0_u64; self.int8.rows().div_ceil(64)];
        let mut is_new = |row: u32| {
            let (word, bit) = (&mut seen[row as usize / 64], 1 << (row % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        is_new(entry.1);
        let (mut open, mut kept) = (BinaryHeap::from([Reverse(entry)]), BinaryHeap::from([entry]));
        let mut fresh = Vec::new();
        while let Some(Reverse(nearest)) = open.pop()
            && kept.peek().is_some_and(|&furthest| nearest <= furthest)
        {
            for &row in layer.neighbours(nearest.1).iter().filter(|&&row| is_new(row)) {
                self.int8.row(row).iter().for_each(prefetch);
                fresh.push(row);
            }
            for candidate in fresh.drain(..).map(|row| self.measure(row)) {
                if kept.len() < ef {
                    kept.push(candidate);
                } else if let Some(mut furthest) = kept.peek_mut().filter(|far| candidate < **far) {
                    *furthest = candidate;
                } else {
                    continue;
                }
                open.push(Reverse(candidate));
            }
            if let Some(Reverse((_, next))) = open.peek() {
                layer.links(*next).iter().step_by(16).for_each(prefetch);
            }
        }
        kept.into_sorted_vec()
    }
}

/// Starts fetching a value's cache line.
fn prefetch<T>(_value: &T) {
    // SAFETY: a prefetch changes nothing, and every x86-64 processor has it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_value).cast());
    }
}
