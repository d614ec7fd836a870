//! A network and its optimiser: batches in, steps out.

use std::collections::BTreeMap;

use burn_tensor::Tensor;
use hopscotch_model::{self as model, Adapter, Checkpoint, DecoderConfig, Dtype};
use serde::Serialize;

use crate::hardware::download;
use crate::loss::Objective;
use crate::network::{Network, Outputs, Scoring};
use crate::optimiser::Moments;
use crate::packing::{Packed, Prefixes};
use crate::tasks::each;
use crate::{Error, Example, Hardware, Loss, Optimiser, ProcessGroup, Rates, Result};

/// Tensors by their GGUF names.
type ByName = BTreeMap<String, model::Tensor>;

/// How a batch is split into passes. It changes memory and speed, and results only by rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Passes {
    /// The most tokens in a pass, and the most scored. What rollouts share counts once.
    /// A longer example has a pass to itself.
    pub pack_tokens: usize,
    /// Whether the backward pass computes each layer again, rather than keep its activations.
    pub recompute: bool,
}

impl Default for Passes {
    fn default() -> Self {
        Self { pack_tokens: 1024, recompute: false }
    }
}

/// What a step did.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Step {
    /// Before the step.
    #[serde(flatten)]
    pub loss: Loss,
    /// Before clipping.
    pub gradient_norm: f32,
    /// The examples' tokens, prompts included.
    pub tokens: usize,
    /// Whether the gradient was not finite, so that nothing was changed.
    pub skipped: bool,
}

/// Trains an adapter, or every weight.
pub struct Trainer {
    pub(crate) network: Network,
    pub(crate) moments: Moments,
    /// May be changed between steps.
    pub passes: Passes,
}

impl Trainer {
    /// Trains `adapter` beside the frozen `checkpoint`, or with none, the checkpoint itself.
    pub fn new(
        hardware: &Hardware,
        checkpoint: &Checkpoint,
        adapter: Option<&Adapter>,
        optimiser: Optimiser,
    ) -> Result<Self> {
        let network = Network::load(hardware, checkpoint, adapter)?;
        let moments = Moments::new(optimiser, &network.trained);
        Ok(Self { network, moments, passes: Passes::default() })
    }

    /// The decoder's shape.
    pub fn config(&self) -> &DecoderConfig {
        &self.network.config
    }

    /// Forgets the optimiser's history.
    pub fn restart_optimiser(&mut self, optimiser: Optimiser) {
        self.moments.tensors.clear();
        self.moments = Moments::new(optimiser, &self.network.trained);
    }

    /// One optimiser step on `batch`. One with no replies changes nothing.
    pub fn step(&mut self, batch: &[&Example], rates: Rates) -> Result<Step> {
        self.step_in(&ProcessGroup::default(), batch, rates)
    }

    /// The same step, with each of `group`'s ranks differentiating its share of the one `batch`.
    pub fn step_in(
        &mut self,
        group: &ProcessGroup,
        batch: &[&Example],
        rates: Rates,
    ) -> Result<Step> {
        let (loss, gradients) = self.differentiate(group, batch)?;
        self.network.hardware.clone().run(|| {
            let gradient_norm = norm(&gradients)?;
            let skipped = !(gradient_norm.is_finite() && loss.loss.is_finite());
            // Even with no gradient, momentum and decay would move the weights.
            if !skipped && !has_no_replies(batch) {
                let scale = (rates.clip / (gradient_norm + 1e-6)).min(1.0);
                self.moments.step(&self.network.trained, gradients, scale, rates);
            }
            let tokens = batch.iter().map(|example| example.tokens()).sum();
            Ok(Step { loss, gradient_norm, tokens, skipped })
        })
    }

    /// For each example, the log-probability of each token of its replies in turn. A rollout's
    /// are at its temperature.
    pub fn logprobs(&self, batch: &[&Example]) -> Result<Vec<Vec<f32>>> {
        self.check(batch)?;
        let mut all = Vec::new();
        for examples in self.split(batch).filter(|examples| !has_no_replies(examples)) {
            let scoring = Scoring { entropy: false, ..scoring(examples) };
            all.extend(
                self.network
                    .hardware
                    .run(|| self.network.forward(&pack(examples), scoring))?
                    .logprobs,
            );
        }
        Ok(by_example(batch, &all).map(|(_, own)| own.to_vec()).collect())
    }

    /// [`logprobs`](Self::logprobs), with each rank scoring its share.
    pub fn logprobs_in(&self, group: &ProcessGroup, batch: &[&Example]) -> Result<Vec<Vec<f32>>> {
        let own = self.logprobs(group.shard(batch, |example| example.tokens()))?.concat();
        let all = group.all_gather(bytemuck::cast_slice(&own).to_vec()).concat();
        let all: Vec<f32> = bytemuck::pod_collect_to_vec(&all);
        Ok(by_example(batch, &all).map(|(_, own)| own.to_vec()).collect())
    }

    /// The loss on `batch`, and its gradient by the names of [`weights`](Self::weights).
    pub fn gradients(&mut self, batch: &[&Example]) -> Result<(Loss, ByName)> {
        let (loss, gradients) = self.differentiate(&ProcessGroup::default(), batch)?;
        Ok((loss, self.by_name(gradients, Dtype::F32)?))
    }

    /// What is trained, by its GGUF name. An update's halves end in `.lora_a` and `.lora_b`.
    /// Matrices are rounded to `dtype`.
    pub fn weights(&self, dtype: Dtype) -> Result<ByName> {
        self.by_name(self.snapshot().0, dtype)
    }

    fn differentiate(
        &mut self,
        group: &ProcessGroup,
        batch: &[&Example],
    ) -> Result<(Loss, Vec<Tensor<2>>)> {
        self.check(batch)?;
        let (hardware, mut objective) = (&self.network.hardware, Objective::new(batch));
        let share = group.shard(batch, |example| example.tokens());
        let accumulated = hardware.run(|| self.accumulate(share, &mut objective));
        // Taken even after a failure, so that none is left over for the next batch.
        let mut gradients: Vec<_> =
            self.network.trained.iter().map(|it| it.take_gradient()).collect();
        accumulated?;
        if group.world_size() > 1 {
            objective.pool(|sums| group.all_reduce(sums));
            for gradient in &mut gradients {
                let mut values = download(gradient.clone())?;
                group.all_reduce(&mut values);
                *gradient = hardware.upload_now(values, gradient.dims());
            }
        }
        Ok((objective.total, gradients))
    }

    /// Adds `batch` to `objective`, and to the parameters' gradients.
    fn accumulate(&self, batch: &[&Example], objective: &mut Objective) -> Result<()> {
        for examples in self.split(batch).filter(|examples| !has_no_replies(examples)) {
            let mut slopes =
                |outputs: Vec<f32>, add: fn(&mut Objective, &Example, &[f32]) -> Vec<f32>| {
                    by_example(examples, &outputs)
                        .flat_map(|(it, own)| add(objective, it, own))
                        .collect()
                };
            let slopes = |outputs: Outputs| Outputs {
                logprobs: slopes(outputs.logprobs, Objective::add),
                entropies: outputs.entropies.map(|it| slopes(it, Objective::add_entropies)),
            };
            self.network.differentiate(
                &pack(examples),
                scoring(examples),
                self.passes.recompute,
                slopes,
            )?;
        }
        Ok(())
    }

    fn split<'a>(&self, mut batch: &'a [&'a Example]) -> impl Iterator<Item = &'a [&'a Example]> {
        let most = self.passes.pack_tokens;
        std::iter::from_fn(move || {
            let (mut tokens, mut scored, mut rollouts) = (0, 0, Prefixes::default());
            let fitting = batch.iter().take_while(|example| {
                tokens += match example {
                    Example::Grpo { .. } => rollouts.add(&example.sequences()),
                    _ => example.tokens(),
                };
                // Equal rollouts share every row, but are each scored.
                scored += example.reply_tokens();
                tokens.max(scored) <= most
            });
            batch.split_off(..fitting.count().max(1))
        })
    }

    fn check(&self, batch: &[&Example]) -> Result<()> {
        batch.iter().try_for_each(|example| example.check(self.network.config.vocab))
    }

    /// Joins a table's shards.
    fn by_name(&self, tensors: Vec<Tensor<2>>, dtype: Dtype) -> Result<ByName> {
        let mut named = ByName::new();
        for (parameter, tensor) in self.network.trained.iter().zip(tensors) {
            let [rows, cols] = tensor.dims();
            let earlier = named.remove(&parameter.name);
            let dtype = if rows == 1 && earlier.is_none() { Dtype::F32 } else { dtype };
            let mut whole = model::Tensor::from_f32(dtype, rows, cols, &download(tensor)?)?;
            if let Some(earlier) = earlier {
                let (rows, mut data) = (earlier.rows() + rows, earlier.into_data());
                data.extend(whole.data());
                whole = model::Tensor::new(dtype, rows, cols, data)?;
            }
            named.insert(parameter.name.clone(), whole);
        }
        Ok(named)
    }
}

/// The shape of `checkpoint`, unless it is an encoder.
pub fn decoder_config(checkpoint: &Checkpoint) -> Result<&DecoderConfig> {
    let name = checkpoint.name();
    let refusal = || format!("{name} embeds text and cannot write it; train a language model");
    checkpoint.config().decoder().ok_or_else(|| Error::Invalid(refusal()))
}

fn pack(examples: &[&Example]) -> Packed {
    Packed::new(&examples.iter().flat_map(|example| example.sequences()).collect::<Vec<_>>())
}

fn has_no_replies(examples: &[&Example]) -> bool {
    examples.iter().all(|example| example.reply_tokens() == 0)
}

fn scoring(examples: &[&Example]) -> Scoring {
    let temperatures =
        |it: &&Example| std::iter::repeat_n(it.terms().temperature, it.reply_tokens());
    Scoring {
        temperatures: examples.iter().flat_map(temperatures).collect(),
        entropy: examples.iter().any(|example| example.terms().entropy != 0.0),
    }
}

fn by_example<'a>(
    examples: &'a [&Example],
    mut scores: &'a [f32],
) -> impl Iterator<Item = (&'a Example, &'a [f32])> {
    examples.iter().map(move |&example| {
        (example, scores.split_off(..example.reply_tokens()).unwrap_or_default())
    })
}

/// Summed along one axis at a time, since `flex` adds a whole tensor up in no fixed order.
fn norm(gradients: &[Tensor<2>]) -> Result<f32> {
    let squared = |x: &Tensor<2>| (x.clone() * x.clone()).sum_dim(1).sum_dim(0);
    let squares = download(Tensor::cat(each(gradients, squared), 0))?;
    Ok(squares.into_iter().map(f64::from).sum::<f64>().sqrt() as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Sampled, Terms, fresh_adapter};

    fn trainer(lora: bool) -> Trainer {
        let config = DecoderConfig::default();
        let adapter = lora.then(|| fresh_adapter(&config, 2, 4.0, 0).unwrap());
        let base = Checkpoint::synthetic(config, Dtype::F32, 0).unwrap();
        Trainer::new(&Hardware::cpu(1).unwrap(), &base, adapter.as_ref(), Optimiser::AdamW).unwrap()
    }

    #[test]
    fn a_snapshot_outlasts_steps_and_swaps_back_and_forth() {
        let example = Example::Sft { prompt: vec![1, 2], reply: vec![3, 4] };
        let step = |trainer: &mut Trainer| {
            trainer.step(&[&example], Rates::new(0.01)).unwrap();
            trainer.weights(Dtype::F32).unwrap()
        };
        for lora in [true, false] {
            let (mut swapped, mut plain) = (trainer(lora), trainer(lora));
            let (mut other, first) = (swapped.snapshot(), plain.weights(Dtype::F32).unwrap());
            assert!(step(&mut swapped) != first);
            for expected in [first, step(&mut plain)] {
                swapped.swap(&mut other);
                assert!(swapped.weights(Dtype::F32).unwrap() == expected);
            }
            assert!(step(&mut swapped) == step(&mut plain));
        }
    }

    #[test]
    fn a_pass_counts_shared_rows_once_and_every_scored_token() {
        let mut trainer = trainer(true);
        trainer.passes.pack_tokens = 50;
        let sizes = |prompt: usize, replies: [u32; 8]| {
            let group = replies.map(|token| {
                let (prompt, reply) = (vec![0; prompt], vec![token; 10]);
                let replies = vec![Sampled { prompt, reply, ..Sampled::default() }];
                Example::Grpo { replies, terms: Terms::default() }
            });
            trainer.split(&group.each_ref()).map(<[_]>::len).collect::<Vec<_>>()
        };
        assert_eq!(sizes(20, [1, 2, 3, 4, 5, 6, 7, 8]), [3, 3, 2]);
        assert_eq!(sizes(20, [1; 8]), [5, 3]);
        assert_eq!(sizes(60, [1; 8]), [1; 8]);
    }
}
