//! The decoder in burn: from packed tokens to the log-probabilities of their targets, and back.
//!
//! Each operation has its derivative written beside it, in burn's tensor operations. So a layer
//! keeps a few known tensors rather than every intermediate, and memory can be told beforehand.

mod attention;
mod layer;
mod load;
mod ops;
mod parameters;
mod table;

use burn_tensor::Tensor;
use hopscotch_model::DecoderConfig;

use attention::Attention;
pub(crate) use attention::block_rows;
use layer::{Layer, LayerKept};
pub(crate) use load::shard_rows;
use ops::{NormKept, RmsNorm};
pub(crate) use parameters::{Gradients, Parameters};
pub(crate) use table::HEAD_CHUNK;
use table::Table;

use crate::hardware::download;
use crate::packing::Packed;
use crate::{Hardware, Result};

pub(crate) struct Network {
    pub hardware: Hardware,
    pub config: DecoderConfig,
    pub weights: Parameters,
    embedding: Table,
    layers: Vec<Layer>,
    norm: RmsNorm,
    head: Table,
}

/// What a forward pass keeps of each layer.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// There will be no backward pass.
    Nothing,
    /// Its input, from which the backward pass computes the rest again.
    Inputs,
    Everything,
}

enum Kept {
    Input(Box<Tensor<2>>),
    Everything(Box<LayerKept>),
}

/// A finished forward pass.
pub(crate) struct Pass<'a> {
    /// One for each of the pack's targets.
    pub logprobs: Vec<f32>,
    packed: &'a Packed,
    attention: Attentions,
    layers: Vec<Kept>,
    norm: NormKept,
    output: Tensor<2>,
    log_total: Tensor<2>,
}

/// In the last layer only the scored rows ask, since nothing reads the others' outputs.
struct Attentions {
    all: Attention,
    scored: Attention,
    last: usize,
}

impl Attentions {
    fn of(&self, layer: usize) -> &Attention {
        if layer == self.last { &self.scored } else { &self.all }
    }
}

impl Network {
    pub fn forward<'a>(&self, packed: &'a Packed, keep: Keep) -> Result<Pass<'a>> {
        let Self { hardware, config, weights, .. } = self;
        let attention = Attentions {
            all: Attention::new(hardware, config, packed, None),
            scored: Attention::new(hardware, config, packed, Some(&packed.scored_rows)),
            last: self.layers.len() - 1,
        };
        let mut x = self.embedding.look_up(hardware, weights, &packed.tokens);
        let mut layers = Vec::new();
        for (number, layer) in self.layers.iter().enumerate() {
            let (y, kept) = layer.forward(weights, attention.of(number), x.clone());
            match keep {
                Keep::Nothing => {}
                Keep::Inputs => layers.push(Kept::Input(Box::new(x))),
                Keep::Everything => layers.push(Kept::Everything(Box::new(kept))),
            }
            x = y;
        }
        let (output, norm) = self.norm.forward(weights, x);
        let wanted = self.head.look_up(hardware, weights, &packed.targets);
        let log_total = self.head.log_total(weights, &output);
        let logprobs = download((wanted * output.clone()).sum_dim(1) - log_total.clone())?;
        Ok(Pass { logprobs, packed, attention, layers, norm, output, log_total })
    }

    /// `slopes` are the loss's derivatives by the pass's log-probabilities.
    pub fn backward(&self, pass: Pass, slopes: Vec<f32>, gradients: &Gradients) {
        let Self { hardware, weights, head, .. } = self;
        let Pass { packed, attention, layers, norm, output, log_total, .. } = pass;
        let slopes = hardware.upload(slopes, [packed.targets.len(), 1]);
        let d_output =
            head.log_total_backward(weights, &output, &log_total, &-slopes.clone(), gradients)
                + head.look_up(hardware, weights, &packed.targets) * slopes.clone();
        head.look_up_backward(hardware, weights, &packed.targets, output * slopes, gradients);

        let mut dx = self.norm.backward(weights, norm, d_output, gradients);
        for (number, (layer, kept)) in self.layers.iter().zip(layers).enumerate().rev() {
            let attention = attention.of(number);
            let kept = match kept {
                Kept::Input(x) => layer.forward(weights, attention, *x).1,
                Kept::Everything(kept) => *kept,
            };
            dx = layer.backward(weights, attention, kept, dx, gradients);
        }
        self.embedding.look_up_backward(hardware, weights, &packed.tokens, dx, gradients);
    }
}
