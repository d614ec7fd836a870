//! The file of a checkpoint that is given by name: a shipped one, or one that has been retired.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use hopscotch_checkpoints::{Retired, Shipped, WEIGHTS};
use hopscotch_model::Adapter;

use crate::report::quoted;
use crate::{cache, installed};

/// Whether `name` is a checkpoint's, and so is not taken for a path.
pub fn is_checkpoint(name: &str) -> bool {
    Shipped::find(name).is_some() || Retired::find(name).is_some()
}

/// The retired checkpoint called `name`, if its file has not been fetched.
#[cfg(feature = "train")]
pub fn absent(name: &str) -> Option<Retired> {
    Retired::find(name).filter(|retired| find_file(&retired.address(), None).is_none())
}

/// The adapter of the checkpoint called `name`, if that is one's name.
pub fn open_checkpoint(name: &str) -> Result<Option<Adapter>> {
    let file = match (Shipped::find(name), Retired::find(name)) {
        (Some(shipped), _) => match shipped.embedded() {
            Some(bytes) => return Ok(Some(Adapter::from_compact(name, bytes)?)),
            None => shipped_file(shipped, &shipped.source_folder())?,
        },
        (None, Some(retired)) => retired_file(retired)?,
        (None, None) => return Ok(None),
    };
    Ok(Some(Adapter::open_path(&file)?))
}

fn shipped_file(shipped: &Shipped, source: &Path) -> Result<PathBuf> {
    let (Shipped { name, base, .. }, address) = (shipped, shipped.address());
    if let Some(file) = find_file(&address, Some(source.join(WEIGHTS))) {
        return Ok(file);
    }
    Err(anyhow!(
        "{name}, the checkpoint of {base}, is not in this binary, beside it, or in the source that \
         it was built from. Copy crates/checkpoints/shipped/{name}/{WEIGHTS} from a clone of \
         Hopscotch, or {address} from its release archive, to {}. For the untrained model, give \
         --adapter none",
        quoted(&in_cache(&address)?)
    ))
}

fn retired_file(retired: Retired) -> Result<PathBuf> {
    let (Retired { name, base, .. }, address) = (retired, retired.address());
    if let Some(file) = find_file(&address, None) {
        return Ok(file);
    }
    let successor = Shipped::best(base, Default::default()).map_or("best", |it| it.name);
    let file = in_cache(&address)?;
    let (folder, file) = (quoted(file.parent().unwrap_or(&file)), quoted(&file));
    Err(anyhow!(
        "{name} is retired, and {successor} takes its place. The name works again once you get \
         its file from release {}. In a clone of Hopscotch, run\n  \
         mkdir -p {folder} && {} > {file}\nor, with that release's binary,\n  \
         hopscotch export --adapter {name} --format adapter --out {file}",
        Retired::RELEASE,
        retired.git_show(),
    ))
}

/// What came with this binary goes before what may have been left by another.
fn find_file(address: &str, source: Option<PathBuf>) -> Option<PathBuf> {
    let archived = installed::archive_folders().map(|folder| folder.join(address));
    let others = [source, in_cache(address).ok(), Some(installed::page().join(address))];
    // A `git show` that fails leaves an empty file.
    let is_there = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
    archived.chain(others.into_iter().flatten()).find(is_there)
}

/// A whole path, since the command that writes it is run from another folder.
fn in_cache(address: &str) -> Result<PathBuf> {
    Ok(std::path::absolute(cache::folder()?.join(address))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_that_is_nowhere_says_where_to_get_it_and_how_to_do_without() {
        let lost = Shipped { name: "lost", ..*Shipped::find("large").unwrap() };
        let message = shipped_file(&lost, &lost.source_folder()).unwrap_err().to_string();
        let target = in_cache("checkpoints/lost/weights.adapter").unwrap();
        for phrase in ["shipped/lost/weights.adapter", &quoted(&target), "--adapter none"] {
            assert!(message.contains(phrase), "{message}");
        }
    }
}
