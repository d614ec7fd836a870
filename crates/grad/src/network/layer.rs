//! One transformer block, forward and back.

use burn_tensor::{IndexingUpdateOp, Tensor};

use super::attention::{Attention, AttentionKept};
use super::ops::{HeadNorm, Linear, LinearKept, RmsNorm, swiglu, swiglu_backward};
use super::parameters::{Gradients, Parameters};

pub(super) struct Layer {
    pub attention_norm: RmsNorm,
    pub mlp_norm: RmsNorm,
    pub qk_norms: Option<[HeadNorm; 2]>,
    pub has_rope: bool,
    /// In the order of `Projection::ALL`.
    pub linears: [Linear; 7],
}

pub(super) struct LayerKept {
    rows: usize,
    /// Their inputs.
    norms: [Tensor<2>; 2],
    qk_norms: Option<[Tensor<2>; 2]>,
    linears: [LinearKept; 7],
    attention: AttentionKept,
    gate: Tensor<2>,
    up: Tensor<2>,
}

impl Layer {
    /// The output has a row for each of `attention`'s queries.
    pub fn forward(
        &self,
        weights: &Parameters,
        attention: &Attention,
        x: Tensor<2>,
    ) -> (Tensor<2>, LayerKept) {
        let [to_q, to_k, to_v, to_output, to_gate, to_up, to_down] = &self.linears;
        let rows = x.dims()[0];
        let asking = |x: Tensor<2>| match &attention.queries {
            Some(queries) => x.select(0, queries.clone()),
            None => x,
        };

        let (normed, attention_norm) = (self.attention_norm.forward(weights, x.clone()), x.clone());
        let (mut q, kept_q) = to_q.forward(weights, asking(normed.clone()), None);
        let (mut k, kept_k) = to_k.forward(weights, normed.clone(), None);
        let (v, kept_v) = to_v.forward(weights, normed, None);
        let mut qk_norms = None;
        if let Some([q_norm, k_norm]) = &self.qk_norms {
            qk_norms = Some([q.clone(), k.clone()]);
            (q, k) = (q_norm.forward(weights, q), k_norm.forward(weights, k));
        }
        let (mixed, kept_attention) = attention.forward([q, k, v], self.has_rope);
        let (x, kept_output) = to_output.forward(weights, mixed, Some(asking(x)));

        let normed = self.mlp_norm.forward(weights, x.clone());
        let (gate, kept_gate) = to_gate.forward(weights, normed.clone(), None);
        let (up, kept_up) = to_up.forward(weights, normed, None);
        let hidden = swiglu(gate.clone(), up.clone());
        let (y, kept_down) = to_down.forward(weights, hidden, Some(x.clone()));

        let linears = [kept_q, kept_k, kept_v, kept_output, kept_gate, kept_up, kept_down];
        let norms = [attention_norm, x];
        (y, LayerKept { rows, norms, qk_norms, linears, attention: kept_attention, gate, up })
    }

    pub fn backward(
        &self,
        weights: &Parameters,
        attention: &Attention,
        kept: LayerKept,
        dy: Tensor<2>,
        gradients: &Gradients,
    ) -> Tensor<2> {
        let [to_q, to_k, to_v, to_output, to_gate, to_up, to_down] = &self.linears;
        let [kept_q, kept_k, kept_v, kept_output, kept_gate, kept_up, kept_down] = kept.linears;
        let [attention_norm, mlp_norm] = kept.norms;
        let to_all_rows =
            |dx: Tensor<2>| match &attention.queries {
                Some(queries) => Tensor::zeros([kept.rows, dx.dims()[1]], &dx.device())
                    .select_assign(0, queries.clone(), dx, IndexingUpdateOp::Add),
                None => dx,
            };

        let d_hidden = to_down.backward(weights, kept_down, dy.clone(), None, gradients);
        let [d_gate, d_up] = swiglu_backward(kept.gate, kept.up, d_hidden);
        let d_normed = to_gate.backward(weights, kept_gate, d_gate, None, gradients);
        let d_normed = to_up.backward(weights, kept_up, d_up, Some(d_normed), gradients);
        let dx = self.mlp_norm.backward(weights, mlp_norm, d_normed, gradients) + dy;

        let d_mixed = to_output.backward(weights, kept_output, dx.clone(), None, gradients);
        let [mut dq, mut dk, dv] = attention.backward(kept.attention, d_mixed, self.has_rope);
        if let Some(([q_norm, k_norm], [q, k])) = self.qk_norms.as_ref().zip(kept.qk_norms) {
            dq = q_norm.backward(weights, q, dq, gradients);
            dk = k_norm.backward(weights, k, dk, gradients);
        }
        let d_normed = to_all_rows(to_q.backward(weights, kept_q, dq, None, gradients));
        let d_normed = to_k.backward(weights, kept_k, dk, Some(d_normed), gradients);
        let d_normed = to_v.backward(weights, kept_v, dv, Some(d_normed), gradients);
        self.attention_norm.backward(weights, attention_norm, d_normed, gradients) + to_all_rows(dx)
    }
}
