//! `BertForSequenceClassification` with one label: a pair of texts to a logit.

use std::rc::Rc;

use hopscotch_model::{Checkpoint, EncoderConfig, TokenPair, Tokenizer};

use super::bert::{self, Encode};
use super::{Text, check, passes};
use crate::loader::unsupported;
use crate::{Device, Error, Result};

/// A reranking model on a device.
pub struct CrossEncoder {
    network: Box<dyn Encode>,
    pooler: Head,
    classifier: Head,
    tokenizer: Rc<Tokenizer>,
    config: EncoderConfig,
}

impl CrossEncoder {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all.
    pub async fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        let config = checkpoint.config().cross_encoder().ok_or_else(|| {
            unsupported(checkpoint, "it has no classifier, and a cross-encoder is needed")
        })?;
        let network = bert::load(device, checkpoint, config, &mut progress).await?;
        let pooler = Head::load(checkpoint, "cls").await?;
        let classifier = Head::load(checkpoint, "cls.output").await?;
        progress(checkpoint.weight_bytes(), checkpoint.weight_bytes());
        let (tokenizer, config) = (checkpoint.tokenizer().clone(), config.clone());
        Ok(Self { network, pooler, classifier, tokenizer, config })
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Rc<Tokenizer> {
        &self.tokenizer
    }

    /// The most tokens in a pair.
    pub fn context(&self) -> usize {
        self.config.context
    }

    /// A logit for each pair. The CPU rounds as in [`embed_coarsely`](super::Encoder::embed_coarsely).
    pub async fn score(&mut self, pairs: &[TokenPair]) -> Result<Vec<f32>> {
        let texts: Vec<_> =
            pairs.iter().map(|pair| Text { ids: &pair.ids, second: pair.text_start }).collect();
        check(&texts, &self.config)?;
        let mut logits = Vec::with_capacity(pairs.len());
        for pass in passes(&texts, self.network.capacity()) {
            for state in self.network.states(pass, true).await?.chunks_exact(self.config.width) {
                let pooled: Vec<_> = self.pooler.apply(state).map(f32::tanh).collect();
                logits.extend(self.classifier.apply(&pooled));
            }
        }
        if logits.iter().all(|logit| logit.is_finite()) {
            Ok(logits)
        } else {
            Err(Error::NotFinite)
        }
    }
}

/// A linear layer that sees one token a pair, which is too little work to send to a device.
struct Head {
    weights: Vec<f32>,
    bias: Vec<f32>,
}

impl Head {
    async fn load(checkpoint: &Checkpoint, name: &str) -> Result<Self> {
        let weights = checkpoint.tensor(&format!("{name}.weight")).await?.to_f32();
        Ok(Self { weights, bias: checkpoint.tensor(&format!("{name}.bias")).await?.to_f32() })
    }

    fn apply(&self, input: &[f32]) -> impl Iterator<Item = f32> {
        let rows = self.weights.chunks_exact(input.len()).zip(&self.bias);
        rows.map(move |(row, bias)| bias + row.iter().zip(input).map(|(w, x)| w * x).sum::<f32>())
    }
}
