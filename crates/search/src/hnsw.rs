//! Approximate search by `instant-distance`. Its points are row numbers, so no vector is stored twice.

use std::sync::Arc;

use half::slice::HalfFloatSliceExt;
use instant_distance::{Builder, Hnsw, Point, Search};
use serde::{Deserialize, Serialize};

use crate::rank::best;
use crate::{Hit, Vectors};

/// Candidates kept while searching, and so the most results.
const EF_SEARCH: usize = 256;
const EF_CONSTRUCTION: usize = 100;
/// Marks an unused link.
const NO_NODE: u32 = u32::MAX;

pub(crate) struct Graph(Hnsw<Node>);

/// A row of the table. Only the node that distances are measured from needs a way to the vectors.
#[derive(Clone, Serialize, Deserialize)]
struct Node {
    row: u32,
    #[serde(skip)]
    origin: Option<Arc<Origin>>,
}

enum Origin {
    /// While linking: every row, widened once, since each is read thousands of times.
    Table { values: Vec<f32>, width: usize },
    /// While searching.
    Query { query: Vec<f32>, vectors: Vectors },
}

impl Point for Node {
    fn distance(&self, other: &Self) -> f32 {
        match self.origin.as_deref() {
            Some(Origin::Table { values, width }) => {
                let row = |node: &Self| &values[node.row as usize * width..][..*width];
                1.0 - dot(row(self), row(other))
            }
            Some(Origin::Query { query, vectors }) => {
                1.0 - dot(query, &vectors.row(other.row).to_f32_vec())
            }
            None => unreachable!(
                "instant-distance measures from the query, or from a node being linked"
            ),
        }
    }
}

impl Graph {
    /// The seed fixes the order of insertion. Threads insert in parallel, so links can still differ between builds.
    pub fn build(vectors: &Vectors, seed: u64) -> postcard::Result<Self> {
        let table = Arc::new(Origin::Table {
            values: vectors.values().to_f32_vec(),
            width: vectors.width(),
        });
        let nodes = (0..vectors.rows() as u32)
            .map(|row| Node { row, origin: Some(Arc::clone(&table)) })
            .collect();
        let builder =
            Builder::default().seed(seed).ef_search(EF_SEARCH).ef_construction(EF_CONSTRUCTION);
        let linked = Self(builder.build_hnsw(nodes).0);
        // Going through bytes is the only way to make the nodes let go of the widened table.
        postcard::from_bytes(&linked.to_bytes()?).map(Self)
    }

    pub fn search(&self, vectors: &Vectors, query: &[f32], k: usize) -> Vec<Hit> {
        let origin = Origin::Query { query: query.to_vec(), vectors: vectors.clone() };
        let mut search = Search::default();
        let found = self.0.search(&Node { row: NO_NODE, origin: Some(origin.into()) }, &mut search);
        best(found.map(|item| Hit { row: item.point.row, score: 1.0 - item.distance }).collect(), k)
    }

    pub fn to_bytes(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_allocvec(&self.0)
    }

    /// Reads a graph over `rows` vectors, unless a link leads nowhere.
    pub fn from_bytes(bytes: &[u8], rows: usize) -> Option<Self> {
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
        postcard::from_bytes(bytes).ok().filter(|_| sound).map(Self)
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
