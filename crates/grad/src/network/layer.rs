//! One transformer block, forward and back.

use burn_tensor::Tensor;

use super::Backward;
use super::attention::Attention;
use super::ops::{Linear, RmsNorm, swiglu, swiglu_backward};

pub(super) struct Layer {
    pub attention_norm: RmsNorm,
    pub mlp_norm: RmsNorm,
    pub q_norm: Option<RmsNorm>,
    pub k_norm: Option<RmsNorm>,
    pub has_rope: bool,
    /// In the order of `Projection::ALL`.
    pub linears: [Linear; 7],
}

impl Layer {
    /// The output has a row for each of `attention`'s queries.
    pub fn forward<'a>(
        &'a self,
        attention: &'a Attention,
        x: Tensor<2>,
    ) -> (Tensor<2>, Backward<'a>) {
        let [to_q, to_k, to_v, to_output, to_gate, to_up, to_down] = &self.linears;
        let (normed, back_attention_norm) = self.attention_norm.forward(x.clone());
        let (q, back_q) = to_q.forward(attention.asking(normed.clone()), None);
        let (k, back_k) = to_k.forward(normed.clone(), None);
        let (v, back_v) = to_v.forward(normed, None);
        let (q, back_q_norm) = through(self.q_norm.as_ref(), q);
        let (k, back_k_norm) = through(self.k_norm.as_ref(), k);
        let (mixed, back_attention) = attention.forward([q, k, v], self.has_rope);
        let (x, back_output) = to_output.forward(mixed, Some(attention.asking(x)));

        let (normed, back_mlp_norm) = self.mlp_norm.forward(x.clone());
        let (gate, back_gate) = to_gate.forward(normed.clone(), None);
        let (up, back_up) = to_up.forward(normed, None);
        let (y, back_down) = to_down.forward(swiglu(gate.clone(), up.clone()), Some(x));

        let backward = move |dy: Tensor<2>| {
            let [d_gate, d_up] = swiglu_backward(gate, up, back_down(dy.clone(), None));
            let d_normed = back_gate(d_gate, None);
            let dx = back_mlp_norm(back_up(d_up, Some(d_normed))) + dy;

            let [dq, dk, dv] = back_attention(back_output(dx.clone(), None));
            let d_normed = attention.to_all_rows(back_q(back_q_norm(dq), None));
            let d_normed = back_k(back_k_norm(dk), Some(d_normed));
            back_attention_norm(back_v(dv, Some(d_normed))) + attention.to_all_rows(dx)
        };
        (y, Box::new(backward))
    }
}

fn through(norm: Option<&RmsNorm>, x: Tensor<2>) -> (Tensor<2>, Backward<'_>) {
    match norm {
        Some(norm) => norm.forward(x),
        None => (x, Box::new(|dy| dy)),
    }
}
