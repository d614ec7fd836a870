//! The loop of every offline stage: make the round's examples, and step through them.

use hopscotch_data::Journal;
use hopscotch_grad::{Example, cosine_schedule};

use super::{step, warn_of_gap};
use crate::Result;
use crate::run::{Training, Weights, evaluate, folder};

/// The examples on which the engine and the trainer are compared.
const GAP_EXAMPLES: usize = 4;
/// Pairs whose reference is taken between reports of progress.
const REFERENCES_AT_ONCE: usize = 16;

/// Learns from what `make` gives. That is kept, so that a resumed run and every rank learn from the
/// very same.
pub(crate) fn learn_from(
    training: &mut Training,
    make: impl FnOnce(&mut Training) -> Result<Vec<Example>>,
) -> Result<()> {
    let file = format!("examples/{}.jsonl", training.name());
    if !training.cursor.prepared {
        let mut examples = make(training)?;
        take_references(training, &mut examples)?;
        folder::write_lines(training.files, &file, &examples)?;
        training.cursor.prepared = true;
        training.save()?;
    }
    let mut examples = Vec::new();
    Journal::read(training.files, &file, |example| examples.push(example))?;
    learn(training, &examples)?;
    check_gap(training, &examples)
}

fn learn(training: &mut Training, examples: &[Example]) -> Result<()> {
    let (learning, mut batches) = (&training.stage().learning, Vec::new());
    for epoch in 0..learning.epochs {
        let mut order: Vec<&Example> = examples.iter().collect();
        training.random(&format!("{}, epoch {epoch}", training.name())).shuffle(&mut order);
        batches.extend(order.chunks(learning.batch).map(<[_]>::to_vec));
    }
    if training.cursor.round_step == 0 {
        training.model.trainer.restart_optimiser(training.setup.recipe.optimiser);
    }

    training.watch.begin("learning", training.cursor.round_step, batches.len());
    for (done, batch) in batches.iter().enumerate().skip(training.cursor.round_step) {
        if learning.is_score_due(done) {
            evaluate(training)?;
            training.watch.begin("learning", done, batches.len());
        }
        let share = cosine_schedule(done, batches.len(), learning.warmup);
        let step = step(training, Weights::Solver, batch, share)?;
        if !step.skipped {
            let (loss, shown) = (f64::from(step.loss.loss), &mut training.watch.status.loss);
            *shown = Some(shown.map_or(loss, |recent| 0.9 * recent + 0.1 * loss));
        }
        training.watch.advance(1, step.tokens);
        training.cursor.round_step += 1;
        training.save_if_due()?;
    }
    Ok(())
}

/// DPO's reference is the round's starting model. It comes from the trainer and not from the
/// rollouts, so that the first margin is zero rather than the gap between the two.
fn take_references(training: &mut Training, examples: &mut [Example]) -> Result<()> {
    let ranks = &training.setup.ranks;
    let mut chunks: Vec<_> = examples.chunks_mut(REFERENCES_AT_ONCE * ranks.world_size()).collect();
    chunks.retain(|some| some.iter().any(|example| matches!(example, Example::Dpo { .. })));
    if chunks.is_empty() {
        return Ok(());
    }
    training.watch.begin("taking the reference", 0, chunks.iter().map(|some| some.len()).sum());
    for some in chunks {
        let logprobs =
            training.model.trainer.logprobs_in(ranks, &some.iter().collect::<Vec<_>>())?;
        for (example, logprobs) in some.iter_mut().zip(logprobs) {
            if let Example::Dpo { chosen, reference, .. } = example {
                let (chosen, rejected) = logprobs.split_at(chosen.len());
                *reference = [chosen.iter().sum(), rejected.iter().sum()];
            }
        }
        training.watch.advance(some.len(), some.iter().map(Example::tokens).sum());
    }
    Ok(())
}

/// Logs how far the engine, which samples and serves, is from the trainer.
fn check_gap(training: &mut Training, examples: &[Example]) -> Result<()> {
    let some: Vec<_> = examples.iter().take(GAP_EXAMPLES).collect();
    // A save while it was being scored has logged it.
    if some.is_empty() || std::mem::replace(&mut training.cursor.compared, true) {
        return Ok(());
    }
    let gap = training.model.gap(&some)?;
    warn_of_gap(training, gap.mean);
    training.record("gap", gap)
}
