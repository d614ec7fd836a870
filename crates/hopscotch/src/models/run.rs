//! The folder that `train` leaves, as far as running and exporting its checkpoint need it.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use hopscotch_formats::{RunManifest, Tuning};

use crate::input::read_text;
use crate::report::note;

/// A training run's folder.
pub struct RunFolder {
    pub path: PathBuf,
    pub manifest: RunManifest,
}

/// One of a run's two checkpoints.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Which {
    /// The one that scored best on the dev questions
    Best,
    /// The latest one
    Last,
}

impl RunFolder {
    /// The run in `folder`, or `None` if that is some other file or folder.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RunManifest::FILE);
        if !path.is_file() {
            return Ok(None);
        }
        let mut manifest = RunManifest::parse(&read_text(&path)?)
            .map_err(|error| anyhow!("{} {error}", path.display()))?;
        // An index made of the run's documents lies in its folder.
        let own = manifest.index.as_ref().map(|index| folder.join(index)).filter(|it| it.is_file());
        manifest.index = own.or(manifest.index);
        Ok(Some(Self { path: folder.to_owned(), manifest }))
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

    /// The last checkpoint's file or else the best's, if either has been written.
    #[cfg(feature = "train")]
    pub fn any_checkpoint(&self) -> Option<PathBuf> {
        [Which::Last, Which::Best].map(|it| self.file(it)).into_iter().find(|file| file.is_file())
    }

    fn file(&self, which: Which) -> PathBuf {
        let name = if which == Which::Best { "best" } else { "last" };
        let kind = if self.manifest.tuning == Tuning::Lora { "adapter" } else { "gguf" };
        self.path.join(format!("{name}.{kind}"))
    }
}
