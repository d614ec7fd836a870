//! A run: a recipe's stages, from a base model to a scored checkpoint.
//!
//! Each round does its stage's work, and is scored. Whatever a kill loses is done again, and on
//! the CPU to the same bits.

mod data;
mod dev;
mod encoder;
pub(crate) mod episodes;
mod evaluate;
pub(crate) mod folder;
mod manifest;
mod metrics;
pub(crate) mod mixing;
mod model;
mod passages;
pub(crate) mod questions;
mod report;
mod sets;
mod setup;
mod shared;
mod state;
mod stop;
mod tensorboard;
mod training;
mod watch;

use hopscotch_data::Storage;
use hopscotch_formats::{Evaluation, Tuning};
use sha2::{Digest, Sha256};

pub use data::Data;
pub(crate) use evaluate::evaluate;
pub(crate) use model::{Precision, Weights, cache_bytes};
pub use report::REPORT;
pub use setup::Setup;
pub use shared::SharedStorage;
pub use stop::Stop;
pub(crate) use training::Training;
pub use watch::{Report, Status, clock};

use crate::Result;
use crate::recipe::START;

/// Runs `setup`'s recipe in `folder`, going on from wherever it stopped. Returns every score on dev.
pub fn train(
    setup: &Setup,
    folder: &dyn Storage,
    mut observer: impl FnMut(Report),
) -> Result<Vec<Evaluation>> {
    train_by(setup, folder, &mut observer, &|training| training.stage().kind.run(training))
}

/// The loop over the rounds, with `work` as what each does.
pub(crate) fn train_by(
    setup: &Setup,
    folder: &dyn Storage,
    observer: &mut dyn FnMut(Report),
    work: &dyn Fn(&mut Training) -> Result<()>,
) -> Result<Vec<Evaluation>> {
    setup.check()?;
    let (passages, rounds) = (passages::Passages::new(setup)?, setup.recipe.rounds());
    let files = SharedStorage::new(folder, &setup.ranks);
    let training = &mut Training::open(setup, &passages, &rounds, &files, observer)?;
    if training.is_resumed {
        training.note(format!("Resuming this run. Going on from step {}", training.cursor.step));
    }
    if training.cursor.step == 0 {
        training.save()?;
        training.watch.status.stage = START.into();
        if setup.recipe.dev.before {
            evaluate(training)?;
        }
    }
    for round in rounds.iter().skip(training.cursor.round) {
        training.watch.status.stage.clone_from(&round.name);
        if round.opens && training.cursor.round_step == 0 {
            training.cursor.stage_began = training.cursor.step;
        }
        if round.stage.kind.is_starved(training, round.stage)? {
            training.note(format!("{} was given no questions, and is passed over.", round.name));
            if round.stage.kind.gives_questions() {
                questions::hand_on(training, &[])?;
            }
        } else {
            work(training)?;
        }
        end_round(training)?;
    }
    report::write(training)?;
    Ok(std::mem::take(&mut training.cursor.scores))
}

fn end_round(training: &mut Training) -> Result<()> {
    let (recipe, name, stage) = (&training.setup.recipe, training.name(), training.stage());
    let later = &training.rounds[training.cursor.round + 1..];
    let is_last = !later.iter().any(|later| later.stage.kind.trains_solver());
    if stage.kind.trains_solver() && (stage.learning.score || is_last) {
        evaluate(training)?;
    }
    if let Some(weights) = stage.kind.info().trains {
        // A whole model is too large to keep for every round.
        if recipe.tuning == Tuning::Lora {
            training.model.write(weights, training.files, &format!("rounds/{name}"))?;
        }
        if !stage.kind.only_plays(recipe) && training.cursor.step == training.cursor.round_began {
            training.cursor.idle_rounds.push(name.to_owned());
        }
    }
    training.model.parked.remove(&Weights::Reference);
    training.cursor.next_round();
    training.save()
}

/// Draws that depend on the run's seed and their purpose alone, and so need not be saved.
pub(crate) fn random(seed: u64, purpose: &str) -> fastrand::Rng {
    fastrand::Rng::with_seed(hash(&format!("{seed} {purpose}")))
}

fn digest(text: &str) -> String {
    format!("{:016x}", hash(text))
}

pub(crate) fn hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
}
