//! The run folder: whose it is, and files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use hopscotch_formats::RunManifest;
use hopscotch_grad::ProcessGroup;

use crate::error::{AtPath, require};
use crate::{Error, Recipe, Result};

pub(super) const RECIPE: &str = "recipe.toml";
pub(super) const PROMPTS: &str = "prompts.toml";
/// The index that is made of a recipe's `corpus`, in the run's folder.
pub const CORPUS_INDEX: &str = "corpus.index";
const LOCK: &str = ".lock";
/// What a run makes before it has learned or played anything.
const PREPARATIONS: [&str; 5] =
    ["examples", "dev", "best.adapter", "best.gguf", super::state::FILE];

/// A run's folder, which no other process is training in. What any rank but the leader writes
/// goes nowhere.
pub(super) struct Folder {
    path: PathBuf,
    pub ranks: ProcessGroup,
    _lock: Option<File>,
}

/// Makes the folder, and keeps other trainers out of it until the result is dropped. [`train`](crate::train)
/// does this itself; call it to write there beforehand.
pub fn lock_folder(path: &Path) -> Result<File> {
    fs::create_dir_all(path).at(path)?;
    let lock = File::options().create(true).append(true).open(path.join(LOCK)).at(path)?;
    // Some network file systems have no locks; go on without one there.
    if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
        let shown = path.display();
        return Err(Error::Invalid(format!("another process is training in {shown}")));
    }
    Ok(lock)
}

/// Refuses a folder that `recipe` cannot start or go on in. It writes nothing.
pub fn check_folder(path: &Path, recipe: &Recipe) -> Result<()> {
    inspect(path, recipe).map(drop)
}

/// The prompt pack that the run in `path` has been trained with, if it has.
pub fn stored_pack(path: &Path) -> Option<PathBuf> {
    Some(path.join(PROMPTS)).filter(|pack| has_work(path) && pack.is_file())
}

/// The index of its `corpus` that the run in `path` has been trained with, if it has.
pub fn stored_index(path: &Path) -> Option<PathBuf> {
    Some(path.join(CORPUS_INDEX)).filter(|index| has_work(path) && index.is_file())
}

fn has_work(path: &Path) -> bool {
    ["last.adapter", "last.gguf", "groups", "playing"].iter().any(|name| path.join(name).exists())
}

/// The manifest of the run to go on with, or `None` to begin.
fn inspect(path: &Path, recipe: &Recipe) -> Result<Option<RunManifest>> {
    let (shown, manifest_path) = (path.display(), path.join(RunManifest::FILE));
    require(!path.is_file(), || format!("{shown} is a file; give --out a folder"))?;
    if !manifest_path.exists() {
        let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
        let is_ours = |name: &str| name.starts_with('.') || name.starts_with(CORPUS_INDEX);
        let is_empty = entries.all(|entry| is_ours(&entry.file_name().to_string_lossy()));
        require(is_empty, || {
            format!("{shown} holds files and is not a run; give --out a new folder")
        })?;
        return Ok(None);
    }
    let manifest = RunManifest::parse(&fs::read_to_string(&manifest_path).at(&manifest_path)?)
        .map_err(|error| Error::Invalid(format!("{} {error}", manifest_path.display())))?;
    let has_work = has_work(path);
    let recipe_path = path.join(RECIPE);
    if !has_work && !recipe_path.exists() {
        return Ok(None);
    }
    let state = path.join(super::state::FILE);
    require(!has_work || state.exists(), || {
        format!(
            "{} is missing, so the run cannot go on; restore it, or start a new run from this \
             one's checkpoint with --adapter or --model",
            state.display()
        )
    })?;
    let (name, text) = (recipe_path.display().to_string(), fs::read_to_string(&recipe_path));
    let begun = Recipe::parse(&name, &text.at(&recipe_path)?, &[""; 0])?;
    let departures = recipe.departures_from(&begun, |round| {
        let is_in = |kind| {
            path.join(kind).join(round).exists()
                || path.join(format!("{kind}/{round}.jsonl")).exists()
        };
        ["examples", "groups", "playing", "questions"].into_iter().any(is_in)
    });
    require(departures.is_empty() || !has_work, || {
        format!(
            "{shown} was begun with other settings: {}. Go on with `hopscotch train {shown} --out \
             {shown}`, or give --out a new folder",
            departures.join("; ")
        )
    })?;
    Ok(departures.is_empty().then_some(manifest))
}

impl Folder {
    /// Also gives the manifest, if there is a run to go on with.
    pub fn open(
        path: &Path,
        recipe: &Recipe,
        ranks: ProcessGroup,
    ) -> Result<(Self, Option<RunManifest>)> {
        if !ranks.is_main() {
            return Ok((Self { path: path.to_owned(), ranks, _lock: None }, None));
        }
        inspect(path, recipe)?;
        let lock = lock_folder(path)?;
        let manifest = inspect(path, recipe)?;
        if manifest.is_none() {
            for stale in PREPARATIONS.map(|name| path.join(name)).iter().filter(|it| it.exists()) {
                if stale.is_dir() { fs::remove_dir_all(stale) } else { fs::remove_file(stale) }
                    .at(stale)?;
            }
        }
        Ok((Self { path: path.to_owned(), ranks, _lock: Some(lock) }, manifest))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, |file, path| file.write_all(bytes).at(path))
    }

    /// Writes each of `entries` as a line of JSON.
    pub fn write_lines(
        &self,
        name: &str,
        entries: impl IntoIterator<Item: serde::Serialize>,
    ) -> Result<()> {
        self.write(name, |file, path| {
            entries.into_iter().try_for_each(|entry| {
                serde_json::to_writer(&mut *file, &entry).at(path)?;
                file.write_all(b"\n").at(path)
            })
        })
    }

    /// Fills a draft, and renames it once it is on the disk. A killed run's draft is overwritten.
    pub fn write(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>, &Path) -> Result<()>,
    ) -> Result<()> {
        if !self.ranks.is_main() {
            return Ok(());
        }
        let (path, draft) = (self.join(name), self.join(".partial"));
        path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
        let mut file = BufWriter::with_capacity(1 << 20, File::create(&draft).at(&path)?);
        let written = fill(&mut file, &path)
            .and_then(|()| file.into_inner().at(&path)?.sync_all().at(&path))
            .and_then(|()| fs::rename(&draft, &path).at(&path));
        written.inspect_err(|_| _ = fs::remove_file(&draft))
    }
}
