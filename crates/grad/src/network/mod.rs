//! The decoder in burn: from packed tokens to the log-probabilities of their targets, and back.
//!
//! Each operation has its derivative written beside it, in burn's tensor operations. So a layer
//! keeps a few known tensors rather than every intermediate, and memory can be told beforehand.

mod attention;
mod blocks;
mod cpu;
mod frozen;
mod layer;
mod load;
mod ops;
mod parameter;
mod table;

use std::iter::repeat_n;
use std::sync::Arc;

use burn_tensor::Tensor;
use hopscotch_model::DecoderConfig;

use attention::Attention;
pub(crate) use attention::block_rows;
use layer::Layer;
pub(crate) use load::shard_rows;
use ops::RmsNorm;
pub(crate) use parameter::Parameter;
pub(crate) use table::HEAD_CHUNK;
use table::Table;

use crate::hardware::download;
use crate::packing::Packed;
use crate::{Hardware, Result};

pub(crate) struct Network {
    pub hardware: Hardware,
    pub config: DecoderConfig,
    /// In the order in which they are saved.
    pub trained: Vec<Arc<Parameter>>,
    embedding: Table,
    layers: Vec<Layer>,
    norm: RmsNorm,
    head: Table,
}

/// Takes the gradient of an operation's output to that of its input, and adds to its parameters'.
/// It owns what the forward pass kept.
type Backward<'a, T = Tensor<2>> = Box<dyn FnOnce(Tensor<2>) -> T + 'a>;

/// What is asked of the head, beyond plain log-probabilities.
pub(crate) struct Scoring {
    /// For each of the pack's targets, what its logits are divided by.
    pub temperatures: Vec<f32>,
    pub entropy: bool,
}

/// A number for each of a pack's targets: the network's outputs, or the loss's slopes by them.
pub(crate) struct Outputs {
    pub logprobs: Vec<f32>,
    /// If they were asked for.
    pub entropies: Option<Vec<f32>>,
}

impl Network {
    pub fn forward(&self, packed: &Packed, scoring: Scoring) -> Result<Outputs> {
        let mut x = self.embedding.look_up(&packed.tokens);
        for (layer, attention) in self.layers_with(&self.attentions(packed)) {
            x = layer.forward(attention, x).0;
        }
        Ok(self.score(packed, x, scoring)?.0)
    }

    /// Adds to each trained parameter's gradient, for a loss with these `slopes`. To `recompute` is
    /// to keep only each layer's input, from which the backward pass computes the rest again.
    pub fn differentiate(
        &self,
        packed: &Packed,
        scoring: Scoring,
        recompute: bool,
        slopes: impl FnOnce(Outputs) -> Outputs,
    ) -> Result<()> {
        let attentions = self.attentions(packed);
        let (mut x, mut layers) = (self.embedding.look_up(&packed.tokens), Vec::new());
        for (layer, attention) in self.layers_with(&attentions) {
            let (y, mut backward) = layer.forward(attention, x.clone());
            if recompute {
                backward = Box::new(move |dy| {
                    let (_, backward) = layer.forward(attention, x);
                    backward(dy)
                });
            }
            layers.push(backward);
            x = y;
        }
        let (outputs, backward) = self.score(packed, x, scoring)?;
        let dx = layers.into_iter().rfold(backward(slopes(outputs)), |dy, backward| backward(dy));
        self.embedding.look_up_backward(&packed.tokens, dx);
        Ok(())
    }

    /// One in which every row asks, and one in which only the scored rows do.
    fn attentions(&self, packed: &Packed) -> [Attention; 2] {
        let queries = [None, Some(packed.scored_rows.as_slice())];
        queries.map(|queries| Attention::new(&self.hardware, &self.config, packed, queries))
    }

    /// In the last layer only the scored rows ask, since nothing reads the others' outputs.
    fn layers_with<'a>(
        &'a self,
        [all, scored]: &'a [Attention; 2],
    ) -> Vec<(&'a Layer, &'a Attention)> {
        self.layers.iter().zip(repeat_n(all, self.layers.len() - 1).chain([scored])).collect()
    }

    /// From the last layer's output to the pack's targets, and the way back.
    fn score(
        &self,
        packed: &Packed,
        x: Tensor<2>,
        scoring: Scoring,
    ) -> Result<(Outputs, impl FnOnce(Outputs) -> Tensor<2>)> {
        let (head, targets) = (&self.head, &packed.targets);
        let column = |values| self.hardware.upload(values, [targets.len(), 1]);
        let (x, back_norm) = self.norm.forward(x);
        let tempered = scoring.temperatures.iter().any(|&temperature| temperature != 1.0);
        let temperatures = tempered.then(|| column(scoring.temperatures));
        // The head is linear, so dividing its input divides the logits.
        let x = temperatures.iter().cloned().fold(x, Tensor::div);
        let (log_total, entropy) = if scoring.entropy {
            let [log_total, entropy] = head.log_total_and_entropy(&x);
            (log_total, Some(entropy))
        } else {
            (head.log_total(&x), None)
        };
        let logprobs =
            download((head.look_up(targets) * x.clone()).sum_dim(1) - log_total.clone())?;
        let entropies = entropy.clone().map(download).transpose()?;

        let backward = move |slopes: Outputs| {
            let entropy = entropy.zip(slopes.entropies.map(column)).map(Into::into);
            let slopes = column(slopes.logprobs);
            let dx = head.log_total_backward(&x, &log_total, &-slopes.clone(), entropy)
                + head.look_up(targets) * slopes.clone();
            head.look_up_backward(targets, x * slopes);
            back_norm(temperatures.into_iter().fold(dx, Tensor::div))
        };
        Ok((Outputs { logprobs, entropies }, backward))
    }
}
