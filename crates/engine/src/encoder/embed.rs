//! E5's use of BERT: texts to mean-pooled, normalised vectors.

use std::rc::Rc;

use hopscotch_model::{Checkpoint, EncoderConfig, Tokenizer};

use super::bert::{self, Encode};
use super::{Text, check, passes};
use crate::loader::unsupported;
use crate::{Device, Error, Result};

/// An embedding model on a device.
pub struct Encoder {
    network: Box<dyn Encode>,
    tokenizer: Rc<Tokenizer>,
    config: EncoderConfig,
}

impl Encoder {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all.
    pub async fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        let config = checkpoint.config().embedder().ok_or_else(|| {
            let reason = match checkpoint.config().decoder() {
                Some(_) => "it generates text, and an embedder is needed",
                None => "it scores pairs of texts, and an embedder is needed",
            };
            unsupported(checkpoint, reason)
        })?;
        let network = bert::load(device, checkpoint, config, &mut progress).await?;
        Ok(Self { network, tokenizer: checkpoint.tokenizer().clone(), config: config.clone() })
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Rc<Tokenizer> {
        &self.tokenizer
    }

    /// Dimensions of a vector.
    pub fn width(&self) -> usize {
        self.config.width
    }

    /// The most tokens in a text.
    pub fn context(&self) -> usize {
        self.config.context
    }

    /// A unit vector for each text, given as token ids.
    pub async fn embed(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        self.run(texts, false).await
    }

    /// Like [`embed`](Self::embed), for bulk: the CPU meets 8-bit weights with activations of
    /// 7 bits, which is faster with AVX2 and a little less exact.
    pub async fn embed_coarsely(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        self.run(texts, true).await
    }

    async fn run(&mut self, texts: &[Vec<u32>], coarse: bool) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<_> = texts.iter().map(|ids| Text { ids, second: ids.len() }).collect();
        check(&texts, &self.config)?;
        let (width, mut vectors) = (self.config.width, Vec::with_capacity(texts.len()));
        for pass in passes(&texts, self.network.capacity()) {
            let states = self.network.states(pass, coarse).await?;
            let mut rows = states.chunks_exact(width);
            for text in pass {
                vectors.push(unit_mean(rows.by_ref().take(text.ids.len()), width)?);
            }
        }
        Ok(vectors)
    }
}

fn unit_mean<'a>(rows: impl Iterator<Item = &'a [f32]>, width: usize) -> Result<Vec<f32>> {
    let mut sum = vec![0.0f32; width];
    for row in rows {
        sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(Error::NotFinite);
    }
    Ok(sum.iter().map(|x| x / length).collect())
}
