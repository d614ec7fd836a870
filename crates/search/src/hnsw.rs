//! Approximate search through an HNSW graph (Malkov and Yashunin, 2016).
//!
//! `instant-distance` links the graph. It is walked here, because most of a walk is waiting for
//! memory, and fetching all of a node's neighbours at once is several times faster.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use half::slice::HalfFloatSliceExt;
use instant_distance::{Builder, Point};
use serde::{Deserialize, Serialize};

use crate::quantised::{self, Int8Vectors, Line};
use crate::rank::best;
use crate::{Hit, Vectors};

/// Candidates kept while searching, and so the most results.
const EF_SEARCH: usize = 400;
/// Candidates kept while linking.
const EF_CONSTRUCTION: usize = 40;
/// Marks an unused link.
const NO_NODE: u32 = u32::MAX;

pub(crate) struct Graph {
    links: Links,
    int8: Int8Vectors,
    pub seed: u64,
}

/// A graph as `instant-distance` serialises it, which is also how index files hold it.
#[derive(Serialize, Deserialize)]
struct Links {
    /// Candidates to keep while searching.
    ef: usize,
    /// Each node's row. The nodes of a layer are the first of those of the layer below.
    rows: Vec<u32>,
    /// Each node's 64 neighbours, in halves because serde stops at arrays of 32.
    bottom: Vec<[[u32; 32]; 2]>,
    /// The other layers, upwards.
    upper: Vec<Vec<[u32; 32]>>,
}

/// A row while it is being linked.
#[derive(Clone, Serialize)]
struct Node<'a> {
    row: u32,
    #[serde(skip)]
    codes: &'a [Line],
}

impl Point for Node<'_> {
    fn distance(&self, other: &Self) -> f32 {
        match quantised::distance(self.codes, other.codes) {
            // Copies of a passage would spend all their links on each other, and trap a search.
            // Set a hair apart, they form a chain.
            0 => self.row.abs_diff(other.row) as f32 / u32::MAX as f32,
            distance => distance as f32,
        }
    }
}

/// A distance from the query, and the node that lies there.
type Candidate = (i32, u32);

impl Graph {
    /// The seed fixes the order of insertion. Threads insert in parallel, so links can still differ between builds.
    pub fn build(vectors: &Vectors, seed: u64) -> postcard::Result<Self> {
        let int8 = Int8Vectors::new(vectors);
        let nodes = (0..vectors.rows() as u32).map(|row| Node { row, codes: int8.row(row) });
        let builder =
            Builder::default().seed(seed).ef_search(EF_SEARCH).ef_construction(EF_CONSTRUCTION);
        let (linked, _) = builder.build_hnsw(nodes.collect());
        // The library's fields are private, and bytes are the only way to them.
        let links = postcard::from_bytes(&postcard::to_allocvec(&linked)?)?;
        Ok(Self { links, int8, seed })
    }

    /// Walks the graph by int8 codes, then scores what it found by the vectors themselves.
    pub fn search(&self, vectors: &Vectors, query: &[f32], k: usize) -> Vec<Hit> {
        let length = dot(query, query).sqrt();
        let unit: Vec<f32> = query.iter().map(|value| value / length).collect();
        let target = self.int8.quantise(&unit);
        let found = self.explore(&target, self.descend(&target));

        // Rounding moves a row only a few places, so the rest need no score.
        let shortlist = found.iter().take(k.saturating_mul(2).saturating_add(32));
        let mut widened = vec![0.0; vectors.width()];
        let score = |&(_, node): &Candidate| {
            let row = self.links.rows[node as usize];
            vectors.row(row).convert_to_f32_slice(&mut widened);
            Hit { row, score: dot(query, &widened) }
        };
        best(shortlist.map(score).collect(), k)
    }

    /// Steps greedily through the upper layers, to where the bottom one is entered.
    fn descend(&self, target: &[Line]) -> Candidate {
        let mut nearest = self.measure(target, 0);
        for layer in self.links.upper.iter().rev() {
            while let Some(nearer) = used(&layer[nearest.1 as usize])
                .map(|node| self.measure(target, node))
                .min()
                .filter(|&next| next < nearest)
            {
                nearest = nearer;
            }
        }
        nearest
    }

    /// The paper's algorithm 2 on the bottom layer: the nearest nodes found, in order.
    fn explore(&self, target: &[Line], entry: Candidate) -> Vec<Candidate> {
        let Links { ef, rows, bottom, .. } = &self.links;
        let mut seen = vec![false; rows.len()];
        seen[entry.1 as usize] = true;
        let (mut open, mut kept) = (BinaryHeap::from([Reverse(entry)]), BinaryHeap::from([entry]));
        let mut fresh = Vec::new();
        while let Some(Reverse(nearest)) = open.pop()
            && kept.peek().is_some_and(|&furthest| nearest <= furthest)
        {
            for node in used(bottom[nearest.1 as usize].as_flattened()) {
                if !std::mem::replace(&mut seen[node as usize], true) {
                    self.codes(node).iter().for_each(prefetch);
                    fresh.push(node);
                }
            }
            for candidate in fresh.drain(..).map(|node| self.measure(target, node)) {
                if kept.len() < *ef {
                    kept.push(candidate);
                } else if let Some(mut furthest) = kept.peek_mut().filter(|far| candidate < **far) {
                    *furthest = candidate;
                } else {
                    continue;
                }
                open.push(Reverse(candidate));
            }
            if let Some(Reverse((_, next))) = open.peek() {
                bottom[*next as usize].as_flattened().iter().step_by(16).for_each(prefetch);
            }
        }
        kept.into_sorted_vec()
    }

    fn measure(&self, target: &[Line], node: u32) -> Candidate {
        (quantised::distance(target, self.codes(node)), node)
    }

    fn codes(&self, node: u32) -> &[Line] {
        self.int8.row(self.links.rows[node as usize])
    }

    /// The links, and then the seed unless it is 0.
    pub fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        match self.seed {
            0 => postcard::to_allocvec(&self.links),
            seed => postcard::to_allocvec(&(&self.links, seed)),
        }
    }

    /// Reads a graph over `vectors`, unless a link leads nowhere.
    pub fn from_bytes(bytes: &[u8], vectors: &Vectors) -> Option<Self> {
        let (links, rest): (Links, _) = postcard::take_from_bytes(bytes).ok()?;
        let seed = postcard::from_bytes(rest).unwrap_or(0);
        let (Links { ef, rows, bottom, upper }, count) = (&links, vectors.rows());
        let within = |links: &[u32], size: usize| {
            links.iter().all(|&link| link == NO_NODE || (link as usize) < size)
        };
        let sizes = || std::iter::once(count).chain(upper.iter().map(Vec::len));
        let sound = *ef > 0
            && (rows.len(), bottom.len()) == (count, count)
            && rows.iter().all(|&row| (row as usize) < count)
            && within(bottom.as_flattened().as_flattened(), count)
            && sizes().zip(sizes().skip(1)).all(|(below, size)| (1..=below).contains(&size))
            && upper.iter().all(|layer| within(layer.as_flattened(), layer.len()));
        sound.then(|| Self { links, int8: Int8Vectors::new(vectors), seed })
    }
}

fn used(links: &[u32]) -> impl Iterator<Item = u32> {
    links.iter().copied().take_while(|&link| link != NO_NODE)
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

/// Summed in lanes, so that it compiles to SIMD.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_tail), (b, b_tail)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_tail.iter().zip(b_tail).map(|(a, b)| a * b).sum::<f32>()
}
