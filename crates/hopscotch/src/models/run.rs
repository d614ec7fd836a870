//! The folder that `train` leaves, as far as running and exporting its checkpoint need it.
//!
//! It is read here, and not by the trainer's crate, because the binary also builds without that.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hopscotch_agent::Method;
use hopscotch_model::Dtype;
use hopscotch_search::Mode;
use serde::Deserialize;
use serde_json::Value;

use crate::input::read_text;
use crate::terminal::note;

const MANIFEST: &str = "run.json";
const VERSION: u64 = 1;

/// A training run's settings.
#[derive(Deserialize)]
pub struct Run {
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(default)]
    pub recipe: String,
    /// The base, as `--model` takes it.
    pub model: String,
    pub quant: Option<Dtype>,
    pub tuning: Tuning,
    pub method: Option<Method>,
    /// A built-in pack, or a file in the folder.
    pub prompts: Option<String>,
    /// As `--index` takes it.
    pub index: Option<PathBuf>,
    pub retriever: Option<Mode>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tuning {
    Lora,
    Full,
}

/// One of a run's two checkpoints.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Which {
    /// The one that scored best on the dev questions
    Best,
    /// The latest one
    Last,
}

impl Run {
    /// The run in `folder`, or `None` if that is some other file or folder.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        if !path.is_file() {
            return Ok(None);
        }
        let damaged = || format!("{} is damaged; restore it, or train again", path.display());
        let json: Value = serde_json::from_str(&read_text(&path)?).with_context(damaged)?;
        ensure!(
            json.get("settings").is_none() || json.get("tuning").is_some(),
            "{} is a run of `eval`, which has no checkpoint; give a folder from `hopscotch train`",
            folder.display()
        );
        ensure!(
            json["version"] == VERSION,
            "{} has version {} and this Hopscotch reads version {VERSION}; use the release that wrote it",
            path.display(),
            json["version"]
        );
        let run = Self::deserialize(json).with_context(damaged)?;
        // An index made of the run's documents lies in its folder.
        let own =
            |index: PathBuf| Some(folder.join(&index)).filter(|it| it.is_file()).unwrap_or(index);
        Ok(Some(Self { folder: folder.to_owned(), index: run.index.map(own), ..run }))
    }

    /// The run that `file` is a checkpoint of, if it lies in one.
    pub fn around(file: &Path) -> Option<Self> {
        let run = Self::find(file.parent()?).ok()??;
        [Which::Best, Which::Last].iter().any(|&which| run.file(which) == file).then_some(run)
    }

    /// The file of a checkpoint. Left unsaid, it is the best, or before any evaluation the last.
    pub fn checkpoint(&self, which: Option<Which>) -> Result<PathBuf> {
        let (wanted, last) = (self.file(which.unwrap_or(Which::Best)), self.file(Which::Last));
        if wanted.is_file() {
            return Ok(wanted);
        }
        if !last.is_file() {
            bail!(
                "{} is missing, so the run has saved no checkpoint; resume it with `hopscotch train`",
                last.display()
            );
        }
        note(format_args!(
            "There is no {} yet, so the last checkpoint stands in.",
            wanted.display()
        ));
        Ok(last)
    }

    fn file(&self, which: Which) -> PathBuf {
        let name = if which == Which::Best { "best" } else { "last" };
        let kind = if self.tuning == Tuning::Lora { "adapter" } else { "gguf" };
        self.folder.join(format!("{name}.{kind}"))
    }
}
