//! An index as the agent's `Retriever`.

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use hopscotch_agent::{self as agent, Passage, Retriever};
use hopscotch_engine::{Device, VectorTable};
use hopscotch_search::{Hit, Index, Mode, fuse};

use crate::{Embedder, Error, Result};

/// The most results that either vector search gives.
pub const MOST_BY_VECTORS: usize = 256;
/// How deep each ranking goes before the two are fused.
const FUSION_DEPTH: usize = 50;

/// How to search. The default is the index's own mode, through its HNSW graph if it has one.
#[derive(Clone, Debug, Default)]
pub struct RetrieverOptions {
    /// Overrides the index's own mode.
    pub mode: Option<Mode>,
    /// Compares the query with every vector, even if there is a graph.
    pub exact: bool,
}

/// Searches an [`Index`] by BM25, by vectors or by both.
pub struct IndexRetriever {
    index: Index,
    name: String,
    mode: Mode,
    dense: Option<Dense>,
}

struct Dense {
    embedder: Embedder,
    /// Absent when the graph is searched instead.
    table: Option<Mutex<VectorTable>>,
}

impl IndexRetriever {
    /// Searches by BM25 alone, which needs no model and no device. Traces will name the index `name`.
    pub fn bm25(index: Index, name: impl Into<String>) -> Self {
        Self { index, name: name.into(), mode: Mode::Bm25, dense: None }
    }

    /// Searches as `options` say. A mode with vectors needs the embedder that [`Index::embedder`] names.
    pub fn new(
        index: Index,
        name: impl Into<String>,
        device: &Device,
        embedder: Option<&Embedder>,
        options: &RetrieverOptions,
    ) -> Result<Self> {
        let mode = options.mode.unwrap_or(index.mode());
        index.check_mode(mode)?;
        let (Some(vectors), Some(maker), true) =
            (index.vectors(), index.embedder(), mode.needs_vectors())
        else {
            return Ok(Self::bm25(index, name));
        };
        let embedder = embedder.ok_or(Error::NoEmbedder(mode))?.clone();
        if (maker, vectors.width()) != (embedder.name(), embedder.width()) {
            return Err(Error::WrongEmbedder {
                index: format!("{maker} ({} wide)", vectors.width()),
                embedder: format!("{} ({} wide)", embedder.name(), embedder.width()),
            });
        }
        let exact = options.exact || !index.has_hnsw();
        let table = exact
            .then(|| VectorTable::new(device, vectors.values(), vectors.width()))
            .transpose()?;
        Ok(Self {
            index,
            name: name.into(),
            mode,
            dense: Some(Dense { embedder, table: table.map(Mutex::new) }),
        })
    }

    /// The index searched.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The mode in use.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Up to `k` passages, best first.
    pub async fn search(&self, query: &str, k: usize) -> Result<Vec<Passage>> {
        if query.trim().is_empty() {
            return Err(Error::EmptyQuery);
        }
        if self.dense.is_some() && k.min(self.index.passages().len()) > MOST_BY_VECTORS {
            return Err(Error::TooManyResults { asked: k, most: MOST_BY_VECTORS });
        }
        let length = if self.mode == Mode::Hybrid { k.max(FUSION_DEPTH) } else { k };
        let depth = self.index.depth_for(length);
        // Words come first, since they can tell by its file's name which copy of a text is meant.
        let mut rankings = Vec::new();
        if self.mode != Mode::Dense {
            rankings.push(self.index.bm25(query, depth));
        }
        if let Some(dense) = self.dense.as_ref().filter(|_| k > 0) {
            rankings.push(self.nearest(dense, query, depth.min(MOST_BY_VECTORS)).await?);
        }
        self.index.merge_copies(&mut rankings);
        rankings.iter_mut().for_each(|ranking| ranking.truncate(length));
        let hits = match &rankings[..] {
            [words, vectors] => fuse(&[vectors, words], k),
            _ => rankings.concat(),
        };
        Ok(hits.into_iter().take(k).filter_map(|hit| self.index.passage(hit)).collect())
    }

    async fn nearest(&self, dense: &Dense, query: &str, k: usize) -> Result<Vec<Hit>> {
        let k = k.min(self.index.passages().len());
        let vector = dense.embedder.embed_query(query).await?;
        let Some(table) = &dense.table else { return Ok(self.index.approximate(&vector, k)?) };
        let nearest = table.lock().await.nearest(&vector, k).await?;
        Ok(nearest.into_iter().map(|(row, score)| Hit { row, score }).collect())
    }
}

impl Retriever for IndexRetriever {
    fn name(&self) -> String {
        format!("{} ({})", self.name, self.mode)
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, agent::Result<Vec<Passage>>> {
        Box::pin(async move {
            self.search(query, k).await.map_err(|error| agent::Error::Retriever(error.into()))
        })
    }
}
