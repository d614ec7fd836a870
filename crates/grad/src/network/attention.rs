//! Rotary, grouped-query attention over a tree of tokens, a block of queries at a time.

use burn_tensor::{Int, Tensor};
use hopscotch_model::DecoderConfig;

use super::{blocks, cpu};
use crate::Hardware;
use crate::packing::Packed;

/// Finite, since WGSL need not have infinities.
pub(super) const HIDDEN: f32 = -1e30;

/// Which rows ask, and what each sees. Every row has a key and a value.
pub(super) struct Attention {
    /// `None` if every row asks.
    pub queries: Option<Tensor<1, Int>>,
    /// Of the scores. Where there is RoPE, it is part of `query_turns`.
    scale: f32,
    query_turns: Rotation,
    key_turns: Rotation,
    blocks: Blocks,
}

enum Blocks {
    Cpu(cpu::attention::Blocks),
    Gpu(blocks::Blocks),
}

pub(super) enum AttentionKept {
    Cpu(Box<cpu::attention::Kept>),
    Gpu(Box<blocks::Kept>),
}

impl Attention {
    pub fn new(
        hardware: &Hardware,
        config: &DecoderConfig,
        packed: &Packed,
        queries: Option<&[usize]>,
    ) -> Self {
        let all: Vec<usize> = (0..packed.tokens.len()).collect();
        let rows = queries.unwrap_or(&all);
        let blocks = packed.blocks(rows, block_rows(hardware.is_cpu()));
        let turns = |rows: &[usize], scale| {
            let positions: Vec<usize> = rows.iter().map(|&row| packed.positions[row]).collect();
            Rotation::new(hardware, &config.rope_frequencies(), &positions, scale)
        };
        let scale = (config.head_dim as f32).sqrt().recip();
        Self {
            queries: queries.map(|rows| hardware.indices(rows.iter().copied())),
            scale,
            query_turns: turns(rows, scale),
            key_turns: turns(&all, 1.0),
            blocks: match hardware.is_cpu() {
                true => Blocks::Cpu(cpu::attention::Blocks::new(blocks, config.head_dim)),
                false => Blocks::Gpu(blocks::Blocks::new(hardware, config, blocks)),
            },
        }
    }

    pub fn forward(&self, [q, k, v]: [Tensor<2>; 3], has_rope: bool) -> (Tensor<2>, AttentionKept) {
        let turned = match has_rope {
            true => [self.query_turns.forward(q), self.key_turns.forward(k), v],
            false => [q * self.scale, k, v],
        };
        match &self.blocks {
            Blocks::Cpu(blocks) => {
                let (output, kept) = blocks.forward(turned);
                (output, AttentionKept::Cpu(Box::new(kept)))
            }
            Blocks::Gpu(blocks) => {
                let (output, kept) = blocks.forward(turned);
                (output, AttentionKept::Gpu(Box::new(kept)))
            }
        }
    }

    pub fn backward(&self, kept: AttentionKept, dy: Tensor<2>, has_rope: bool) -> [Tensor<2>; 3] {
        let [dq, dk, dv] = match (&self.blocks, kept) {
            (Blocks::Cpu(blocks), AttentionKept::Cpu(kept)) => blocks.backward(*kept, dy),
            (Blocks::Gpu(blocks), AttentionKept::Gpu(kept)) => blocks.backward(*kept, dy),
            _ => unreachable!("a pass stays on one device"),
        };
        match has_rope {
            true => [self.query_turns.backward(dq), self.key_turns.backward(dk), dv],
            false => [dq * self.scale, dk, dv],
        }
    }
}

/// Small blocks skip more of what is hidden, and large ones make fewer launches on a GPU.
pub(crate) fn block_rows(on_cpu: bool) -> usize {
    if on_cpu { 64 } else { 512 }
}

/// RoPE. The tables are rows by 1 by a head's two halves.
struct Rotation {
    cos: Tensor<4>,
    sin: Tensor<4>,
}

impl Rotation {
    fn new(hardware: &Hardware, frequencies: &[f32], positions: &[usize], scale: f32) -> Self {
        let table = |wave: fn(f32) -> f32, signs: [f32; 2]| {
            let halves = positions.iter().flat_map(|&at| signs.map(|sign| (at as f32, sign)));
            let values = halves.flat_map(|(at, sign)| {
                frequencies.iter().map(move |frequency| scale * sign * wave(at * frequency))
            });
            hardware.upload(values.collect(), [positions.len(), 1, 2, frequencies.len()])
        };
        Self { cos: table(f32::cos, [1.0, 1.0]), sin: table(f32::sin, [-1.0, 1.0]) }
    }

    fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.turn(x, 1.0)
    }

    fn backward(&self, dy: Tensor<2>) -> Tensor<2> {
        self.turn(dy, -1.0)
    }

    fn turn(&self, x: Tensor<2>, direction: f32) -> Tensor<2> {
        if cpu::holds(&x) {
            return cpu::rotate(x, [self.cos.clone(), self.sin.clone()], direction);
        }
        let ([rows, width], half) = (x.dims(), self.cos.dims()[3]);
        let x = x.reshape([rows, width / half / 2, 2, half]);
        let swapped = Tensor::cat([1, 0].map(|side| x.clone().narrow(2, side, 1)).into(), 2);
        let crossed = swapped * (self.sin.clone() * direction);
        (x * self.cos.clone() + crossed).reshape([rows, width])
    }
}
