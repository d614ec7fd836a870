//! Attention's products in burn's operations, for a GPU.

use burn_tensor::activation::softmax;
use burn_tensor::{IndexingUpdateOp, Int, Tensor};
use hopscotch_model::DecoderConfig;

use super::attention::Attended;
use crate::{Hardware, packing};

pub(super) struct Blocks {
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

impl Blocks {
    pub fn new(hardware: &Hardware, config: &DecoderConfig, blocks: Vec<packing::Block>) -> Self {
        let group = config.heads / config.kv_heads;
        let block = |packing::Block { first, queries, keys, mask }| {
            let lines = mask.chunks(keys.len()).flat_map(|line| line.repeat(group));
            let mask = hardware.upload(lines.collect(), [1, queries * group, keys.len()]);
            Block {
                start: first * group,
                length: queries * group,
                keys: hardware.indices(keys),
                mask,
            }
        };
        let blocks = blocks.into_iter().map(block).collect();
        Self { blocks, kv_heads: config.kv_heads, head_dim: config.head_dim }
    }

    /// Tensors of three axes are KV heads by queries by a head's length, or by keys.
    pub fn forward(&self, [q, k, v]: [Tensor<2>; 3]) -> Attended<'_> {
        let (rows, q) = (q.dims()[0], self.by_head(q));
        let attend = |block: &Block| {
            let scores = block.own(&q).matmul(self.seen(block, &k).t()) + block.mask.clone();
            let shares = softmax(scores, 2);
            (shares.clone().matmul(self.seen(block, &v)), shares)
        };
        let (outputs, shares): (_, Vec<_>) = self.blocks.iter().map(attend).unzip();
        let output = Tensor::cat(outputs, 1);
        let y = self.by_row(output.clone(), rows);

        let backward = move |dy| {
            let dy = self.by_head(dy);
            let expected = (output * dy.clone()).sum_dim(2);
            let of_block = |(block, shares): (&Block, Tensor<3>)| {
                let (dy, keys) = (block.own(&dy), shares.dims()[2]);
                let dv = self.by_row(shares.clone().t().matmul(dy.clone()), keys);
                let d_scores =
                    (dy.matmul(self.seen(block, &v).t()) - block.own(&expected)) * shares;
                let dk = self.by_row(d_scores.clone().t().matmul(block.own(&q)), keys);
                (d_scores.matmul(self.seen(block, &k)), (dk, dv))
            };
            let (dq, (dk, dv)): (Vec<_>, (Vec<_>, Vec<_>)) =
                self.blocks.iter().zip(shares).map(of_block).unzip();
            let gather = |parts: Vec<Tensor<2>>| {
                parts.into_iter().zip(&self.blocks).fold(k.zeros_like(), |sum, (part, block)| {
                    sum.select_assign(0, block.keys.clone(), part, IndexingUpdateOp::Add)
                })
            };
            [self.by_row(Tensor::cat(dq, 1), rows), gather(dk), gather(dv)]
        };
        (y, Box::new(backward))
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
        let heads = x.reshape([self.kv_heads, rows, length]).swap_dims(0, 1);
        heads.reshape([rows, self.kv_heads * length])
    }
}

impl Block {
    fn own(&self, x: &Tensor<3>) -> Tensor<3> {
        x.clone().narrow(1, self.start, self.length)
    }
}
