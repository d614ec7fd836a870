//! Rotary, grouped-query attention over a tree of tokens, a block of queries at a time.

use burn_tensor::{IndexingUpdateOp::Add, Int, Tensor};
use hopscotch_model::DecoderConfig;

use super::{Backward, blocks, cpu};
use crate::Hardware;
use crate::packing::Packed;

/// The output, and the way back to the gradients of the queries, keys and values.
pub(super) type Attended<'a> = (Tensor<2>, Backward<'a, [Tensor<2>; 3]>);

/// Which rows ask, and what each sees. Every row has a key and a value.
pub(super) struct Attention {
    rows: usize,
    /// `None` if every row asks.
    queries: Option<Tensor<1, Int>>,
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
            rows: all.len(),
            queries: queries.map(|rows| hardware.indices(rows.iter().copied())),
            scale,
            query_turns: turns(rows, scale),
            key_turns: turns(&all, 1.0),
            blocks: match hardware.is_cpu() {
                true => Blocks::Cpu(cpu::attention::Blocks { blocks, head_dim: config.head_dim }),
                false => Blocks::Gpu(blocks::Blocks::new(hardware, config, blocks)),
            },
        }
    }

    /// The rows of `x` that ask.
    pub fn asking(&self, x: Tensor<2>) -> Tensor<2> {
        self.queries.iter().fold(x, |x, queries| x.select(0, queries.clone()))
    }

    /// The backward pass of [`asking`](Self::asking).
    pub fn to_all_rows(&self, dx: Tensor<2>) -> Tensor<2> {
        let Some(queries) = self.queries.clone() else { return dx };
        Tensor::zeros([self.rows, dx.dims()[1]], &dx.device()).select_assign(0, queries, dx, Add)
    }

    pub fn forward(&self, qkv: [Tensor<2>; 3], has_rope: bool) -> Attended<'_> {
        let turn = move |[q, k, v]: [Tensor<2>; 3], direction| match has_rope {
            true => [self.query_turns.turn(q, direction), self.key_turns.turn(k, direction), v],
            false => [q * self.scale, k, v],
        };
        let (output, backward) = match &self.blocks {
            Blocks::Cpu(blocks) => blocks.forward(turn(qkv, 1.0)),
            Blocks::Gpu(blocks) => blocks.forward(turn(qkv, 1.0)),
        };
        (output, Box::new(move |dy| turn(backward(dy), -1.0)))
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

    /// `direction` is 1, or -1 for the backward pass.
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
