//! Exact nearest-neighbour search: a mat-vec with the query, then a selection.

use futures::future::LocalBoxFuture;
use half::f16;

use crate::backend::{Backend, Epilogue, Linear, Pick, SHORTLIST_GROUP};
use crate::device::AnyBackend;
use crate::error::require;
use crate::weights::Weights;
use crate::{Device, Result};

const MAX_K: usize = 256;

/// Vectors held on a device, searched by inner product.
pub struct VectorTable {
    table: Box<dyn Search>,
    width: usize,
}

impl VectorTable {
    /// Copies `vectors`, `width` halves each, to `device`.
    pub fn new(device: &Device, vectors: &[f16], width: usize) -> Result<Self> {
        require(width > 0 && vectors.len().is_multiple_of(width), || {
            format!("{} values are not whole vectors of {width}", vectors.len())
        })?;
        let count = vectors.len() / width;
        let weights = Weights::from_halves(count, width, |row, halves| {
            halves.copy_from_slice(&vectors[row * width..][..width]);
        })?;
        require(weights.is_finite(), || "a vector holds NaN or infinity".into())?;
        let table: Box<dyn Search> = match &device.backend {
            AnyBackend::Cpu(cpu) => Box::new(Table::new(cpu, &weights, count)?),
            AnyBackend::Gpu(gpu) => Box::new(Table::new(gpu, &weights, count)?),
        };
        Ok(Self { table, width })
    }

    /// The rows and scores of the best `k` vectors (at most 256), best first.
    pub async fn nearest(&mut self, query: &[f32], k: usize) -> Result<Vec<(u32, f32)>> {
        require(query.len() == self.width, || {
            format!("the query has {} dimensions, and the vectors {}", query.len(), self.width)
        })?;
        require(query.iter().all(|x| x.is_finite()), || "the query holds NaN or infinity".into())?;
        require(k <= MAX_K, || format!("at most {MAX_K} neighbours can be had, not {k}"))?;
        let mut picks = self.table.shortlist(query, k).await?;
        picks.sort_unstable_by(Pick::best_first);
        Ok(picks.iter().take(k).map(|pick| (pick.index, pick.value)).collect())
    }
}

trait Search {
    fn shortlist(&mut self, query: &[f32], k: usize) -> LocalBoxFuture<'_, Result<Vec<Pick>>>;
}

struct Table<B: Backend> {
    backend: B,
    vectors: B::Matrix,
    count: usize,
    query: B::Buffer,
    scores: B::Buffer,
    picks: B::Buffer,
}

impl<B: Backend> Table<B> {
    fn new(backend: &B, weights: &Weights, count: usize) -> Result<Self> {
        Ok(Self {
            backend: backend.clone(),
            vectors: backend.matrix(weights)?,
            count,
            query: backend.zeros(weights.cols)?,
            scores: backend.zeros(weights.rows)?,
            picks: backend.zeros(2 * shortlist_len(count, MAX_K))?,
        })
    }
}

pub(crate) fn shortlist_len(count: usize, k: usize) -> usize {
    count / SHORTLIST_GROUP * k + k.min(count % SHORTLIST_GROUP)
}

impl<B: Backend> Search for Table<B> {
    fn shortlist(&mut self, query: &[f32], k: usize) -> LocalBoxFuture<'_, Result<Vec<Pick>>> {
        let Self { backend, vectors, count, scores, picks, .. } = self;
        backend.write(&mut self.query, query);
        backend.linear(&Linear::new(vectors, Epilogue::Store), &self.query, 1, scores);
        backend.shortlist(scores, *count, k, picks);
        Box::pin(backend.read(picks, shortlist_len(*count, k)))
    }
}
