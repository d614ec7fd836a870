//! Approximate search by `instant-distance`. Its points are row numbers, so no vector is stored twice.

use std::sync::Arc;

use half::slice::HalfFloatSliceExt;
use instant_distance::{Builder, Heuristic, Hnsw, Point, Search};
use serde::{Deserialize, Serialize};

use crate::rank::best;
use crate::sketch::{self, Line, Sketches};
use crate::{Hit, Vectors};

/// Candidates kept while searching, and so the most results.
const EF_SEARCH: usize = 256;
const EF_CONSTRUCTION: usize = 100;
/// Marks an unused link.
const NO_NODE: u32 = u32::MAX;

pub(crate) struct Graph {
    links: Hnsw<Node>,
    sketches: Arc<Sketches>,
}

/// A row of the table. Only the node that distances are measured from needs a way to the sketches.
#[derive(Clone, Serialize, Deserialize)]
struct Node {
    row: u32,
    #[serde(skip)]
    origin: Option<Arc<Origin>>,
}

struct Origin {
    sketches: Arc<Sketches>,
    /// Stands in for the node's row while searching.
    query: Option<Vec<Line>>,
}

impl Point for Node {
    fn distance(&self, other: &Self) -> f32 {
        let Origin { sketches, query } = (self.origin.as_deref())
            .expect("instant-distance measures from the query, or from a node being linked");
        let own = query.as_deref().unwrap_or_else(|| sketches.row(self.row));
        match sketch::distance(own, sketches.row(other.row)) {
            // Copies of a passage would spend all their links on each other, and trap a search.
            // Set a hair apart, they form a chain.
            0 => self.row.abs_diff(other.row) as f32 / u32::MAX as f32,
            distance => distance as f32,
        }
    }
}

impl Graph {
    /// The seed fixes the order of insertion. Threads insert in parallel, so links can still differ between builds.
    pub fn build(vectors: &Vectors, seed: u64) -> Self {
        let sketches = Arc::new(Sketches::new(vectors));
        let origin = Arc::new(Origin { sketches: Arc::clone(&sketches), query: None });
        let nodes = (0..vectors.rows() as u32)
            .map(|row| Node { row, origin: Some(Arc::clone(&origin)) })
            .collect();
        // Filling every node's 64 links with pruned candidates makes linking many times slower.
        let heuristic = Heuristic { extend_candidates: false, keep_pruned: false };
        let builder = Builder::default().seed(seed).select_heuristic(Some(heuristic));
        let builder = builder.ef_search(EF_SEARCH).ef_construction(EF_CONSTRUCTION);
        Self { links: builder.build_hnsw(nodes).0, sketches }
    }

    /// Walks the graph by sketches, then scores what it found by the vectors themselves.
    pub fn search(&self, vectors: &Vectors, query: &[f32], k: usize) -> Vec<Hit> {
        let mut widened = vec![0.0; vectors.width()];
        let score = |row| {
            vectors.row(row).convert_to_f32_slice(&mut widened);
            Hit { row, score: dot(query, &widened) }
        };
        // Pruning can leave a node that no link leads to, which would show in so small a graph.
        if vectors.rows() <= EF_SEARCH {
            return best((0..vectors.rows() as u32).map(score).collect(), k);
        }
        let length = dot(query, query).sqrt();
        let unit: Vec<f32> = query.iter().map(|value| value / length).collect();
        let query = Some(self.sketches.sketch(&unit));
        let origin = Some(Arc::new(Origin { sketches: Arc::clone(&self.sketches), query }));
        let mut search = Search::default();
        let found = self.links.search(&Node { row: NO_NODE, origin }, &mut search);
        best(found.map(|item| item.point.row).map(score).collect(), k)
    }

    pub fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_allocvec(&self.links)
    }

    /// Reads a graph over `vectors`, unless a link leads nowhere.
    pub fn from_bytes(bytes: &[u8], vectors: &Vectors) -> Option<Self> {
        let rows = vectors.rows();
        // The library's fields are private and it trusts them, so they are first read as plain numbers.
        type Layout = (usize, Vec<u32>, Vec<[[u32; 32]; 2]>, Vec<Vec<[u32; 32]>>);
        let (ef, nodes, bottom, upper): Layout = postcard::from_bytes(bytes).ok()?;
        let within = |links: &[u32], size: usize| {
            links.iter().all(|&link| link == NO_NODE || (link as usize) < size)
        };
        let sizes = || std::iter::once(rows).chain(upper.iter().map(Vec::len));
        let sound = ef > 0
            && (nodes.len(), bottom.len()) == (rows, rows)
            && nodes.iter().all(|&row| (row as usize) < rows)
            && within(bottom.as_flattened().as_flattened(), rows)
            && sizes().zip(sizes().skip(1)).all(|(below, size)| (1..=below).contains(&size))
            && upper.iter().all(|layer| within(layer.as_flattened(), layer.len()));
        let links = postcard::from_bytes(bytes).ok().filter(|_| sound)?;
        Some(Self { links, sketches: Sketches::new(vectors).into() })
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
