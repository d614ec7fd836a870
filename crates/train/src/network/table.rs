//! The embedding and the output head: a row a token, in shards that any GPU can bind.
//!
//! Logits exist only for one shard and a chunk of positions at a time. The backward pass computes
//! them again.

use burn_tensor::{IndexingUpdateOp::Add, Int, Tensor};

use super::parameters::{Gradients, Parameters, Slot};
use crate::Hardware;
use crate::tasks::each;

/// The most positions that meet the head at once.
pub(crate) const HEAD_CHUNK: usize = 256;

#[derive(Clone)]
pub(super) struct Table {
    pub shards: Vec<Slot>,
    pub shard_rows: usize,
    pub width: usize,
}

/// Those of some ids that lie in one shard: their places among the ids, and their rows in it.
struct Hits {
    shard: Slot,
    places: Tensor<1, Int>,
    rows: Tensor<1, Int>,
}

impl Table {
    pub fn look_up(&self, hardware: &Hardware, weights: &Parameters, ids: &[u32]) -> Tensor<2> {
        let zeros = Tensor::zeros([ids.len(), self.width], &hardware.device);
        self.hits(hardware, ids).fold(zeros, |found, Hits { shard, places, rows }| {
            found.select_assign(0, places, weights.get(shard).select(0, rows), Add)
        })
    }

    pub fn look_up_backward(
        &self,
        hardware: &Hardware,
        weights: &Parameters,
        ids: &[u32],
        dy: Tensor<2>,
        gradients: &Gradients,
    ) {
        for Hits { shard, places, rows } in self.hits(hardware, ids) {
            gradients.change(shard, |sum| {
                let sum = sum.unwrap_or_else(|| weights.get(shard).zeros_like());
                sum.select_assign(0, rows, dy.clone().select(0, places), Add)
            });
        }
    }

    /// For each row of `x`, the log of the sum of the exponentials of its logits.
    pub fn log_total(&self, weights: &Parameters, x: &Tensor<2>) -> Tensor<2> {
        let of_chunk = |(start, length)| {
            let x = x.clone().narrow(0, start, length);
            let of_shard = |&shard| log_sum_exp(x.clone().matmul(weights.get(shard).t()));
            log_sum_exp(Tensor::cat(each(&self.shards, of_shard), 1))
        };
        Tensor::cat(chunks(x).map(of_chunk).collect(), 0)
    }

    pub fn log_total_backward(
        &self,
        weights: &Parameters,
        x: &Tensor<2>,
        log_total: &Tensor<2>,
        dy: &Tensor<2>,
        gradients: &Gradients,
    ) -> Tensor<2> {
        let of_chunk = |(start, length)| {
            let [x, log_total, dy] =
                [x, log_total, dy].map(|all| all.clone().narrow(0, start, length));
            let weighted = x.clone() * dy.clone();
            let expected = each(&self.shards, |&shard| {
                let logits = x.clone().matmul(weights.get(shard).t());
                let chances = (logits - log_total.clone()).exp();
                gradients.add(shard, || chances.clone().t().matmul(weighted.clone()));
                chances.matmul(weights.get(shard))
            });
            expected.into_iter().fold(x.zeros_like(), |sum, part| sum + part) * dy
        };
        Tensor::cat(chunks(x).map(of_chunk).collect(), 0)
    }

    fn hits(&self, hardware: &Hardware, ids: &[u32]) -> impl Iterator<Item = Hits> {
        self.shards.iter().enumerate().filter_map(move |(number, &shard)| {
            let inside = ids.iter().map(|&id| id as usize).enumerate();
            let inside = inside.filter(|(_, id)| id / self.shard_rows == number);
            let (places, rows): (Vec<_>, Vec<_>) =
                inside.map(|(place, id)| (place, id % self.shard_rows)).unzip();
            (!places.is_empty()).then(|| Hits {
                shard,
                places: hardware.indices(places),
                rows: hardware.indices(rows),
            })
        })
    }
}

/// Each chunk's start and length.
fn chunks(x: &Tensor<2>) -> impl Iterator<Item = (usize, usize)> + use<> {
    let rows = x.dims()[0];
    (0..rows).step_by(HEAD_CHUNK).map(move |start| (start, HEAD_CHUNK.min(rows - start)))
}

fn log_sum_exp(x: Tensor<2>) -> Tensor<2> {
    let largest = x.clone().max_dim(1);
    (x - largest.clone()).exp().sum_dim(1).log() + largest
}
