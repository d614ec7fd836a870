//! Hopscotch's own cache: things that it made and can make again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::env;
use crate::output::{Output, lock};
use crate::report::note;

/// `HOPSCOTCH_CACHE`, else `hopscotch` in the user's cache folder.
pub fn folder() -> Result<PathBuf> {
    let user_cache = || {
        env::path("XDG_CACHE_HOME").or_else(|| match std::env::consts::OS {
            "windows" => env::path("LOCALAPPDATA"),
            "macos" => Some(std::env::home_dir()?.join("Library/Caches")),
            _ => Some(std::env::home_dir()?.join(".cache")),
        })
    };
    env::path("HOPSCOTCH_CACHE")
        .or_else(|| Some(user_cache()?.join("hopscotch")))
        .context("there is no home folder to keep a cache in")
}

/// The part of it that holds the user's own text and paths, which only they may read.
pub fn private_folder() -> Result<PathBuf> {
    let (folder, mut builder) = (folder()?.join("documents"), std::fs::DirBuilder::new());
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&folder)
        .with_context(|| format!("cannot write {}", folder.display()))?;
    Ok(folder)
}

/// A short name for a cached file's inputs. It changes with the program's version too.
pub fn key(inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    hashed(env!("CARGO_PKG_VERSION"), inputs)
}

/// The same, for what outlasts a version.
pub fn lasting_key(inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    hashed("", inputs)
}

fn hashed(prefix: &str, inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new_with_prefix(prefix);
    for input in inputs {
        hash.update((input.as_ref().len() as u64).to_le_bytes());
        hash.update(input);
    }
    format!("{:x}", hash.finalize())[..16].to_owned()
}

/// The cached file `name`, as `read` opens it. `write` makes it first when it is missing or damaged.
/// `None` means that it could not be written, as on a full disk, which the user has been told.
pub async fn get_or_write<T>(
    name: &str,
    read: impl AsyncFn(&Path) -> Result<T>,
    write: impl AsyncFnOnce(Output) -> Result<()>,
) -> Option<T> {
    let get = async || -> Result<T> {
        let path = folder()?.join(name);
        if let Ok(value) = read(&path).await {
            return Ok(value);
        }
        let _guard = lock(&path.with_added_extension("lock"), name)?;
        // Another process may have made it while we waited for the lock.
        if let Ok(value) = read(&path).await {
            return Ok(value);
        }
        write(Output::check(&path)?).await?;
        read(&path).await
    };
    let go_on = |error: &anyhow::Error| {
        note(format_args!(
            "Going on without a cache ({error:#}). Set HOPSCOTCH_CACHE for quicker starts."
        ))
    };
    get().await.inspect_err(go_on).ok()
}
