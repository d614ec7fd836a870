//! One transformer block, forward and back.

use burn_tensor::{IndexingUpdateOp, Tensor};

use super::attention::{Attention, AttentionKept};
use super::ops::{Linear, LinearKept, NormKept, RmsNorm, silu};
use super::parameters::{Gradients, Parameters};
use crate::tasks::both;

pub(super) struct Layer {
    pub attention_norm: RmsNorm,
    pub mlp_norm: RmsNorm,
    /// In the order of `Projection::ALL`.
    pub linears: [Linear; 7],
}

pub(super) struct LayerKept {
    rows: usize,
    norms: [NormKept; 2],
    linears: [LinearKept; 7],
    attention: AttentionKept,
    /// `silu(gate)`, its slope, and `up`.
    gating: [Tensor<2>; 3],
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

        let (normed, attention_norm) = self.attention_norm.forward(weights, x.clone());
        let ((q, kept_q), ((k, kept_k), (v, kept_v))) = both(
            || to_q.forward(weights, asking(normed.clone())),
            || (to_k.forward(weights, normed.clone()), to_v.forward(weights, normed.clone())),
        );
        let (mixed, kept_attention) = attention.forward([q, k, v]);
        let (output, kept_output) = to_output.forward(weights, mixed);
        let x = output + asking(x);

        let (normed, mlp_norm) = self.mlp_norm.forward(weights, x.clone());
        let (gate, kept_gate) = to_gate.forward(weights, normed.clone());
        let ((gate, slope), (up, kept_up)) = both(|| silu(gate), || to_up.forward(weights, normed));
        let (down, kept_down) = to_down.forward(weights, gate.clone() * up.clone());

        let linears = [kept_q, kept_k, kept_v, kept_output, kept_gate, kept_up, kept_down];
        let norms = [attention_norm, mlp_norm];
        let gating = [gate, slope, up];
        (down + x, LayerKept { rows, norms, linears, attention: kept_attention, gating })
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

        let d_hidden = to_down.backward(weights, kept_down, dy.clone(), gradients);
        let [gate, slope, up] = kept.gating;
        let (by_gate, by_up) = both(
            || to_gate.backward(weights, kept_gate, slope * up * d_hidden.clone(), gradients),
            || to_up.backward(weights, kept_up, gate * d_hidden.clone(), gradients),
        );
        let dx = self.mlp_norm.backward(weights, mlp_norm, by_gate + by_up, gradients) + dy;

        let d_mixed = to_output.backward(weights, kept_output, dx.clone(), gradients);
        let [dq, dk, dv] = attention.backward(kept.attention, d_mixed);
        let (by_q, by_kv) = both(
            || to_all_rows(to_q.backward(weights, kept_q, dq, gradients)),
            || {
                to_k.backward(weights, kept_k, dk, gradients)
                    + to_v.backward(weights, kept_v, dv, gradients)
            },
        );
        let d_normed = by_q + by_kv;
        self.attention_norm.backward(weights, attention_norm, d_normed, gradients) + to_all_rows(dx)
    }
}
