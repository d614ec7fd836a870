//! The embedding and the output head: a row a token, in shards that any GPU can bind.
//!
//! Logits exist only for one shard and a chunk of positions at a time. The backward pass computes
//! them again.

use std::sync::Arc;

use burn_tensor::{IndexingUpdateOp::Add, Int, Tensor};

use super::Parameter;
use super::ops::exp;
use crate::Hardware;
use crate::tasks::each;

/// The most positions that meet the head at once.
pub(crate) const HEAD_CHUNK: usize = 256;

#[derive(Clone)]
pub(super) struct Table {
    pub hardware: Hardware,
    pub shards: Vec<Arc<Parameter>>,
    pub shard_rows: usize,
    pub width: usize,
}

impl Table {
    pub fn look_up(&self, ids: &[u32]) -> Tensor<2> {
        let zeros = Tensor::zeros([ids.len(), self.width], &self.hardware.device);
        self.hits(ids).fold(zeros, |found, (shard, [places, rows])| {
            found.select_assign(0, places, shard.value().select(0, rows), Add)
        })
    }

    pub fn look_up_backward(&self, ids: &[u32], dy: Tensor<2>) {
        for (shard, [places, rows]) in self.hits(ids) {
            shard.change_gradient(|sum| {
                let sum = sum.unwrap_or_else(|| shard.value().zeros_like());
                sum.select_assign(0, rows, dy.clone().select(0, places), Add)
            });
        }
    }

    /// For each row of `x`, the log of the sum of the exponentials of its logits.
    pub fn log_total(&self, x: &Tensor<2>) -> Tensor<2> {
        let of_chunk = |(start, length)| {
            let x = x.clone().narrow(0, start, length);
            let of_shard = |shard: &Arc<Parameter>| log_sum_exp(shard.forward(x.clone(), None));
            log_sum_exp(Tensor::cat(each(&self.shards, of_shard), 1))
        };
        Tensor::cat(chunks(x).map(of_chunk).collect(), 0)
    }

    /// [`log_total`](Self::log_total), and from the same logits each row's entropy.
    pub fn log_total_and_entropy(&self, x: &Tensor<2>) -> [Tensor<2>; 2] {
        let of_chunk = |(start, length)| {
            let x = x.clone().narrow(0, start, length);
            let of_shard = |shard: &Arc<Parameter>| entropy(shard.forward(x.clone(), None), None);
            let [log_totals, entropies] = join(each(&self.shards, of_shard), 1);
            entropy(log_totals, Some(entropies))
        };
        join(chunks(x).map(of_chunk).collect(), 0)
    }

    /// `entropy` is each row's, and the loss's slope by that.
    pub fn log_total_backward(
        &self,
        x: &Tensor<2>,
        log_total: &Tensor<2>,
        dy: &Tensor<2>,
        entropy: Option<[Tensor<2>; 2]>,
    ) -> Tensor<2> {
        let of_chunk = |(start, length)| {
            let own = |all: &Tensor<2>| all.clone().narrow(0, start, length);
            let [x, log_total, dy] = [x, log_total, dy].map(own);
            let entropy = entropy.as_ref().map(|it| it.each_ref().map(own));
            // With no entropy a row's logits share the factor `dy`, which is cheaper applied outside.
            let scale = |it: Tensor<2>| if entropy.is_some() { it } else { it * dy.clone() };
            let weighted = scale(x.clone());
            let expected = each(&self.shards, |shard| {
                let logprobs = shard.forward(x.clone(), None) - log_total.clone();
                let d_logits = match entropy.clone() {
                    None => exp(logprobs),
                    // The entropy's slope by a logit is -p (log p + H).
                    Some([value, slope]) => {
                        exp(logprobs.clone()) * ((logprobs + value) * -slope + dy.clone())
                    }
                };
                shard.add_gradient(|| d_logits.clone().t().matmul(weighted.clone()));
                shard.backward(d_logits, None)
            });
            scale(expected.into_iter().fold(x.zeros_like(), |sum, part| sum + part))
        };
        Tensor::cat(chunks(x).map(of_chunk).collect(), 0)
    }

    /// Each shard that holds some of `ids`, with their places among the ids and their rows in it.
    fn hits(&self, ids: &[u32]) -> impl Iterator<Item = (&Parameter, [Tensor<1, Int>; 2])> {
        self.shards.iter().enumerate().filter_map(move |(number, shard)| {
            let inside = ids.iter().map(|&id| id as usize).enumerate();
            let inside = inside.filter(|(_, id)| id / self.shard_rows == number);
            let (places, rows): (Vec<_>, Vec<_>) =
                inside.map(|(place, id)| (place, id % self.shard_rows)).unzip();
            (!places.is_empty())
                .then(|| (&**shard, [places, rows].map(|it| self.hardware.indices(it))))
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
    exp(x - largest.clone()).sum_dim(1).log() + largest
}

/// Each row's [`log_sum_exp`], and its softmax's entropy. Where a column stands for a whole shard,
/// `within` is the entropy inside it: that of the choice of shard, plus the mean inside, is the whole.
fn entropy(x: Tensor<2>, within: Option<Tensor<2>>) -> [Tensor<2>; 2] {
    let largest = x.clone().max_dim(1);
    let shifted = x - largest.clone();
    let odds = exp(shifted.clone());
    let total = odds.clone().sum_dim(1);
    let terms = within.into_iter().fold(shifted, Tensor::sub);
    let mean = (odds * terms).sum_dim(1) / total.clone();
    let log_total = total.log();
    [log_total.clone() + largest, log_total - mean]
}

fn join(pairs: Vec<[Tensor<2>; 2]>, axis: usize) -> [Tensor<2>; 2] {
    [0, 1].map(|side| Tensor::cat(pairs.iter().map(|pair| pair[side].clone()).collect(), axis))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hardware::download;

    #[test]
    fn entropy_follows_the_worked_examples_however_the_head_is_sharded() {
        let hardware = Hardware::cpu(1).unwrap();
        let logits = [0.5, 0.5, 0.9, 0.1, 1.0, 1e-30].map(|chance: f32| chance.ln() + 100.0);
        let x = hardware.upload(logits.to_vec(), [3, 2]);
        for shard_rows in [1, 2] {
            let shards = [1.0, 0.0, 0.0, 1.0].chunks(2 * shard_rows).map(|rows| {
                let value = hardware.upload(rows.to_vec(), [shard_rows, 2]);
                Arc::new(Parameter::new("", Some(value), None, false))
            });
            let table = Table {
                hardware: hardware.clone(),
                shards: shards.collect(),
                shard_rows,
                width: 2,
            };
            let [_, found] = table.log_total_and_entropy(&x);
            let expected = [std::f32::consts::LN_2, 0.3251, 0.0];
            for (found, expected) in download(found).unwrap().into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-4, "{found}, not {expected}");
            }
        }
    }
}
