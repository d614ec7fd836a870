//! Adding rows to the graph, and mending it where rows have gone.

use super::layer::Layer;
use super::quantised::{self, Int8Vectors};
use super::walk::{Candidate, Walk};

/// Candidates kept while linking.
const EF_CONSTRUCTION: usize = 128;
/// The neighbours that a new row chooses. The bottom layer has room for as many again to choose it.
const CHOSEN: usize = 32;

pub(super) struct Linker<'a> {
    pub layers: Vec<Layer>,
    pub int8: &'a Int8Vectors,
}

impl Linker<'_> {
    /// Takes over the rows of `old` that `moves` renumbers, and links round those that are gone.
    pub fn carry_over(&mut self, old: &[Layer], moves: &[Option<u32>]) {
        let moved = |&row: &u32| moves[row as usize];
        let (mut stranded, mut kept) = (Vec::new(), Vec::new());
        for (level, old) in old.iter().enumerate() {
            let (mut layer, mut bereft) = (Layer::new(level, self.int8.rows()), Vec::new());
            for &was in old.rows() {
                let Some(row) = moves[was as usize] else { continue };
                kept.clear();
                kept.extend(old.neighbours(was).iter().filter_map(moved));
                layer.set(row, &kept);
                if kept.len() < old.neighbours(was).len() {
                    bereft.push((was, row, 2 * kept.len() < old.neighbours(was).len()));
                }
            }
            if layer.rows().is_empty() {
                break;
            }
            self.layers.push(layer);
            for (was, row, has_lost_most) in bereft {
                let gone = old.neighbours(was).iter().filter(|&&it| moves[it as usize].is_none());
                let heirs = gone.clone().flat_map(|&it| old.neighbours(it)).filter_map(moved);
                let heirs = heirs.map(|heir| (self.distance(row, heir), heir)).collect();
                self.link_further(level, row, heirs, gone.count());
                stranded.extend(has_lost_most.then_some((level, row)));
            }
        }
        // Their neighbours' neighbours may be gone too.
        for (level, row) in stranded {
            let found = self.search(row, level).swap_remove(0);
            self.link_further(level, row, found, CHOSEN);
        }
    }

    /// Adds the rows that are in no layer yet.
    pub fn add_the_rest(&mut self, seed: u64) {
        let is_new = |&row: &u32| !self.layers.first().is_some_and(|layer| layer.has(row));
        let mut rows: Vec<u32> = (0..self.int8.rows() as u32).filter(is_new).collect();
        // Each revision draws afresh, or its first row would always get the same level.
        let first = u64::from(rows.first().copied().unwrap_or(0));
        let mut random = fastrand::Rng::with_seed(seed ^ (first << 32) ^ self.int8.rows() as u64);
        // Not `shuffle`, whose draws depend on the machine's word size.
        rows.sort_by_cached_key(|_| random.u32(..));
        for row in rows {
            self.add(row, (random.u64(..).leading_zeros() / CHOSEN.ilog2()) as usize);
        }
    }

    /// The paper's algorithm 1.
    fn add(&mut self, row: u32, top: usize) {
        for (level, found) in self.search(row, top).into_iter().rev().enumerate() {
            self.layers[level].set(row, &[]);
            self.link_further(level, row, found, CHOSEN);
        }
        for level in self.layers.len()..=top {
            self.layers.push(Layer::new(level, self.int8.rows()));
            self.layers[level].set(row, &[]);
        }
    }

    /// The rows nearest to `row` in each layer, from `top` downwards.
    fn search(&self, row: u32, top: usize) -> Vec<Vec<Candidate>> {
        let Some(highest) = self.layers.last() else { return Vec::new() };
        let walk = Walk { int8: self.int8, distance: |other| self.distance(row, other) };
        let (searched, above) = self.layers.split_at(self.layers.len().min(top + 1));
        let mut entry = walk.descend(above, highest.rows()[0]);
        let explore = |layer| {
            let found = walk.explore(layer, entry, EF_CONSTRUCTION);
            entry = found[0];
            found
        };
        searched.iter().rev().map(explore).collect()
    }

    /// Links `row` both ways with up to `most` more of the `candidates`.
    fn link_further(&mut self, level: usize, row: u32, candidates: Vec<Candidate>, most: usize) {
        let mut links = self.layers[level].neighbours(row).to_vec();
        let before = links.len();
        self.choose(row, candidates, &mut links, self.layers[level].width.min(before + most));
        self.layers[level].set(row, &links);
        for &neighbour in &links[before..] {
            self.link_back(level, neighbour, row);
        }
    }

    fn link_back(&mut self, level: usize, row: u32, newcomer: u32) {
        let (layer, mut links) = (&self.layers[level], Vec::new());
        if layer.neighbours(row).contains(&newcomer) {
            return;
        }
        let all = layer.neighbours(row).iter().copied().chain([newcomer]);
        if layer.neighbours(row).len() < layer.width {
            links.extend(all);
        } else {
            let candidates = all.map(|other| (self.distance(row, other), other)).collect();
            self.choose(row, candidates, &mut links, layer.width);
        }
        self.layers[level].set(row, &links);
    }

    /// The paper's algorithm 4. It passes over a candidate that is nearer to a chosen one than to
    /// `row`, so that links lead in every direction.
    fn choose(&self, row: u32, mut candidates: Vec<Candidate>, chosen: &mut Vec<u32>, most: usize) {
        candidates.sort_unstable();
        candidates.dedup();
        for (distance, candidate) in candidates {
            let is_covered =
                |&other: &u32| other == candidate || self.distance(candidate, other) < distance;
            if chosen.len() < most && candidate != row && !chosen.iter().any(is_covered) {
                chosen.push(candidate);
            }
        }
    }

    /// Copies of a passage would spend all their links on each other, and trap a search. Set a hair
    /// apart, they form a chain.
    fn distance(&self, a: u32, b: u32) -> i64 {
        match quantised::distance(self.int8.row(a), self.int8.row(b)) {
            0 => a.abs_diff(b).into(),
            distance => i64::from(distance) << 32,
        }
    }
}
