//! AdamW, Adafactor, and the learning rate's schedule.

use std::sync::Arc;

use burn_tensor::Tensor;
use serde::{Deserialize, Serialize};

use crate::network::Parameter;
use crate::tasks::each;

const MEAN_DECAY: f32 = 0.9;
const SQUARE_DECAY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// How gradients become steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// Two further numbers a weight.
    AdamW,
    /// A number for each row and each column of a matrix, and no momentum (Shazeer and Stern 2018).
    /// The learning rate is absolute, as AdamW's is.
    Adafactor,
}

/// One step's settings.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The size of a step.
    pub learning_rate: f32,
    /// Decoupled, and on matrices only.
    pub weight_decay: f32,
    /// A gradient longer than this is scaled down to it.
    pub clip: f32,
}

impl Rates {
    /// With no weight decay, and clipping at 1.
    pub fn new(learning_rate: f32) -> Self {
        Self { learning_rate, weight_decay: 0.0, clip: 1.0 }
    }
}

/// The share of the peak learning rate at `step` (from 0) of `steps`: a straight rise over the
/// share `warmup` of them, then half a cosine. No step is wasted at zero.
pub fn cosine_schedule(step: usize, steps: usize, warmup: f64) -> f64 {
    let rising = (warmup * steps as f64).ceil();
    if (step as f64) < rising {
        return constant_schedule(step, steps, warmup);
    }
    let progress = (step as f64 - rising) / (steps as f64 - rising);
    0.5 * (1.0 + (std::f64::consts::PI * progress).cos())
}

/// As [`cosine_schedule`], but level after the rise.
pub fn constant_schedule(step: usize, steps: usize, warmup: f64) -> f64 {
    ((step + 1) as f64 / (warmup * steps as f64).ceil()).min(1.0)
}

/// What an optimiser remembers.
pub(crate) struct Moments {
    kind: Optimiser,
    pub steps: u32,
    /// Two for each trained parameter: AdamW's mean and mean square, or Adafactor's rows and columns.
    pub tensors: Vec<[Tensor<2>; 2]>,
}

impl Moments {
    pub fn new(kind: Optimiser, trained: &[Arc<Parameter>]) -> Self {
        let zeros = |value: Tensor<2>| {
            let [rows, cols] = value.dims();
            let shapes = match kind {
                Optimiser::AdamW => [[rows, cols]; 2],
                Optimiser::Adafactor => [[rows, 1], [1, cols]],
            };
            shapes.map(|shape| Tensor::zeros(shape, &value.device()))
        };
        Self { kind, steps: 0, tensors: trained.iter().map(|one| zeros(one.value())).collect() }
    }

    /// Steps against `gradients` times `scale`.
    pub fn step(
        &mut self,
        trained: &[Arc<Parameter>],
        gradients: Vec<Tensor<2>>,
        scale: f32,
        rates: Rates,
    ) {
        self.steps += 1;
        let before = std::mem::take(&mut self.tensors);
        let all = trained.iter().zip(gradients).zip(before);
        self.tensors = each(all, |((parameter, gradient), moments)| {
            let (direction, moments) = match self.kind {
                Optimiser::AdamW => self.adam(gradient * scale, moments),
                Optimiser::Adafactor => self.adafactor(gradient * scale, moments),
            };
            let decay = if direction.dims()[0] > 1 { rates.weight_decay } else { 0.0 };
            let kept = 1.0 - rates.learning_rate * decay;
            parameter.update(|value| value * kept - direction * rates.learning_rate);
            moments
        });
    }

    fn adam(&self, gradient: Tensor<2>, [mean, square]: [Tensor<2>; 2]) -> Stepped {
        let square = blend(square, gradient.clone() * gradient.clone(), SQUARE_DECAY);
        let mean = blend(mean, gradient, MEAN_DECAY);
        let spread = (square.clone() / self.filled(SQUARE_DECAY)).sqrt() + EPSILON;
        (mean.clone() / (spread * self.filled(MEAN_DECAY)), [mean, square])
    }

    fn adafactor(&self, gradient: Tensor<2>, [rows, cols]: [Tensor<2>; 2]) -> Stepped {
        let decay = 1.0 - (self.steps as f32).powf(-0.8);
        let square = gradient.clone() * gradient.clone() + 1e-30;
        let rows = blend(rows, square.clone().mean_dim(1), decay);
        let cols = blend(cols, square.mean_dim(0), decay);
        let by_row = (rows.clone() / rows.clone().mean_dim(0)).sqrt().recip();
        let direction = gradient * by_row * cols.clone().sqrt().recip();
        let size = (direction.clone() * direction.clone()).mean_dim(1).mean_dim(0).sqrt();
        (direction / size.clamp_min(1.0), [rows, cols])
    }

    /// How much of a running mean is no longer its starting zero.
    fn filled(&self, decay: f32) -> f32 {
        (1.0 - f64::from(decay).powf(self.steps.into())) as f32
    }
}

/// A direction, and the moments after it.
type Stepped = (Tensor<2>, [Tensor<2>; 2]);

fn blend(old: Tensor<2>, new: Tensor<2>, decay: f32) -> Tensor<2> {
    old * decay + new * (1.0 - decay)
}

#[cfg(test)]
mod tests {
    use super::cosine_schedule;

    #[test]
    fn the_rate_rises_then_falls_along_a_cosine_and_is_never_zero() {
        let rates: Vec<f64> = (0..10).map(|step| cosine_schedule(step, 10, 0.2)).collect();
        assert_eq!(rates[..3], [0.5, 1.0, 1.0]);
        assert!((rates[6] - 0.5).abs() < 1e-12);
        assert!(rates[2..].is_sorted_by(|a, b| a > b) && rates[9] > 0.0);
        assert_eq!([0.0, 0.1, 1.0].map(|warmup| cosine_schedule(0, 1, warmup)), [1.0; 3]);
    }
}
