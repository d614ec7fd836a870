//! The two orders of Q and K rows.
//!
//! On the hub, RoPE pairs row `i` of a head with row `i + head_dim / 2`. A Llama or SmolLM3 GGUF
//! puts each pair side by side; a Qwen GGUF keeps the hub's order.

use crate::config::{Architecture, Config};
use crate::layout::TensorSpec;

#[derive(Clone, Copy)]
pub(crate) enum RotaryOrder {
    Hub,
    Paired { head_dim: usize },
}

impl RotaryOrder {
    pub fn of_gguf(config: &Config) -> Self {
        let Config::Decoder(config) = config else { return Self::Hub };
        match config.architecture {
            Architecture::Llama | Architecture::SmolLm3 => {
                Self::Paired { head_dim: config.head_dim }
            }
            Architecture::Qwen2 | Architecture::Qwen3 => Self::Hub,
        }
    }

    /// Rearranges a tensor's bytes from this order into the hub's.
    pub fn to_hub(self, spec: &TensorSpec, data: &mut [u8]) {
        self.transpose_heads(spec, data, |head_dim| head_dim / 2);
    }

    /// Rearranges a tensor's bytes from the hub's order into this one.
    pub fn to_file(self, spec: &TensorSpec, data: &mut [u8]) {
        self.transpose_heads(spec, data, |_| 2);
    }

    /// Sees each head's outputs as a grid of `height(head_dim)` lines, and transposes it.
    fn transpose_heads(self, spec: &TensorSpec, data: &mut [u8], height: fn(usize) -> usize) {
        let (Self::Paired { head_dim }, true) = (self, spec.rotary) else { return };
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
}
