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
mod parameters;
mod table;

use burn_tensor::Tensor;
use hopscotch_model::DecoderConfig;

use attention::Attention;
pub(crate) use attention::block_rows;
use layer::{Layer, LayerKept};
pub(crate) use load::shard_rows;
use ops::RmsNorm;
pub(crate) use parameters::{Gradients, Parameters};
pub(crate) use table::HEAD_CHUNK;
use table::{Entropy, Table};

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

/// What is asked of the head, beyond plain log-probabilities.
pub(crate) struct Scoring {
    /// For each of the pack's targets, what its logits are divided by.
    pub temperatures: Vec<f32>,
    pub entropy: bool,
}

/// The loss's derivatives by a pass's log-probabilities, and by its entropies if it has them.
pub(crate) struct Slopes {
    pub logprobs: Vec<f32>,
    pub entropies: Option<Vec<f32>>,
}

/// A finished forward pass.
pub(crate) struct Pass<'a> {
    /// One for each of the pack's targets.
    pub logprobs: Vec<f32>,
    /// Likewise, if they were asked for.
    pub entropies: Option<Vec<f32>>,
    packed: &'a Packed,
    attention: Attentions,
    layers: Vec<Kept>,
    /// The last norm's input.
    norm: Tensor<2>,
    /// `None` if all are 1.
    temperatures: Option<Tensor<2>>,
    /// Divided by them.
    output: Tensor<2>,
    log_total: Tensor<2>,
    entropy: Option<Tensor<2>>,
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
    pub fn forward<'a>(
        &self,
        packed: &'a Packed,
        scoring: Scoring,
        keep: Keep,
    ) -> Result<Pass<'a>> {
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
        let (output, norm) = (self.norm.forward(weights, x.clone()), x);
        let column = |values| hardware.upload(values, [packed.targets.len(), 1]);
        let tempered = scoring.temperatures.iter().any(|&temperature| temperature != 1.0);
        let temperatures = tempered.then(|| column(scoring.temperatures));
        // The head is linear, so dividing its input divides the logits.
        let output = divide(output, temperatures.clone());
        let wanted = self.head.look_up(hardware, weights, &packed.targets);
        let (log_total, entropy) = if scoring.entropy {
            let [log_total, entropy] = self.head.log_total_and_entropy(weights, &output);
            (log_total, Some(entropy))
        } else {
            (self.head.log_total(weights, &output), None)
        };
        let logprobs = download((wanted * output.clone()).sum_dim(1) - log_total.clone())?;
        let entropies = entropy.clone().map(download).transpose()?;
        Ok(Pass {
            logprobs,
            entropies,
            packed,
            attention,
            layers,
            norm,
            temperatures,
            output,
            log_total,
            entropy,
        })
    }

    pub fn backward(&self, pass: Pass, slopes: Slopes, gradients: &Gradients) {
        let Self { hardware, weights, head, .. } = self;
        let Pass {
            packed, attention, layers, norm, temperatures, output, log_total, entropy, ..
        } = pass;
        let column = |values| hardware.upload(values, [packed.targets.len(), 1]);
        let entropy = entropy.zip(slopes.entropies.map(column));
        let entropy = entropy.map(|(value, slope)| Entropy { value, slope });
        let slopes = column(slopes.logprobs);
        let d_output = head.log_total_backward(
            weights,
            &output,
            &log_total,
            &-slopes.clone(),
            entropy.as_ref(),
            gradients,
        ) + head.look_up(hardware, weights, &packed.targets) * slopes.clone();
        head.look_up_backward(hardware, weights, &packed.targets, output * slopes, gradients);

        let mut dx = self.norm.backward(weights, norm, divide(d_output, temperatures), gradients);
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

fn divide(x: Tensor<2>, temperatures: Option<Tensor<2>>) -> Tensor<2> {
    match temperatures {
        Some(temperatures) => x / temperatures,
        None => x,
    }
}
