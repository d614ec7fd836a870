//! A layer's small operations. Each `forward` returns what its `backward` needs.

use burn_tensor::Tensor;
use burn_tensor::activation::sigmoid;

use super::parameters::{Gradients, Parameters, Slot};
use crate::tasks::both;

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
        let update = |Update { a, b, scale }| {
            let reduced = x.clone().matmul(weights.get(a).t()) * scale;
            (reduced.clone().matmul(weights.get(b).t()), reduced)
        };
        let (y, (change, reduced)) = both(
            || x.clone().matmul(weights.get(self.weight).t()),
            || self.update.map(update).unzip(),
        );
        let more = change.into_iter().chain(self.bias.map(|bias| weights.get(bias)));
        (more.fold(y, |y, more| y + more), LinearKept { x, reduced })
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        LinearKept { x, reduced }: LinearKept,
        dy: Tensor<2>,
        gradients: &Gradients,
    ) -> Tensor<2> {
        let own_gradients = || {
            gradients.add(self.weight, || dy.clone().t().matmul(x.clone()));
            if let Some(bias) = self.bias {
                gradients.add(bias, || dy.clone().sum_dim(0));
            }
            let (Update { a, b, scale }, reduced) = self.update.zip(reduced)?;
            gradients.add(b, || dy.clone().t().matmul(reduced));
            let d_reduced = dy.clone().matmul(weights.get(b)) * scale;
            gradients.add(a, || d_reduced.clone().t().matmul(x));
            Some(d_reduced.matmul(weights.get(a)))
        };
        let (through_update, dx) =
            both(own_gradients, || dy.clone().matmul(weights.get(self.weight)));
        through_update.into_iter().fold(dx, |dx, more| dx + more)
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
        gradients: &Gradients,
    ) -> Tensor<2> {
        gradients.add(self.gain, || (dy.clone() * unit.clone()).sum_dim(0));
        let d_unit = dy * weights.get(self.gain);
        let along = (d_unit.clone() * unit.clone()).mean_dim(1);
        (d_unit - unit * along) * inverse_rms
    }
}

/// `silu(gate)`, and its slope.
pub(super) fn silu(gate: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
    let open = sigmoid(gate.clone());
    let y = gate * open.clone();
    (y.clone(), (open.clone() + y.clone()) - open * y)
}
