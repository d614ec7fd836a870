//! Drafts: files and folders that are written under another name, and renamed once they are whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Lists a draft for [`discard_drafts`] until it is dropped.
#[derive(Debug)]
pub struct Unfinished(PathBuf);

impl Unfinished {
    /// Makes a file or folder and lists it at the path that `create` gives, as one step. A draft
    /// that was made while the others were being discarded would stay, and keep its folder too.
    pub fn create<T>(create: impl FnOnce() -> io::Result<(PathBuf, T)>) -> io::Result<(Self, T)> {
        let mut drafts = unfinished();
        let (path, made) = create()?;
        drafts.push(path.clone());
        Ok((Self(path), made))
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        unfinished().retain(|path| *path != self.0);
    }
}

/// Deletes every draft, for a process that is about to end by a signal. Writers then wait for ever,
/// so that none begins another or reports the loss of its own.
pub fn discard_drafts() {
    let drafts = unfinished();
    // A folder's drafts go before it, so that none is renamed while the folder is being emptied.
    for path in drafts.iter().rev() {
        _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    std::mem::forget(drafts);
}

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives a draft the owner, group and mode of the file that it will replace, if there is one.
#[cfg(unix)]
pub fn inherit_access(draft: &File, replaced: &Path) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let Ok(old) = replaced.metadata() else { return };
    // Only root can give a file away. Another group must not get the old one's rights.
    _ = fchown(draft, Some(old.uid()), None);
    let kept = if fchown(draft, None, Some(old.gid())).is_ok() { 0o777 } else { 0o707 };
    // Some file systems have no modes.
    _ = draft.set_permissions(fs::Permissions::from_mode(old.mode() & kept));
}

/// Elsewhere a file takes its folder's rights.
#[cfg(not(unix))]
pub fn inherit_access(_draft: &File, _replaced: &Path) {}
