//! Rotary, grouped-query attention over a tree of tokens, a block of queries at a time.

use burn_tensor::activation::softmax;
use burn_tensor::{IndexingUpdateOp, Int, Tensor};
use hopscotch_model::DecoderConfig;

use crate::Hardware;
use crate::packing::{self, Packed};
use crate::tasks::{both, each};

/// Finite, since WGSL need not have infinities.
const HIDDEN: f32 = -1e30;

/// Which rows ask, and what each sees. Every row has a key and a value.
pub(super) struct Attention {
    /// `None` if every row asks.
    pub queries: Option<Tensor<1, Int>>,
    query_turns: Rotation,
    key_turns: Rotation,
    blocks: Vec<Block>,
    kv_heads: usize,
    head_dim: usize,
}

struct Block {
    /// Its place among the queries, where a row counts once for each head of a group.
    start: usize,
    length: usize,
    keys: Tensor<1, Int>,
    mask: Tensor<3>,
}

/// Those of three axes are KV heads by queries by a head's length, or by keys.
pub(super) struct AttentionKept {
    q: Tensor<3>,
    k: Tensor<2>,
    v: Tensor<2>,
    output: Tensor<3>,
    shares: Vec<Tensor<3>>,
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
        let group = config.heads / config.kv_heads;
        let mut start = 0;
        let block = |packing::Block { queries, keys, visible }| {
            let lines = visible.chunks(keys.len()).flat_map(|line| line.repeat(group));
            let mask = lines.map(|visible| if visible { 0.0 } else { HIDDEN }).collect();
            let length = queries * group;
            start += length;
            let mask = hardware.upload(mask, [1, length, keys.len()]);
            Block { start: start - length, length, keys: hardware.indices(keys), mask }
        };
        let blocks = packed.blocks(rows, block_rows(hardware.is_cpu()));
        let turns = |rows: &[usize], scale| {
            let positions: Vec<usize> = rows.iter().map(|&row| packed.positions[row]).collect();
            Rotation::new(hardware, &config.rope_frequencies(), &positions, scale)
        };
        Self {
            queries: queries.map(|rows| hardware.indices(rows.iter().copied())),
            query_turns: turns(rows, (config.head_dim as f32).sqrt().recip()),
            key_turns: turns(&all, 1.0),
            blocks: blocks.into_iter().map(block).collect(),
            kv_heads: config.kv_heads,
            head_dim: config.head_dim,
        }
    }

    pub fn forward(&self, [q, k, v]: [Tensor<2>; 3]) -> (Tensor<2>, AttentionKept) {
        let rows = q.dims()[0];
        let (q, k) =
            both(|| self.by_head(self.query_turns.forward(q)), || self.key_turns.forward(k));
        let attend = |block: &Block| {
            let scores = block.own(&q).matmul(self.seen(block, &k).t()) + block.mask.clone();
            let shares = softmax(scores, 2);
            (shares.clone().matmul(self.seen(block, &v)), shares)
        };
        let (outputs, shares) = each(&self.blocks, attend).into_iter().unzip();
        let output = Tensor::cat(outputs, 1);
        (self.by_row(output.clone(), rows), AttentionKept { q, k, v, output, shares })
    }

    pub fn backward(&self, kept: AttentionKept, dy: Tensor<2>) -> [Tensor<2>; 3] {
        let AttentionKept { q, k, v, output, shares } = kept;
        let rows = dy.dims()[0];
        let dy = self.by_head(dy);
        let expected = (output * dy.clone()).sum_dim(2);
        let of_block = |(block, shares): (&Block, Tensor<3>)| {
            let (dy, keys) = (block.own(&dy), shares.dims()[2]);
            let dv = self.by_row(shares.clone().t().matmul(dy.clone()), keys);
            let d_scores = (dy.matmul(self.seen(block, &v).t()) - block.own(&expected)) * shares;
            let dk = self.by_row(d_scores.clone().t().matmul(block.own(&q)), keys);
            (d_scores.matmul(self.seen(block, &k)), (dk, dv))
        };
        let (dq, (dk, dv)): (Vec<_>, (Vec<_>, Vec<_>)) =
            each(self.blocks.iter().zip(shares), of_block).into_iter().unzip();
        let gather = |parts: Vec<Tensor<2>>| {
            parts.into_iter().zip(&self.blocks).fold(k.zeros_like(), |sum, (part, block)| {
                sum.select_assign(0, block.keys.clone(), part, IndexingUpdateOp::Add)
            })
        };
        let (dq, (dk, dv)) = both(
            || self.query_turns.backward(self.by_row(Tensor::cat(dq, 1), rows)),
            || (self.key_turns.backward(gather(dk)), gather(dv)),
        );
        [dq, dk, dv]
    }

    /// The keys or values that `block` sees, by head.
    fn seen(&self, block: &Block, x: &Tensor<2>) -> Tensor<3> {
        let rows = x.clone().select(0, block.keys.clone());
        rows.reshape([block.keys.dims()[0], self.kv_heads, self.head_dim]).swap_dims(0, 1)
    }

    /// A group's query heads become further rows, so keys are never repeated.
    fn by_head(&self, x: Tensor<2>) -> Tensor<3> {
        let [rows, width] = x.dims();
        let length = width / self.kv_heads;
        let heads = x.reshape([rows, self.kv_heads, length]).swap_dims(0, 1);
        heads.reshape([self.kv_heads, rows * length / self.head_dim, self.head_dim])
    }

    fn by_row(&self, x: Tensor<3>, rows: usize) -> Tensor<2> {
        let length = x.dims()[1] * self.head_dim / rows;
        x.reshape([self.kv_heads, rows, length])
            .swap_dims(0, 1)
            .reshape([rows, self.kv_heads * length])
    }
}

/// Small blocks skip more of what is hidden, and large ones make fewer launches on a GPU.
pub(crate) fn block_rows(on_cpu: bool) -> usize {
    if on_cpu { 64 } else { 512 }
}

impl Block {
    fn own(&self, x: &Tensor<3>) -> Tensor<3> {
        x.clone().narrow(1, self.start, self.length)
    }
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
        self.turn(x, |straight, crossed| straight + crossed)
    }

    fn backward(&self, dy: Tensor<2>) -> Tensor<2> {
        self.turn(dy, |straight, crossed| straight - crossed)
    }

    fn turn(&self, x: Tensor<2>, join: fn(Tensor<4>, Tensor<4>) -> Tensor<4>) -> Tensor<2> {
        let ([rows, width], half) = (x.dims(), self.cos.dims()[3]);
        let x = x.reshape([rows, width / half / 2, 2, half]);
        // `flip` would do, but `flex` reads its backward strides an element at a time.
        let swapped = Tensor::cat([1, 0].map(|side| x.clone().narrow(2, side, 1)).into(), 2);
        let crossed = swapped * self.sin.clone();
        join(x * self.cos.clone(), crossed).reshape([rows, width])
    }
}
