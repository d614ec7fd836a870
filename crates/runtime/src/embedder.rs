//! E5's conventions on top of the engine's encoder.

use std::rc::Rc;

use futures::lock::Mutex;
use hopscotch_engine::Encoder;
use hopscotch_search::Passage;

use crate::Result;

/// Texts are cut here, as in Search-R1's retriever.
const MAX_TOKENS: usize = 256;

/// Makes unit vectors of queries and passages. Clones share one encoder.
#[derive(Clone)]
pub struct Embedder {
    encoder: Rc<Mutex<Encoder>>,
    name: String,
    width: usize,
}

impl Embedder {
    /// Takes over `encoder`. An index records `name` (a preset, such as `e5-small`) and refuses any other.
    pub fn new(encoder: Encoder, name: impl Into<String>) -> Self {
        Self { width: encoder.width(), encoder: Rc::new(Mutex::new(encoder)), name: name.into() }
    }

    /// The name that indexes record.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The length of its vectors.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The vector of `query: ` and the query.
    pub async fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        let mut encoder = self.encoder.lock().await;
        let ids = encode(&encoder, &format!("query: {query}"))?;
        Ok(encoder.embed(&[ids]).await?.concat())
    }

    /// For each passage, the vector of `passage: ` and its FlashRAG contents.
    pub async fn embed_passages(
        &self,
        passages: impl IntoIterator<Item = &Passage>,
    ) -> Result<Vec<Vec<f32>>> {
        let mut encoder = self.encoder.lock().await;
        let ids = |passage: &Passage| encode(&encoder, &format!("passage: {}", passage.contents()));
        let ids = passages.into_iter().map(ids).collect::<Result<Vec<_>>>()?;
        Ok(encoder.embed_coarsely(&ids).await?)
    }
}

fn encode(encoder: &Encoder, text: &str) -> Result<Vec<u32>> {
    Ok(encoder.tokenizer().encode_for_embedding(text, MAX_TOKENS.min(encoder.context()))?)
}
