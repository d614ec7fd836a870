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
mod metrics;
mod policy;
mod setup;
mod sft;
mod state;
mod tensorboard;
mod watch;

use std::io::Write;
use std::path::Path;
use std::time::Instant;

use serde_json::json;
use sha2::{Digest, Sha256};

pub use data::Data;
pub use evaluate::{Difference, Evaluation, Share};
use folder::Folder;
pub use folder::check_folder;
use metrics::Metrics;
use policy::Policy;
pub use policy::workload;
pub use setup::Setup;
use state::Cursor;
use watch::Watch;
pub use watch::{Report, Status};

use crate::error::{AtPath, require};
use crate::recipe::{Stage, Work};
use crate::{Example, Result};

struct Run<'a> {
    setup: &'a Setup,
    folder: Folder,
    policy: Policy,
    cursor: Cursor,
    metrics: Metrics,
    watch: Watch<'a>,
    saved: Instant,
}

/// Runs `setup`'s recipe in `folder`, going on from wherever it stopped. Returns every score on dev.
pub fn train(
    setup: &Setup,
    folder: &Path,
    mut observer: impl FnMut(Report),
) -> Result<Vec<Evaluation>> {
    let mut run = Run::open(setup, folder, Watch::new(&mut observer))?;
    let stages = setup.recipe.stages.iter();
    let rounds = stages.flat_map(|stage| (0..stage.rounds()).map(move |round| (stage, round)));
    for (stage, round) in rounds.skip(run.cursor.round) {
        if run.cursor.step == 0 && setup.recipe.dev.before {
            run.watch.status.stage = "start".into();
            run.evaluate()?;
        }
        run.watch.status.stage = stage.round_name(round);
        let examples = run.examples(stage, round)?;
        run.learn(&stage.learning, &examples)?;
        run.evaluate()?;
        run.check_gap(&examples)?;
        run.cursor =
            Cursor { round: run.cursor.round + 1, prepared: false, round_step: 0, ..run.cursor };
        run.save()?;
    }
    Ok(run.cursor.scores)
}

impl<'a> Run<'a> {
    fn open(setup: &'a Setup, path: &Path, mut watch: Watch<'a>) -> Result<Self> {
        let (recipe, provenance) = (&setup.recipe, policy::provenance(setup)?);
        let (folder, earlier) = Folder::open(path, recipe)?;
        let prompts = if provenance.pack_text.is_some() { "prompts.toml" } else { &recipe.prompts };
        let index = recipe.index.as_deref().or(setup.data.searches().then_some("sample"));
        let manifest = json!({
            "version": folder::VERSION, "recipe": setup.name, "model": recipe.model,
            "fingerprint": provenance.fingerprint, "quant": provenance.quant, "tuning": recipe.tuning,
            "method": provenance.method, "prompts": prompts, "index": index,
            "retriever": recipe.retriever, "dev": setup.data.dev_digest(),
            "pack": digest(setup.pack.toml()),
        });
        match earlier {
            Some(earlier) => check_same(path, &earlier, &manifest)?,
            None => folder.write_bytes(folder::MANIFEST, format!("{manifest:#}\n").as_bytes())?,
        }
        if let Some(text) = &provenance.pack_text {
            folder.write_bytes(prompts, text.as_bytes())?;
        }
        folder.write_bytes(folder::RECIPE, recipe.to_toml()?.as_bytes())?;

        let mut policy = Policy::load(setup, provenance)?;
        policy.trainer.passes = setup.passes;
        let cursor = state::restore(&folder, &mut policy.trainer)?.unwrap_or_default();
        if cursor.step > 0 {
            watch.note(format!("Going on from step {}", cursor.step));
        }
        if setup.data.leaked > 0 {
            let leaked = setup.data.leaked;
            watch.note(format!("{leaked} training questions are in dev too, and are left out."));
        }
        watch.status.dev = cursor.scores.last().map(|score| score.em);
        let metrics = Metrics::open(&folder, cursor.logged)?;
        let mut run = Self { setup, folder, policy, cursor, metrics, watch, saved: Instant::now() };
        if run.cursor.step == 0 {
            run.save()?;
        }
        Ok(run)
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
            Work::Sft(sft) => self.make_lessons(sft)?,
            Work::AceSearcher(play) => self.make_pairs(play, round)?,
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
        if self.cursor.step > 0 {
            self.policy.write(&self.folder, "last")?;
        }
        self.cursor.logged = self.metrics.settle()?;
        state::save(&self.folder, &self.cursor, &self.policy.trainer)?;
        self.saved = Instant::now();
        Ok(())
    }

    /// The most tokens in an example.
    fn longest(&self) -> usize {
        self.setup.recipe.max_tokens.min(self.policy.trainer.network.config.context)
    }
}

/// Refuses to go on if a file that the recipe names is no longer what it was.
fn check_same(path: &Path, earlier: &serde_json::Value, now: &serde_json::Value) -> Result<()> {
    let inputs = [("fingerprint", "model"), ("pack", "prompt pack"), ("dev", "dev questions")];
    inputs.into_iter().try_for_each(|(key, what)| {
        require(earlier[key] == now[key], || {
            format!(
                "the {what} changed after {} was begun; put back what was there, or give --out a \
                 new folder",
                path.display()
            )
        })
    })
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
