//! The run folder: whose it is, and what its files are called.

use std::io::ErrorKind;

use hopscotch_data::{Lock, Storage};
use hopscotch_formats::RunManifest;
use serde::Serialize;

use super::state;
use crate::error::{AtFile, invalid, require};
use crate::{Recipe, Result};

pub(super) const RECIPE: &str = "recipe.toml";
/// The prompt pack, in the run's folder.
pub const PROMPTS: &str = "prompts.toml";
/// The index that is made of a recipe's `corpus`, in the run's folder.
pub const CORPUS_INDEX: &str = "corpus.index";
/// What a run makes before it has learned or played anything.
const PREPARATIONS: [&str; 5] = ["examples", "dev", "best.adapter", "best.gguf", state::FILE];

/// Keeps other trainers out until the result is dropped. [`train`](crate::train) does this itself;
/// call it to write there beforehand.
pub fn lock_folder(files: &dyn Storage) -> Result<Lock> {
    match files.lock() {
        Err(error) if error.kind() == ErrorKind::WouldBlock => {
            Err(invalid(format!("another process is training in {}", files.describe(""))))
        }
        lock => lock.at(files, ""),
    }
}

/// Refuses a folder that `recipe` cannot start or go on in, and says whether it would go on from
/// saved weights. It writes nothing.
pub fn check_folder(files: &dyn Storage, recipe: &Recipe) -> Result<bool> {
    Ok(inspect(files, recipe)?.is_some() && files.is_file(state::FILE))
}

/// Whether the run has been trained with its own copy of [`PROMPTS`] or [`CORPUS_INDEX`].
pub fn has_stored(files: &dyn Storage, name: &str) -> bool {
    has_work(files) && files.is_file(name)
}

/// Locks the folder, and gives the manifest if there is a run to go on with.
pub(super) fn take(files: &dyn Storage, recipe: &Recipe) -> Result<(Lock, Option<RunManifest>)> {
    // Before the lock too, which would leave a file in a folder that is refused.
    inspect(files, recipe)?;
    let lock = lock_folder(files)?;
    let manifest = inspect(files, recipe)?;
    if manifest.is_none() {
        PREPARATIONS.iter().try_for_each(|stale| files.remove(stale).at(files, stale))?;
    }
    Ok((lock, manifest))
}

/// `done` batches of the round came before.
pub(crate) fn batch_file(kind: &str, round: &str, done: usize) -> String {
    format!("{kind}/{round}/batch-{}.jsonl", done + 1)
}

pub(super) fn write_bytes(files: &dyn Storage, name: &str, bytes: &[u8]) -> Result<()> {
    files.write(name, &mut |file| file.write_all(bytes)).at(files, name)
}

/// Writes each of `entries` as a line of JSON.
pub(crate) fn write_lines(
    files: &dyn Storage,
    name: &str,
    entries: impl IntoIterator<Item: Serialize>,
) -> Result<()> {
    let mut entries = entries.into_iter();
    let written = files.write(name, &mut |file| {
        entries.try_for_each(|entry| {
            serde_json::to_writer(&mut *file, &entry)?;
            file.write_all(b"\n")
        })
    });
    written.at(files, name)
}

fn has_work(files: &dyn Storage) -> bool {
    let is_work =
        |name: &String| ["last.adapter", "last.gguf", "groups", "playing"].contains(&&**name);
    files.list("").iter().any(is_work)
}

/// The manifest of the run to go on with, or `None` to begin.
fn inspect(files: &dyn Storage, recipe: &Recipe) -> Result<Option<RunManifest>> {
    let text = |name| files.open(name).and_then(std::io::read_to_string).at(files, name);
    let shown = files.describe("");
    require(!files.is_file(""), || format!("{shown} is a file; give --out a folder"))?;
    if !files.is_file(RunManifest::FILE) {
        let is_ours = |name: &String| name.starts_with('.') || name.starts_with(CORPUS_INDEX);
        require(files.list("").iter().all(is_ours), || {
            format!("{shown} holds files and is not a run; give --out a new folder")
        })?;
        return Ok(None);
    }
    let manifest = RunManifest::parse(&text(RunManifest::FILE)?)
        .map_err(|error| invalid(format!("{} {error}", files.describe(RunManifest::FILE))))?;
    let has_work = has_work(files);
    if !has_work && !files.is_file(RECIPE) {
        return Ok(None);
    }
    require(!has_work || files.is_file(state::FILE), || {
        format!(
            "{} is missing, so the run cannot go on; restore it, or start a new run from this \
             one's checkpoint with --adapter or --model",
            files.describe(state::FILE)
        )
    })?;
    let begun = Recipe::parse(&files.describe(RECIPE), &text(RECIPE)?, &[""; 0])?;
    let traces =
        ["examples", "groups", "playing", "questions"].map(|kind| files.list(kind)).concat();
    let departures = recipe.departures_from(&begun, |round| {
        traces.iter().any(|name| name.trim_end_matches(".jsonl") == round)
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
