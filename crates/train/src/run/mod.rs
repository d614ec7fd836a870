//! A run: a recipe's stages, from a base model to a scored checkpoint.
//!
//! Each round does its stage's work, and is scored. Whatever a kill loses is done again, and on
//! the CPU to the same bits.

mod corpus;
mod data;
mod dev;
mod encoder;
mod episodes;
mod evaluate;
mod folder;
mod journal;
mod learn;
mod manifest;
mod metrics;
mod mixing;
mod online;
mod policy;
mod questions;
mod report;
mod sets;
mod setup;
mod stages;
mod state;
mod tensorboard;
mod watch;

use std::path::Path;
use std::time::Instant;

use hopscotch_data::Question;
use hopscotch_formats::{Evaluation, Tuning};
use sha2::{Digest, Sha256};

use corpus::Corpus;
pub use data::Data;
use folder::Folder;
pub use folder::{CORPUS_INDEX, check_folder, lock_folder, stored_index, stored_pack};
use metrics::Metrics;
pub use online::sampled_reply;
pub(crate) use policy::cache_bytes;
use policy::{Policy, Role};
pub use report::REPORT;
pub use setup::Setup;
use state::Cursor;
use watch::Watch;
pub use watch::{Report, Status, clock};

use crate::Result;
use crate::recipe::{Frozen, Round, START, Work};

struct Run<'a> {
    setup: &'a Setup,
    corpus: &'a Corpus<'a>,
    /// Each with its set's name.
    dev: &'a [(String, Question)],
    rounds: &'a [Round<'a>],
    folder: Folder,
    policy: Policy,
    cursor: Cursor,
    metrics: Metrics,
    watch: Watch<'a>,
    saved: Instant,
    saved_step: Option<usize>,
    /// Steps in a row whose gradient was not finite.
    skips: usize,
}

/// Runs `setup`'s recipe in `folder`, going on from wherever it stopped. Returns every score on dev.
pub fn train(
    setup: &Setup,
    folder: &Path,
    mut observer: impl FnMut(Report),
) -> Result<Vec<Evaluation>> {
    setup.check()?;
    let provenance = manifest::provenance(setup)?;
    let corpus = Corpus::new(setup)?;
    let (folder, earlier) = Folder::open(folder, &setup.recipe, setup.ranks.clone())?;
    manifest::write(&folder, setup, &provenance, earlier)?;
    let mut watch = Watch::new(&mut observer);
    let dev = dev::questions(setup, &corpus, &folder, &mut watch)?;
    let mut policy = Policy::load(setup, provenance)?;
    let cursor = state::restore(&folder, &mut policy)?.unwrap_or_default();
    let mut run = Run {
        setup,
        corpus: &corpus,
        dev: &dev,
        rounds: &setup.recipe.rounds(),
        metrics: Metrics::open(&folder, cursor.logged)?,
        folder,
        policy,
        cursor,
        watch,
        saved: Instant::now(),
        saved_step: None,
        skips: 0,
    };
    run.begin()?;
    for round in run.rounds.iter().skip(run.cursor.round) {
        run.begin_round(round);
        run.work(round)?;
        run.end_round(round)?;
    }
    run.write_report()?;
    Ok(run.cursor.scores)
}

impl Run<'_> {
    fn begin(&mut self) -> Result<()> {
        self.watch.status.dev = self.cursor.scores.last().map(|score| score.scores.accuracy);
        if self.cursor.step > 0 {
            self.watch.note(format!("Going on from step {}", self.cursor.step));
            return Ok(());
        }
        self.save()?;
        self.watch.status.stage = START.into();
        if self.setup.recipe.dev.before { self.evaluate() } else { Ok(()) }
    }

    fn begin_round(&mut self, round: &Round) {
        self.watch.status.stage.clone_from(&round.name);
        if round.opens && self.cursor.round_step == 0 {
            self.cursor.stage_began = self.cursor.step;
        }
    }

    fn end_round(&mut self, round: &Round) -> Result<()> {
        let work = &round.stage.work;
        let later = &self.rounds[self.cursor.round + 1..];
        let is_last = !later.iter().any(|later| later.stage.work.trains_solver());
        if work.trains_solver() && (round.stage.learning.score || is_last) {
            self.evaluate()?;
        }
        // A whole model is too large to keep for every round.
        if work.learns() && self.setup.recipe.tuning == Tuning::Lora {
            let role = if work.trains_solver() { Role::Solver } else { Role::Proposer };
            self.policy.write(role, &self.folder, &format!("rounds/{}", round.name))?;
        }
        let only_plays =
            matches!(work, Work::Cafe(_)) && self.setup.recipe.frozen == Some(Frozen::Agent);
        if work.learns() && !only_plays && self.cursor.step == self.cursor.round_began {
            self.cursor.idle_rounds.push(round.name.clone());
        }
        self.policy.parked.remove(&Role::Reference);
        self.cursor.next_round();
        self.save()
    }

    fn save(&mut self) -> Result<()> {
        if self.cursor.step > 0 && self.saved_step != Some(self.cursor.step) {
            self.policy.write(Role::Solver, &self.folder, "last")?;
            if self.policy.parked.contains_key(&Role::Proposer) {
                self.policy.write(Role::Proposer, &self.folder, "proposer")?;
            }
        }
        self.cursor.logged = self.metrics.settle()?;
        state::save(&self.folder, &self.cursor, &self.policy)?;
        (self.saved, self.saved_step) = (Instant::now(), Some(self.cursor.step));
        Ok(())
    }

    fn save_if_due(&mut self) -> Result<()> {
        let is_due = self.saved.elapsed().as_secs() >= self.setup.recipe.save_seconds;
        if is_due { self.save() } else { Ok(()) }
    }

    /// Logs `values` under the present round and step.
    fn record(&mut self, kind: &str, values: impl serde::Serialize) -> Result<()> {
        self.metrics.record(kind, &self.watch.status.stage, self.cursor.step, values)
    }

    /// The most tokens in an example.
    fn longest(&self) -> usize {
        self.setup.recipe.max_tokens.min(self.policy.trainer.config().context)
    }
}

/// Draws that depend on the run's seed and their purpose alone, and so need not be saved.
fn random(seed: u64, purpose: &str) -> fastrand::Rng {
    fastrand::Rng::with_seed(hash(&format!("{seed} {purpose}")))
}

fn digest(text: &str) -> String {
    format!("{:016x}", hash(text))
}

fn hash(text: &str) -> u64 {
    Sha256::digest(text).iter().take(8).fold(0, |number, &byte| number << 8 | u64::from(byte))
}
