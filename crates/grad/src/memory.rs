//! Telling what training will need before anything is loaded.

use hopscotch_model::{DecoderConfig, Projection};
use serde::Serialize;

use crate::network::{HEAD_CHUNK, block_rows, shard_rows};
use crate::{Optimiser, Passes};

/// Allocators hold freed memory for reuse.
const SLACK: f64 = 1.5;
/// The program, its tokenizer and its data.
const OVERHEAD: u64 = 300_000_000;

/// What is trained, and how.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// LoRA's rank; `None` for full fine-tuning.
    pub rank: Option<usize>,
    /// Whether the base is known to be quantised. Under LoRA, the CPU then keeps it so.
    pub is_quantised: bool,
    /// The optimiser.
    pub optimiser: Optimiser,
    /// The split into passes.
    pub passes: Passes,
    /// The most tokens in one example.
    pub longest: usize,
    /// Further copies of the trained weights, such as a reference.
    pub copies: usize,
    /// What the engine holds beside the trainer.
    pub engine_bytes: u64,
}

/// Bytes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    /// The base and the adapter.
    pub weights: u64,
    /// The gradients, and the optimiser's state.
    pub optimiser: u64,
    /// The largest pass.
    pub activations: u64,
    /// The engine, and the program itself.
    pub other: u64,
}

impl Estimate {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.weights + self.optimiser + self.activations + self.other
    }
}

impl Workload {
    /// With default passes, and no engine.
    pub fn new(rank: Option<usize>, optimiser: Optimiser, longest: usize) -> Self {
        let passes = Passes::default();
        Self { rank, is_quantised: false, optimiser, passes, longest, copies: 0, engine_bytes: 0 }
    }

    /// The most that it takes, on a model of this shape.
    pub fn estimate(&self, config: &DecoderConfig, on_cpu: bool) -> Estimate {
        let DecoderConfig { layers, width, mlp_width, heads, kv_heads, head_dim, .. } = *config;
        let shapes = Projection::ALL.map(|projection| projection.shape(config));
        let base = base_weights(config);
        let sides = layers * shapes.iter().map(|(rows, cols)| rows + cols).sum::<usize>();
        let adapter = self.rank.map(|rank| rank * sides);
        let trained = adapter.unwrap_or(base);
        let state = if self.optimiser == Optimiser::AdamW { 2 * trained } else { sides };

        let rows = self.passes.pack_tokens.max(self.longest);
        let keys = rows.min(self.longest / 2 + 2 * block_rows(on_cpu));
        let normed_heads = if config.has_qk_norm() { heads + kv_heads } else { 0 };
        let kept_heads = 3 * heads + 2 * kv_heads + normed_heads;
        let layer = 4 * width + 3 * mlp_width + kept_heads * head_dim + heads * keys;
        let kept = layers * if self.passes.recompute { width } else { layer };
        let shard = shard_rows(config);
        // A layer at work holds about as much again as it keeps, and a weight's step three copies.
        let working = (2 * rows * layer).max(3 * HEAD_CHUNK * shard)
            + if adapter.is_some() { 0 } else { 3 * width * mlp_width.max(shard) };

        let bytes = |floats: usize| 4 * floats as u64;
        let base_bytes = match on_cpu && self.is_quantised && adapter.is_some() {
            // Each matrix and its transpose at up to 9 bits, and the tables as floats too.
            true => base as u64 * 2 * 9 / 8 + bytes(table_weights(config)),
            false => bytes(base),
        };
        Estimate {
            weights: base_bytes + bytes(adapter.unwrap_or(0) + self.copies * trained),
            optimiser: bytes(trained + state),
            activations: (bytes(rows * kept + working) as f64 * SLACK) as u64,
            other: self.engine_bytes + OVERHEAD,
        }
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [total, weights, optimiser, activations, other] =
            [self.total(), self.weights, self.optimiser, self.activations, self.other]
                .map(gigabytes);
        write!(
            f,
            "about {total} (weights {weights}, gradients and optimiser {optimiser}, \
             activations {activations}, the rest {other})"
        )
    }
}

/// How many weights the decoder has in its matrices.
pub fn base_weights(config: &DecoderConfig) -> usize {
    let sizes = Projection::ALL.map(|it| it.shape(config)).map(|(rows, cols)| rows * cols);
    table_weights(config) + config.layers * sizes.iter().sum::<usize>()
}

fn table_weights(config: &DecoderConfig) -> usize {
    config.vocab * config.width * if config.tied_head { 1 } else { 2 }
}

fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}
