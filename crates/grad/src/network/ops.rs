//! A layer's small operations and their derivatives, in burn or by the CPU's fused kernels.

use std::sync::Arc;

use burn_tensor::Tensor;
use burn_tensor::activation::sigmoid;

use super::{Backward, Parameter, cpu};
use crate::tasks::both;

/// `x Wᵀ + bias + scale (x Aᵀ) Bᵀ`. The update is never formed as a dense matrix.
pub(super) struct Linear {
    pub weight: Arc<Parameter>,
    pub bias: Option<Arc<Parameter>>,
    pub update: Option<Update>,
}

pub(super) struct Update {
    pub a: Arc<Parameter>,
    pub b: Arc<Parameter>,
    pub scale: f32,
}

impl Linear {
    /// It and its backward pass each add their result to `onto`, which spares a pass over memory.
    pub fn forward(
        &self,
        x: Tensor<2>,
        mut onto: Option<Tensor<2>>,
    ) -> (Tensor<2>, impl FnOnce(Tensor<2>, Option<Tensor<2>>) -> Tensor<2>) {
        let reduced = self.update.as_ref().map(|Update { a, b, scale }| {
            let reduced = add_thin(x.clone(), a.value().t(), *scale, None);
            onto = Some(add_thin(reduced.clone(), b.value().t(), 1.0, onto.take()));
            reduced
        });
        let y = self.weight.forward(x.clone(), onto);
        let backward = move |dy: Tensor<2>, mut onto: Option<Tensor<2>>| {
            self.weight.add_gradient(|| dy.clone().t().matmul(x.clone()));
            if let Some(bias) = &self.bias {
                bias.add_gradient(|| dy.clone().sum_dim(0));
            }
            if let Some((Update { a, b, scale }, reduced)) = self.update.as_ref().zip(reduced) {
                let d_reduced = add_thin(dy.clone(), b.value(), *scale, None);
                both(
                    || b.add_gradient(|| reduced.t().matmul(dy.clone()).t()),
                    || a.add_gradient(|| d_reduced.clone().t().matmul(x)),
                );
                onto = Some(add_thin(d_reduced, a.value(), 1.0, onto));
            }
            self.weight.backward(dy, onto)
        };
        (self.bias.iter().fold(y, |y, bias| y + bias.value()), backward)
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
    pub gain: Arc<Parameter>,
    pub epsilon: f32,
}

impl RmsNorm {
    /// A gain that is narrower than a row norms each of the row's heads.
    pub fn forward(&self, x: Tensor<2>) -> (Tensor<2>, Backward<'_>) {
        let (shape, gain) = (x.dims(), self.gain.value());
        let by_head = [shape[0] * shape[1] / gain.dims()[1], gain.dims()[1]];
        let x = x.reshape(by_head);
        let y = match cpu::holds(&x) {
            true => cpu::rms_norm(x.clone(), gain, self.epsilon),
            false => self.inverse_rms(&x) * x.clone() * gain,
        };
        (y.reshape(shape), Box::new(move |dy| self.backward(x, dy.reshape(by_head)).reshape(shape)))
    }

    fn backward(&self, x: Tensor<2>, dy: Tensor<2>) -> Tensor<2> {
        let gain = self.gain.value();
        self.gain.add_gradient(|| (dy.clone() * x.clone() * self.inverse_rms(&x)).sum_dim(0));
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
