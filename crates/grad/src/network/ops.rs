//! A layer's small operations and their derivatives, in burn or by the CPU's fused kernels.

use burn_tensor::Tensor;
use burn_tensor::activation::sigmoid;

use super::cpu;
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

/// Each adds its result to `onto`, which spares a pass over memory.
impl Linear {
    pub fn forward(
        &self,
        weights: &Parameters,
        x: Tensor<2>,
        mut onto: Option<Tensor<2>>,
    ) -> (Tensor<2>, LinearKept) {
        let reduced = self.update.map(|Update { a, b, scale }| {
            let reduced = add_thin(x.clone(), weights.get(a).t(), scale, None);
            onto = Some(add_thin(reduced.clone(), weights.get(b).t(), 1.0, onto.take()));
            reduced
        });
        let y = weights.forward(self.weight, x.clone(), onto);
        let bias = self.bias.map(|bias| weights.get(bias));
        (bias.into_iter().fold(y, Tensor::add), LinearKept { x, reduced })
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        LinearKept { x, reduced }: LinearKept,
        dy: Tensor<2>,
        mut onto: Option<Tensor<2>>,
        gradients: &Gradients,
    ) -> Tensor<2> {
        gradients.add(self.weight, || dy.clone().t().matmul(x.clone()));
        if let Some(bias) = self.bias {
            gradients.add(bias, || dy.clone().sum_dim(0));
        }
        if let Some((Update { a, b, scale }, reduced)) = self.update.zip(reduced) {
            let d_reduced = add_thin(dy.clone(), weights.get(b), scale, None);
            both(
                || gradients.add(b, || reduced.t().matmul(dy.clone()).t()),
                || gradients.add(a, || d_reduced.clone().t().matmul(x)),
            );
            onto = Some(add_thin(d_reduced, weights.get(a), 1.0, onto));
        }
        weights.backward(self.weight, dy, onto)
    }
}

/// `onto + scale x W`, for a half of an update.
fn add_thin(x: Tensor<2>, w: Tensor<2>, scale: f32, onto: Option<Tensor<2>>) -> Tensor<2> {
    if cpu::holds(&x) {
        return cpu::add_thin(x, w, scale, onto);
    }
    onto.into_iter().fold(x.matmul(w * scale), Tensor::add)
}

pub(super) struct RmsNorm {
    pub gain: Slot,
    pub epsilon: f32,
}

impl RmsNorm {
    pub fn forward(&self, weights: &Parameters, x: Tensor<2>) -> Tensor<2> {
        let gain = weights.get(self.gain);
        if cpu::holds(&x) {
            return cpu::rms_norm(x, gain, self.epsilon);
        }
        self.inverse_rms(&x) * x * gain
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        x: Tensor<2>,
        dy: Tensor<2>,
        gradients: &Gradients,
    ) -> Tensor<2> {
        let gain = weights.get(self.gain);
        gradients.add(self.gain, || (dy.clone() * x.clone() * self.inverse_rms(&x)).sum_dim(0));
        if cpu::holds(&x) {
            return cpu::rms_norm_backward(x, gain, self.epsilon, dy);
        }
        let inverse_rms = self.inverse_rms(&x);
        let (unit, d_unit) = (x * inverse_rms.clone(), dy * gain);
        let along = (d_unit.clone() * unit.clone()).mean_dim(1);
        (d_unit - unit * along) * inverse_rms
    }

    fn inverse_rms(&self, x: &Tensor<2>) -> Tensor<2> {
        ((x.clone() * x.clone()).mean_dim(1) + self.epsilon).sqrt().recip()
    }
}

/// An RMS norm on each head of a row.
pub(super) struct HeadNorm {
    pub norm: RmsNorm,
    pub head_dim: usize,
}

impl HeadNorm {
    pub fn forward(&self, weights: &Parameters, x: Tensor<2>) -> Tensor<2> {
        let shape = x.dims();
        self.norm.forward(weights, self.by_head(x)).reshape(shape)
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        x: Tensor<2>,
        dy: Tensor<2>,
        gradients: &Gradients,
    ) -> Tensor<2> {
        let shape = x.dims();
        self.norm.backward(weights, self.by_head(x), self.by_head(dy), gradients).reshape(shape)
    }

    fn by_head(&self, x: Tensor<2>) -> Tensor<2> {
        let [rows, width] = x.dims();
        x.reshape([rows * width / self.head_dim, self.head_dim])
    }
}

/// `silu(gate) up`.
pub(super) fn swiglu(gate: Tensor<2>, up: Tensor<2>) -> Tensor<2> {
    if cpu::holds(&gate) { cpu::swiglu(gate, up) } else { sigmoid(gate.clone()) * gate * up }
}

/// The gradients of `gate` and `up`.
pub(super) fn swiglu_backward(gate: Tensor<2>, up: Tensor<2>, dy: Tensor<2>) -> [Tensor<2>; 2] {
    if cpu::holds(&gate) {
        return cpu::swiglu_backward(gate, up, dy);
    }
    let open = sigmoid(gate.clone());
    let silu = gate * open.clone();
    let slope = (open.clone() + silu.clone()) - open * silu.clone();
    [slope * up * dy.clone(), silu * dy]
}

pub(super) fn exp(x: Tensor<2>) -> Tensor<2> {
    if cpu::holds(&x) { cpu::exp(x) } else { x.exp() }
}
