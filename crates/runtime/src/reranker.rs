//! The engine's cross-encoder, as the agent's reranker.

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use hopscotch_agent::{self as agent, Reranker};
use hopscotch_engine::{self as engine, CrossEncoder, Device};
use hopscotch_model::Checkpoint;

use crate::Result;

/// A query and a text are cut to this, together.
const MAX_TOKENS: usize = 256;

/// A cross-encoder on this device.
pub struct LocalReranker(Mutex<CrossEncoder>);

impl LocalReranker {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all.
    pub async fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        Ok(Self(Mutex::new(CrossEncoder::load(device, checkpoint, progress).await?)))
    }

    async fn logits(&self, query: &str, texts: &[String]) -> engine::Result<Vec<f32>> {
        let mut encoder = self.0.lock().await;
        let max_tokens = MAX_TOKENS.min(encoder.context());
        let pair = |text: &String| Ok(encoder.tokenizer().encode_pair(query, text, max_tokens)?);
        let pairs = texts.iter().map(pair).collect::<engine::Result<Vec<_>>>()?;
        encoder.score(&pairs).await
    }
}

impl Reranker for LocalReranker {
    fn score<'a>(
        &'a self,
        query: &'a str,
        texts: &'a [String],
    ) -> LocalBoxFuture<'a, agent::Result<Vec<f32>>> {
        Box::pin(async move {
            self.logits(query, texts).await.map_err(|error| agent::Error::Retriever(error.into()))
        })
    }
}
