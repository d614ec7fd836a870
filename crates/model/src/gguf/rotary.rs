//! The two orders of Q and K rows.
//!
//! On the hub, RoPE pairs row `i` of a head with row `i + head_dim / 2`. A Llama or SmolLM3 GGUF
//! puts each pair side by side; a Qwen GGUF keeps the hub's order.

use crate::layout::TensorSpec;

/// Rearranges a tensor's bytes from a GGUF's order into the hub's.
pub fn to_hub(spec: &TensorSpec, data: &mut [u8]) {
    transpose_heads(spec, data, |head_dim| head_dim / 2);
}

/// Rearranges a tensor's bytes from the hub's order into a GGUF's.
pub fn to_gguf(spec: &TensorSpec, data: &mut [u8]) {
    transpose_heads(spec, data, |_| 2);
}

/// Sees each head's outputs as a grid of `height(head_dim)` lines, and transposes it.
fn transpose_heads(spec: &TensorSpec, data: &mut [u8], height: fn(usize) -> usize) {
    let Some(head_dim) = spec.paired_head_dim else { return };
    let output_bytes = data.len() / if spec.is_vector() { spec.cols } else { spec.rows };
    let height = height(head_dim);
    let length = head_dim / height;
    for head in data.chunks_exact_mut(head_dim * output_bytes) {
        let before = head.to_vec();
        for (index, output) in before.chunks_exact(output_bytes).enumerate() {
            let place = index % length * height + index / length;
            head[place * output_bytes..][..output_bytes].copy_from_slice(output);
        }
    }
}
