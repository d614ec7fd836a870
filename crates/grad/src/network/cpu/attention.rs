//! Attention's products on the CPU, taking each head where it lies in its row.

use burn_tensor::Tensor;
use hopscotch_engine::training as kernels;

use super::Floats;
use super::view::View;
use crate::network::attention::Attended;
use crate::packing::Block;
use crate::tasks::each;

pub(in crate::network) struct Blocks {
    pub blocks: Vec<Block>,
    pub head_dim: usize,
}

struct Inputs {
    qkv: [Floats; 3],
    q_width: usize,
    kv_width: usize,
}

impl Blocks {
    pub fn forward(&self, qkv: [Tensor<2>; 3]) -> Attended<'_> {
        let ([rows, q_width], kv_width) = (qkv[0].dims(), qkv[1].dims()[1]);
        let inputs = Inputs { qkv: qkv.map(Floats::of), q_width, kv_width };
        let mut output = Floats::zeros([rows, q_width]);
        let shares = each(self.with_rows(&mut output, q_width), |(block, output)| {
            let (keys, [k, v]) = (block.keys.len(), inputs.seen(block));
            let mut shares = vec![0.0; q_width / self.head_dim * block.mask.len()];
            for (head, shares) in shares.chunks_mut(block.mask.len()).enumerate() {
                let at = Head { block, inputs: &inputs, head, length: self.head_dim };
                at.query(&inputs.qkv[0]).add_product(at.key(&k).transposed(), 1.0, shares, keys);
                kernels::softmax(shares, &block.mask, keys);
                let output = &mut output[at.column()..];
                block.grid(shares).add_product(at.key(&v), 1.0, output, q_width);
            }
            shares
        });
        (output.tensor(), Box::new(move |dy| self.backward(inputs, shares, dy)))
    }

    /// Each block's `shares` are heads by queries by keys.
    fn backward(&self, inputs: Inputs, shares: Vec<Vec<f32>>, dy: Tensor<2>) -> [Tensor<2>; 3] {
        let Inputs { q_width, kv_width, .. } = inputs;
        let (mut dq, dy) = (Floats::zeros(dy.dims()), Floats::of(dy));
        let parts = each(self.with_rows(&mut dq, q_width).zip(shares), |((block, dq), shares)| {
            let (keys, [k, v]) = (block.keys.len(), inputs.seen(block));
            let [mut dk, mut dv] = [(); 2].map(|()| vec![0.0; k.len()]);
            for (head, shares) in shares.chunks(block.mask.len()).enumerate() {
                let at = Head { block, inputs: &inputs, head, length: self.head_dim };
                let (dy, own) = (at.query(&dy), at.key_column());
                block.grid(shares).transposed().add_product(dy, 1.0, &mut dv[own..], kv_width);
                let mut d_scores = vec![0.0; shares.len()];
                dy.add_product(at.key(&v).transposed(), 1.0, &mut d_scores, keys);
                kernels::softmax_backward(shares, &mut d_scores, keys);
                let (d_scores, q) = (block.grid(&d_scores), at.query(&inputs.qkv[0]));
                d_scores.add_product(at.key(&k), 1.0, &mut dq[at.column()..], q_width);
                d_scores.transposed().add_product(q, 1.0, &mut dk[own..], kv_width);
            }
            [dk, dv]
        });
        let [dk, dv] = [0, 1].map(|side| {
            let mut sum = Floats::zeros([inputs.qkv[1].len() / kv_width, kv_width]);
            for (block, parts) in self.blocks.iter().zip(&parts) {
                kernels::add_rows(&parts[side], &block.keys, &mut sum);
            }
            sum.tensor()
        });
        [dq.tensor(), dk, dv]
    }

    /// Each block, with its queries' rows of `all`.
    fn with_rows<'a>(
        &'a self,
        mut all: &'a mut [f32],
        width: usize,
    ) -> impl Iterator<Item = (&'a Block, &'a mut [f32])> {
        let own =
            move |block: &'a Block| Some((block, all.split_off_mut(..block.queries * width)?));
        self.blocks.iter().map_while(own)
    }
}

impl Block {
    fn grid<'a>(&self, values: &'a [f32]) -> View<'a> {
        View::new(values, [self.queries, self.keys.len()], self.keys.len())
    }
}

impl Inputs {
    /// The keys and the values that `block` sees.
    fn seen(&self, block: &Block) -> [Vec<f32>; 2] {
        [&self.qkv[1], &self.qkv[2]].map(|all| {
            let rows = block.keys.iter().map(|row| &all[row * self.kv_width..][..self.kv_width]);
            rows.collect::<Vec<_>>().concat()
        })
    }
}

/// One query head of one block.
struct Head<'a> {
    block: &'a Block,
    inputs: &'a Inputs,
    head: usize,
    length: usize,
}

impl Head<'_> {
    fn column(&self) -> usize {
        self.head * self.length
    }

    fn key_column(&self) -> usize {
        self.head / (self.inputs.q_width / self.inputs.kv_width) * self.length
    }

    /// Its part of what has a row for every query.
    fn query<'b>(&self, all: &'b [f32]) -> View<'b> {
        let (Block { first, queries, .. }, width) = (self.block, self.inputs.q_width);
        View::new(&all[first * width + self.column()..], [*queries, self.length], width)
    }

    /// Its part of what has a row for each of the block's keys.
    fn key<'b>(&self, seen: &'b [f32]) -> View<'b> {
        let shape = [self.block.keys.len(), self.length];
        View::new(&seen[self.key_column()..], shape, self.inputs.kv_width)
    }
}
