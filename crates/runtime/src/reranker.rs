//! The engine's cross-encoder, as the agent's reranker.

use futures::future::LocalBoxFuture;
use futures::lock::Mutex;
use hopscotch_agent::{self as agent, Method, Pack, Reranker};
use hopscotch_engine::{self as engine, CrossEncoder, Device};
use hopscotch_model::Checkpoint;

use crate::{Pause, Result};

/// A query and a text are cut to this, together.
const MAX_TOKENS: usize = 256;
const PAIRS_BETWEEN_PAUSES: usize = 4;

/// A cross-encoder on this device.
pub struct LocalReranker {
    encoder: Mutex<CrossEncoder>,
    /// Awaited every few pairs, on a device so slow that a whole search would hold up its thread.
    pub pause: Option<Pause>,
}

impl LocalReranker {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all.
    pub async fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        let encoder = Mutex::new(CrossEncoder::load(device, checkpoint, progress).await?);
        Ok(Self { encoder, pause: None })
    }

    /// Whether any method of `pack` would use one.
    pub fn is_used_by(pack: &Pack) -> bool {
        Method::ALL.iter().any(|&method| pack.reranks(method))
    }

    async fn logits(&self, query: &str, texts: &[String]) -> engine::Result<Vec<f32>> {
        let mut encoder = self.encoder.lock().await;
        let max_tokens = MAX_TOKENS.min(encoder.context());
        let pair = |text: &String| Ok(encoder.tokenizer().encode_pair(query, text, max_tokens)?);
        let pairs = texts.iter().map(pair).collect::<engine::Result<Vec<_>>>()?;
        let Some(pause) = self.pause else { return encoder.score(&pairs).await };
        let mut logits = Vec::new();
        for few in pairs.chunks(PAIRS_BETWEEN_PAUSES) {
            logits.extend(encoder.score(few).await?);
            pause().await;
        }
        Ok(logits)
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
