//! A run: a recipe's stages, from a base model to a scored checkpoint.
//!
//! Each round makes its examples, learns from them, and is scored. Whatever a kill loses is done
//! again, and on the CPU to the same bits.

mod acesearcher;
mod data;
mod episodes;
mod evaluate;
mod folder;
mod journal;
mod learn;
mod manifest;
mod metrics;
mod mixing;
mod policy;
mod scores;
mod sets;
mod setup;
mod sft;
mod state;
mod tensorboard;
mod watch;

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use sha2::{Digest, Sha256};

pub use data::Data;
use folder::Folder;
pub use folder::{check_folder, stored_pack};
use metrics::Metrics;
use policy::Policy;
pub(crate) use policy::cache_bytes;
pub use scores::{Difference, Evaluation, Scores, SetScores};
pub use setup::Setup;
use state::Cursor;
use watch::Watch;
pub use watch::{Report, Status};

use crate::error::AtPath;
use crate::recipe::{START, Stage, Work};
use crate::{Error, Example, Result, Tuning};

struct Run<'a> {
    setup: &'a Setup,
    folder: Folder,
    policy: Policy,
    cursor: Cursor,
    metrics: Metrics,
    watch: Watch<'a>,
    saved: Instant,
    saved_step: Option<usize>,
}

/// Runs `setup`'s recipe in `folder`, going on from wherever it stopped. Returns every score on dev.
pub fn train(
    setup: &Setup,
    folder: &Path,
    mut observer: impl FnMut(Report),
) -> Result<Vec<Evaluation>> {
    setup.recipe.check().map_err(Error::Invalid)?;
    let mut run = Run::open(setup, folder, Watch::new(&mut observer))?;
    for (_, stage, round) in setup.recipe.rounds().skip(run.cursor.round) {
        if run.cursor.step == 0 && setup.recipe.dev.before {
            run.watch.status.stage = START.into();
            run.evaluate()?;
        }
        run.begin_round(stage, round);
        let examples = run.examples(stage, round)?;
        run.learn(&stage.learning, &examples)?;
        run.evaluate()?;
        run.check_gap(&examples)?;
        run.end_round()?;
    }
    Ok(run.cursor.scores)
}

impl<'a> Run<'a> {
    fn open(setup: &'a Setup, path: &Path, mut watch: Watch<'a>) -> Result<Self> {
        let provenance = manifest::provenance(setup)?;
        let (folder, earlier) = Folder::open(path, &setup.recipe)?;
        manifest::write(&folder, setup, &provenance, earlier)?;
        let mut policy = Policy::load(setup, provenance)?;
        policy.trainer.passes = setup.passes;
        let cursor = state::restore(&folder, &mut policy.trainer)?.unwrap_or_default();
        if cursor.step > 0 {
            watch.note(format!("Going on from step {}", cursor.step));
        }
        watch.status.dev = cursor.scores.last().map(|score| score.scores.accuracy);
        let metrics = Metrics::open(&folder, cursor.logged)?;
        let saved = Instant::now();
        let mut run =
            Self { setup, folder, policy, cursor, metrics, watch, saved, saved_step: None };
        if run.cursor.step == 0 {
            run.save()?;
        }
        Ok(run)
    }

    fn begin_round(&mut self, stage: &Stage, round: usize) {
        self.watch.status.stage = stage.round_name(round);
        if round == 0 && self.cursor.round_step == 0 {
            self.cursor.stage_began = self.cursor.step;
        }
    }

    fn end_round(&mut self) -> Result<()> {
        // A whole model is too large to keep for every round.
        if self.setup.recipe.tuning == Tuning::Lora {
            self.policy.write(&self.folder, &format!("rounds/{}", self.watch.status.stage))?;
        }
        self.cursor.round += 1;
        (self.cursor.prepared, self.cursor.round_step) = (false, 0);
        self.save()
    }

    /// The round's examples. They are kept, so that a resumed run learns from the very same.
    fn examples(&mut self, stage: &Stage, round: usize) -> Result<Vec<Example>> {
        let name = format!("examples/{}.jsonl", stage.round_name(round));
        let mut examples = Vec::new();
        if self.cursor.prepared {
            journal::read_lines(&self.folder.join(&name), |example| examples.push(example))?;
            return Ok(examples);
        }
        examples = match &stage.work {
            Work::Sft(sft) => self.make_lessons(&stage.draw, sft)?,
            Work::AceSearcher(play) => self.make_pairs(&stage.draw, play, round)?,
        };
        self.folder.write(&name, |file, path| {
            examples.iter().try_for_each(|example| {
                serde_json::to_writer(&mut *file, example).at(path)?;
                file.write_all(b"\n").at(path)
            })
        })?;
        self.cursor.prepared = true;
        self.save()?;
        Ok(examples)
    }

    fn save(&mut self) -> Result<()> {
        if self.cursor.step > 0 && self.saved_step != Some(self.cursor.step) {
            self.policy.write(&self.folder, "last")?;
        }
        self.cursor.logged = self.metrics.settle()?;
        state::save(&self.folder, &self.cursor, &self.policy.trainer)?;
        (self.saved, self.saved_step) = (Instant::now(), Some(self.cursor.step));
        Ok(())
    }

    /// The most tokens in an example.
    fn longest(&self) -> usize {
        self.setup.recipe.max_tokens.min(self.policy.trainer.network.config.context)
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
