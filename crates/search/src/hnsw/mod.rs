//! Approximate search through an HNSW graph (Malkov and Yashunin, 2016).
//!
//! The graph is our own because it must outlive its rows: they come, go and are renumbered.

mod layer;
mod link;
mod quantised;
mod walk;

use std::sync::OnceLock;

use half::slice::HalfFloatSliceExt;

use self::layer::Layer;
pub(crate) use self::layer::StoredLayer;
use self::link::Linker;
use self::quantised::Int8Vectors;
use self::walk::{Candidate, Walk};
use crate::rank::best;
use crate::{Hit, Vectors};

/// Candidates kept while searching, and so the most results.
const EF_SEARCH: usize = 400;
/// Each layer has about a 32nd of the rows of the one below, so no index needs more.
const MOST_LAYERS: usize = 32;

pub(crate) struct Graph {
    /// Upwards, and none is empty. The first has every row.
    layers: Vec<Layer>,
    /// Made by the first search.
    int8: OnceLock<Int8Vectors>,
    pub seed: u64,
}

impl Graph {
    /// Links every row. The seed fixes their order and their layers.
    pub fn build(vectors: &Vectors, seed: u64) -> Self {
        Self { layers: Vec::new(), int8: OnceLock::new(), seed }.revised(vectors, &[])
    }

    /// A graph over `vectors` that keeps the links of this one. `moves` has each old row's new
    /// number, if it is still there.
    pub fn revised(&self, vectors: &Vectors, moves: &[Option<u32>]) -> Self {
        let int8 = Int8Vectors::new(vectors);
        let mut linker = Linker { layers: Vec::new(), int8: &int8 };
        linker.carry_over(&self.layers, moves);
        linker.add_the_rest(self.seed);
        Self { layers: linker.layers, int8: int8.into(), seed: self.seed }
    }

    /// Walks the graph by int8 codes, then scores what it found by the vectors themselves.
    pub fn search(&self, vectors: &Vectors, query: &[f32], k: usize) -> Vec<Hit> {
        let int8 = self.int8.get_or_init(|| Int8Vectors::new(vectors));
        let length = dot(query, query).sqrt();
        let unit: Vec<f32> = query.iter().map(|value| value / length).collect();
        let target: Vec<_> = int8.quantise(&unit).collect();
        let distance = |row| quantised::distance(&target, int8.row(row)).into();
        let walk = Walk { int8, distance };
        let entry = walk.descend(&self.layers[1..], self.layers[self.layers.len() - 1].rows()[0]);
        let found = walk.explore(&self.layers[0], entry, EF_SEARCH);

        // Rounding moves a row only a few places, so the rest need no score.
        let shortlist = found.iter().take(k.saturating_mul(2).saturating_add(32));
        let mut widened = vec![0.0; vectors.width()];
        let score = |&(_, row): &Candidate| {
            vectors.row(row).convert_to_f32_slice(&mut widened);
            Hit { row, score: dot(query, &widened) }
        };
        best(shortlist.map(score).collect(), k)
    }

    pub fn to_stored(&self) -> Vec<StoredLayer> {
        self.layers.iter().map(Layer::to_stored).collect()
    }

    /// A graph over `count` rows, unless a walk could leave it.
    pub fn from_stored(stored: &[StoredLayer], count: usize, seed: u64) -> Option<Self> {
        if stored.len() > MOST_LAYERS {
            return None;
        }
        let layers = stored.iter().enumerate().map(|(at, it)| Layer::from_stored(at, count, it));
        let layers: Vec<Layer> = layers.collect::<Option<_>>()?;
        let rests_on = |pair: &[Layer]| {
            !pair[1].rows().is_empty() && pair[1].rows().iter().all(|&row| pair[0].has(row))
        };
        (layers.first()?.rows().len() == count && layers.windows(2).all(rests_on)).then(|| Self {
            layers,
            int8: OnceLock::new(),
            seed,
        })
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
