//! From a rewarded batch to optimiser steps.

use hopscotch_agent::Generation;
use hopscotch_grad::{Example, Sampled, Terms, constant_schedule};
use hopscotch_selfplay::grpo::{Rollout, own_replies};

use super::figures::Figures;
use super::{Batch, step};
use crate::Result;
use crate::error::require;
use crate::recipe::StageConfig;
use crate::run::{Training, Weights};

pub(super) fn update(
    training: &mut Training,
    weights: Weights,
    batch: &Batch,
    figures: &mut Figures,
) -> Result<()> {
    let StageConfig { learning, online, .. } = training.stage();
    let mut groups = examples(training, batch, figures)?;
    let each = groups.len().div_ceil(online.minibatches).max(1);
    let steps = groups.len().div_ceil(each) * learning.epochs;
    training.watch.begin("learning", 0, steps);
    if training.model.parked.contains_key(&Weights::Reference) {
        // With no weight in the loss, one group is enough to watch it by.
        let measured = if online.kl > 0.0 { groups.len() } else { groups.len().min(1) };
        score(training, Weights::Reference, &mut groups[..measured], |it| &mut it.reference)?;
    }
    if steps > 1 {
        score(training, weights, &mut groups, |reply| &mut reply.old)?;
    }

    let share = constant_schedule(training.cursor.round_step, online.batches, learning.warmup);
    let (mut divergences, mut gaps) = (Vec::new(), Vec::new());
    for minibatch in groups.chunks(each).cycle().take(steps) {
        let examples: Vec<&Example> = minibatch.iter().flatten().collect();
        let step = step(training, weights, &examples, share)?;
        training.watch.advance(1, step.tokens);
        if let Some(terms) = step.loss.reinforcement.filter(|_| !step.skipped) {
            divergences.extend(terms.kl);
            gaps.push(terms.sampler_gap);
        }
    }
    let mean =
        |all: Vec<f32>| (!all.is_empty()).then(|| all.iter().sum::<f32>() / all.len() as f32);
    (figures.kl, figures.sampler_gap) = (mean(divergences), mean(gaps));
    Ok(())
}

/// An example for each rollout of the groups that are learned from.
fn examples(
    training: &Training,
    batch: &Batch,
    figures: &mut Figures,
) -> Result<Vec<Vec<Example>>> {
    let online = &training.stage().online;
    let terms = Terms {
        temperature: online.temperature as f32,
        clip: online.clip_ratio as f32,
        kl: online.kl as f32,
        entropy: figures.entropy_bonus,
        importance_cap: online.importance_cap as f32,
    };
    let example = |rollout: &Rollout| {
        let replies = own_replies(&rollout.trace).zip(&rollout.advantages);
        let replies = replies.map(|(reply, &advantage)| sampled_reply(reply, advantage));
        let mut replies = replies.collect::<Result<Vec<_>>>()?;
        replies.retain(|it| !it.reply.is_empty());
        Ok((!replies.is_empty()).then_some(Example::Grpo { replies, terms }))
    };
    let mut groups = Vec::new();
    let teaches = |group: &&Vec<Rollout>| online.ties || group.iter().any(Rollout::has_signal);
    for group in batch.groups.iter().filter(teaches) {
        let examples = group.iter().filter_map(|it| example(it).transpose());
        let mut examples = examples.collect::<Result<Vec<_>>>()?;
        figures.too_long += training.drop_too_long(&mut examples);
        groups.extend((!examples.is_empty()).then_some(examples));
    }
    Ok(groups)
}

/// Puts the log-probabilities that `weights` give each reply in its `place`.
fn score(
    training: &mut Training,
    weights: Weights,
    groups: &mut [Vec<Example>],
    place: fn(&mut Sampled) -> &mut Vec<f32>,
) -> Result<()> {
    let examples: Vec<&Example> = groups.iter().flatten().collect();
    let all =
        training.model.with(weights, |it| it.logprobs_in(&training.setup.ranks, &examples))?;
    for (example, logprobs) in groups.iter_mut().flatten().zip(all) {
        let Example::Grpo { replies, .. } = example else { continue };
        let mut logprobs = logprobs.into_iter();
        for reply in replies {
            *place(reply) = logprobs.by_ref().take(reply.reply.len()).collect();
        }
    }
    Ok(())
}

/// A trace's reply, as the very ids that were drawn. Its text is never tokenised again, so a
/// server's reply, which is only text, is refused.
pub fn sampled_reply(reply: &Generation, advantage: f32) -> Result<Sampled> {
    require(reply.text.is_empty() || !reply.ids.is_empty(), || {
        "a rollout holds no token ids, as a server's never does, so no policy gradient can be \
             taken from it; roll out on the engine"
            .into()
    })?;
    let sampled = Sampled::new(reply.prompt_ids.clone(), reply.ids.clone(), advantage);
    Ok(Sampled { sampler: reply.logprobs.clone(), ..sampled })
}
