//! Building an index: BM25, then vectors, then a graph if the corpus is large.

use hopscotch_search::{Index, Mode, Passage, Vectors};

use crate::{Embedder, Error, Result};

/// Passages embedded between two reports of progress.
const BATCH: usize = 16;

/// What to build. The default is a hybrid index, with HNSW from 100,000 passages.
#[derive(Debug)]
pub struct BuildOptions {
    /// The index's own mode. `Bm25` stores no vectors.
    pub mode: Mode,
    /// Vectors made elsewhere, after the name of the embedder that made them. Nothing is then embedded.
    pub vectors: Option<(String, Vectors)>,
    /// An index with this many passages gets an HNSW graph; a smaller one is searched exactly.
    pub hnsw_from: usize,
    /// Seeds the graph.
    pub seed: u64,
    /// An earlier index of much the same passages, whose postings and links are kept.
    pub old: Option<Index>,
}

impl Default for BuildOptions {
    fn default() -> Self {
        Self { mode: Mode::Hybrid, vectors: None, hnsw_from: 100_000, seed: 0, old: None }
    }
}

/// How far [`build_index`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildProgress {
    /// Passages are being embedded.
    Embedding {
        /// How many are done.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// The HNSW graph is being linked, which reports nothing more until it is done.
    Linking,
}

/// Indexes `passages`. BM25, or vectors given in `options`, need no embedder.
///
/// `progress` is awaited between batches, so a worker can yield in it. Dropping the future cancels the build.
pub async fn build_index(
    passages: Vec<Passage>,
    embedder: Option<&Embedder>,
    options: BuildOptions,
    mut progress: impl AsyncFnMut(BuildProgress),
) -> Result<Index> {
    let (index, remains) = match options.old {
        Some(old) => old.revised(passages).map(|(index, remains)| (index, Some(remains)))?,
        None => (Index::new(passages)?, None),
    };
    if !options.mode.needs_vectors() {
        return Ok(index);
    }
    let total = index.passages().len();
    let (name, vectors) = match (options.vectors, embedder) {
        (Some(given), _) => given,
        (None, Some(embedder)) => {
            let mut vectors = Vectors::new(embedder.width())?;
            progress(BuildProgress::Embedding { done: 0, total }).await;
            for batch in index.passages().chunks(BATCH) {
                embedder
                    .embed_passages(batch)
                    .await?
                    .iter()
                    .try_for_each(|vector| vectors.push(vector))?;
                progress(BuildProgress::Embedding { done: vectors.rows(), total }).await;
            }
            (embedder.name().to_owned(), vectors)
        }
        (None, None) => return Err(Error::NoEmbedder(options.mode)),
    };
    let index = index.with_vectors(&name, vectors)?.with_mode(options.mode)?;
    if total < options.hnsw_from {
        return Ok(index);
    }
    progress(BuildProgress::Linking).await;
    Ok(match remains {
        Some(remains) => index.with_revised_hnsw(options.seed, remains),
        None => index.with_hnsw(options.seed),
    }?)
}
