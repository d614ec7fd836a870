//! The index: passages, and the structures that search them.

use std::sync::OnceLock;
use std::{fmt, str::FromStr};

use foldhash::{HashSet, HashSetExt};
use serde::{Deserialize, Serialize};

use crate::bm25::Bm25;
use crate::copies::Copies;
use crate::error::ensure;
use crate::hnsw::Graph;
use crate::{Error, Hit, Passage, Result, Vectors};

/// How passages are ranked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// `Dense` and `Bm25`, fused by rank.
    #[default]
    Hybrid,
    /// By the cosine of embeddings.
    Dense,
    /// By shared words.
    Bm25,
}

impl Mode {
    /// Whether it needs vectors, and so an embedder.
    pub fn needs_vectors(self) -> bool {
        self != Self::Bm25
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hybrid => "hybrid",
            Self::Dense => "dense",
            Self::Bm25 => "bm25",
        })
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let problem = format!("there is no retriever called {name:?}; use hybrid, dense or bm25");
        let mut all = [Self::Hybrid, Self::Dense, Self::Bm25].into_iter();
        all.find(|mode| mode.to_string() == name).ok_or(Error::Invalid(problem))
    }
}

/// A searchable corpus. It always has BM25; vectors and their graph are optional.
pub struct Index {
    pub(crate) passages: Vec<Passage>,
    pub(crate) bm25: Bm25,
    pub(crate) mode: Mode,
    pub(crate) dense: Option<Dense>,
    /// Found by the first search.
    copies: OnceLock<Copies>,
}

pub(crate) struct Dense {
    pub embedder: String,
    pub vectors: Vectors,
    pub graph: Option<Graph>,
}

impl Index {
    /// Indexes passages for BM25. There must be some, and their ids must differ.
    pub fn new(passages: Vec<Passage>) -> Result<Self> {
        check_ids(&passages)?;
        let bm25 = Bm25::new(&passages);
        Ok(Self::of_parts(passages, bm25, Mode::Bm25, None))
    }

    pub(crate) fn of_parts(
        passages: Vec<Passage>,
        bm25: Bm25,
        mode: Mode,
        dense: Option<Dense>,
    ) -> Self {
        Self { passages, bm25, mode, dense, copies: OnceLock::new() }
    }

    /// Adds a vector for each passage, made by the model named `embedder`, and makes the mode hybrid.
    pub fn with_vectors(mut self, embedder: &str, vectors: Vectors) -> Result<Self> {
        let (rows, count) = (vectors.rows(), self.passages.len());
        ensure!(
            rows == count,
            "there are {rows} vectors for {count} passages; give one for each passage, in the corpus's order"
        );
        self.dense = Some(Dense { embedder: embedder.to_owned(), vectors, graph: None });
        self.with_mode(Mode::Hybrid)
    }

    /// Links the vectors into an HNSW graph, for [`Index::approximate`].
    pub fn with_hnsw(mut self, seed: u64) -> Result<Self> {
        let dense = self.dense.as_mut().ok_or_else(|| no_vectors("HNSW"))?;
        dense.graph = Some(Graph::build(&dense.vectors, seed));
        Ok(self)
    }

    /// Sets the mode to search by when none is asked for.
    pub fn with_mode(mut self, mode: Mode) -> Result<Self> {
        self.check_mode(mode)?;
        self.mode = mode;
        Ok(self)
    }

    /// Refuses a mode that needs vectors, if there are none.
    pub fn check_mode(&self, mode: Mode) -> Result<()> {
        if mode.needs_vectors() && self.dense.is_none() { Err(no_vectors(mode)) } else { Ok(()) }
    }

    /// The mode to search by when none is asked for.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The passages, in the order given.
    pub fn passages(&self) -> &[Passage] {
        &self.passages
    }

    /// The passages' vectors.
    pub fn vectors(&self) -> Option<&Vectors> {
        self.dense.as_ref().map(|dense| &dense.vectors)
    }

    /// The model that made the vectors, and so must embed the queries.
    pub fn embedder(&self) -> Option<&str> {
        self.dense.as_ref().map(|dense| dense.embedder.as_str())
    }

    /// Whether there is an HNSW graph.
    pub fn has_hnsw(&self) -> bool {
        self.hnsw_seed().is_some()
    }

    /// The seed of the HNSW graph, if there is one.
    pub fn hnsw_seed(&self) -> Option<u64> {
        Some(self.dense.as_ref()?.graph.as_ref()?.seed)
    }

    /// The `k` best passages by BM25, among those that share a word with the query.
    pub fn bm25(&self, query: &str, k: usize) -> Vec<Hit> {
        self.bm25.search(query, k)
    }

    /// The `k` nearest passages that the HNSW graph finds, scored by inner product. A `k` above 256
    /// may give fewer.
    pub fn approximate(&self, query: &[f32], k: usize) -> Result<Vec<Hit>> {
        let Some(Dense { vectors, graph: Some(graph), .. }) = &self.dense else {
            return Err(Error::Invalid(
                "this index has no HNSW graph; search its vectors exactly".into(),
            ));
        };
        let (given, width) = (query.len(), vectors.width());
        ensure!(
            given == width,
            "the query's vector is {given} wide and the index's are {width}; use the embedder that built the index"
        );
        Ok(graph.search(vectors, query, k))
    }

    /// How deep a ranking must go to hold `k` texts, since several files may have the same.
    pub fn depth_for(&self, k: usize) -> usize {
        self.copies().depth_for(k)
    }

    /// Leaves a text that several files have once in each ranking, and as the same row in all.
    pub fn merge_copies(&self, rankings: &mut [Vec<Hit>]) {
        self.copies().merge(rankings);
    }

    /// A hit's passage, with its score and the other places that have its text.
    pub fn passage(&self, hit: Hit) -> Option<Passage> {
        let mut passage = self.passages.get(hit.row as usize)?.clone().with_score(hit.score);
        let source = |row: u32| self.passages[row as usize].source.clone();
        passage.also_in = self.copies().of(hit.row).map(source).collect();
        Some(passage)
    }

    fn copies(&self) -> &Copies {
        self.copies.get_or_init(|| Copies::new(&self.passages))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("passages", &self.passages.len())
            .field("mode", &self.mode)
            .field("embedder", &self.embedder())
            .field("hnsw", &self.has_hnsw())
            .finish()
    }
}

pub(crate) fn check_ids(passages: &[Passage]) -> Result<()> {
    let count = passages.len();
    ensure!(count > 0, "there are no passages to index; give files that hold some text");
    ensure!(
        count < u32::MAX as usize,
        "an index holds at most 4 billion passages; split the corpus"
    );
    let mut ids = HashSet::with_capacity(count);
    for Passage { id, .. } in passages {
        ensure!(ids.insert(id), "two passages have the id {id:?}; give each its own");
    }
    Ok(())
}

fn no_vectors(search: impl fmt::Display) -> Error {
    Error::Invalid(format!(
        "{search} search needs vectors and this index has none; use the bm25 retriever, or build the index again as hybrid"
    ))
}
