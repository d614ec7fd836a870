//! A layer's small operations. Each `forward` returns what its `backward` needs.

use burn_tensor::Tensor;
use burn_tensor::activation::sigmoid;

use super::parameters::{Gradients, Parameters, Slot};

/// `x Wᵀ + bias + scale (x Aᵀ) Bᵀ`. The update is never formed as a dense matrix.
pub(super) struct Linear {
    pub weight: Slot,
    pub bias: Option<Slot>,
    pub update: Option<Update>,
}

#[derive(Clone, Copy)]
pub(super) struct Update {
    pub a: Slot,
    pub b: Slot,
    pub scale: f32,
}

pub(super) struct LinearKept {
    x: Tensor<2>,
    reduced: Option<Tensor<2>>,
}

impl Linear {
    pub fn forward(&self, weights: &Parameters, x: Tensor<2>) -> (Tensor<2>, LinearKept) {
        let mut y = x.clone().matmul(weights.get(self.weight).t());
        if let Some(bias) = self.bias {
            y = y + weights.get(bias);
        }
        let Some(Update { a, b, scale }) = self.update else {
            return (y, LinearKept { x, reduced: None });
        };
        let reduced = x.clone().matmul(weights.get(a).t()) * scale;
        (y + reduced.clone().matmul(weights.get(b).t()), LinearKept { x, reduced: Some(reduced) })
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        LinearKept { x, reduced }: LinearKept,
        dy: Tensor<2>,
        gradients: &mut Gradients,
    ) -> Tensor<2> {
        gradients.add(self.weight, || dy.clone().t().matmul(x.clone()));
        if let Some(bias) = self.bias {
            gradients.add(bias, || dy.clone().sum_dim(0));
        }
        let dx = dy.clone().matmul(weights.get(self.weight));
        let Some((Update { a, b, scale }, reduced)) = self.update.zip(reduced) else { return dx };
        gradients.add(b, || dy.clone().t().matmul(reduced));
        let d_reduced = dy.matmul(weights.get(b)) * scale;
        gradients.add(a, || d_reduced.clone().t().matmul(x));
        dx + d_reduced.matmul(weights.get(a))
    }
}

pub(super) struct RmsNorm {
    pub gain: Slot,
    pub epsilon: f32,
}

pub(super) struct NormKept {
    unit: Tensor<2>,
    inverse_rms: Tensor<2>,
}

impl RmsNorm {
    pub fn forward(&self, weights: &Parameters, x: Tensor<2>) -> (Tensor<2>, NormKept) {
        let inverse_rms = ((x.clone() * x.clone()).mean_dim(1) + self.epsilon).sqrt().recip();
        let unit = x * inverse_rms.clone();
        (unit.clone() * weights.get(self.gain), NormKept { unit, inverse_rms })
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        NormKept { unit, inverse_rms }: NormKept,
        dy: Tensor<2>,
        gradients: &mut Gradients,
    ) -> Tensor<2> {
        gradients.add(self.gain, || (dy.clone() * unit.clone()).sum_dim(0));
        let d_unit = dy * weights.get(self.gain);
        let along = (d_unit.clone() * unit.clone()).mean_dim(1);
        (d_unit - unit * along) * inverse_rms
    }
}

/// The slopes of `silu(gate) * up`.
pub(super) struct SwiGlu {
    by_gate: Tensor<2>,
    by_up: Tensor<2>,
}

impl SwiGlu {
    pub fn forward(gate: Tensor<2>, up: Tensor<2>) -> (Tensor<2>, Self) {
        let open = sigmoid(gate.clone());
        let silu = gate * open.clone();
        let y = silu.clone() * up.clone();
        let by_gate = (up - y.clone()) * open + y.clone();
        (y, Self { by_gate, by_up: silu })
    }

    /// For the gate, and for up.
    pub fn backward(self, dy: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
        (self.by_gate * dy.clone(), self.by_up * dy)
    }
}
