//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use hopscotch_data::{Unfinished, inherit_access};
use tempfile::NamedTempFile;

const SYNC_EVERY: Duration = Duration::from_millis(10);
const PARTIAL: &str = ".partial";
/// How many `tempfile` puts in a name.
const RANDOM_LETTERS: usize = 6;

/// A place that was writable when it was checked, before the long work that fills it.
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// Checks that `path` can be written, making its folder if need be.
    pub fn check(path: &Path) -> Result<Self> {
        let shown = path.display();
        if path.is_dir() || path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            bail!("cannot write {shown}: it is a folder; name a file inside it");
        }
        ensure!(path.is_file() || !path.exists(), "cannot write {shown}: it is not a plain file");
        // Writing through a link replaces its target, not the link.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path));
        let output = Self { path: path.with_context(|| format!("cannot write \"{shown}\""))? };
        let (listed, probe) = output
            .temporary()
            .with_context(|| format!("cannot write {shown}; choose another folder"))?;
        drop((probe, listed));
        remove_abandoned(output.folder(), &output.prefix(), PARTIAL);
        Ok(output)
    }

    /// Refuses to overwrite a file that the work reads.
    pub fn keep(&self, input: &Path) -> Result<()> {
        let same = input.canonicalize().is_ok_and(|input| input == self.path);
        ensure!(!same, "{} is both read and written; give --out another name", input.display());
        Ok(())
    }

    /// Starts writing beside the destination, which is untouched until [`Draft::finish`].
    pub fn begin(self) -> Result<Draft> {
        let (_unfinished, temporary) =
            self.temporary().with_context(|| cannot_write(&self.path))?;
        inherit_access(temporary.as_file(), &self.path);
        let writer = BufWriter::with_capacity(1 << 20, temporary);
        Ok(Draft { writer, path: self.path, _unfinished })
    }

    /// Writes bytes that are already in memory.
    pub fn write_bytes(self, bytes: &[u8]) -> Result<()> {
        let mut draft = self.begin()?;
        draft.writer.write_all(bytes).with_context(|| cannot_write(&draft.path))?;
        draft.finish()
    }

    /// Writes a large file as `fill` makes it.
    pub fn write(
        self,
        fill: impl FnOnce(&mut BufWriter<NamedTempFile>) -> std::io::Result<()>,
    ) -> Result<()> {
        let mut draft = self.begin()?;
        let write = |writer: &mut BufWriter<NamedTempFile>| {
            let file = writer.get_ref().as_file().try_clone()?;
            let (filling, filled) = mpsc::channel::<()>();
            // The disk takes the start of a large file while the rest is being made.
            let sync = move || {
                while filled.recv_timeout(SYNC_EVERY) == Err(RecvTimeoutError::Timeout) {
                    file.sync_data()?;
                }
                Ok(())
            };
            let (syncing, written) = (std::thread::Builder::new().spawn(sync)?, fill(writer));
            drop(filling);
            written.and(syncing.join().expect("syncing does not panic"))
        };
        write(&mut draft.writer).with_context(|| cannot_write(&draft.path))?;
        draft.finish()
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    fn prefix(&self) -> String {
        format!(".{}.", self.path.file_name().unwrap_or_default().to_string_lossy())
    }

    fn temporary(&self) -> std::io::Result<(Unfinished, NamedTempFile)> {
        // Opened by us so that it gets the user's usual permissions, not a temporary file's.
        let create = |path: &Path| {
            let file = File::create_new(path).inspect(claim)?;
            // Another writer took it for abandoned before it was claimed. This error asks for a new name.
            if path.exists() { Ok(file) } else { Err(std::io::ErrorKind::AlreadyExists.into()) }
        };
        Unfinished::create(|| {
            fs::create_dir_all(self.folder())?;
            let (folder, prefix) = (self.folder(), self.prefix());
            let file =
                tempfile::Builder::new().prefix(&prefix).suffix(PARTIAL).make_in(folder, create)?;
            Ok((file.path().to_owned(), file))
        })
    }
}

/// Marks a draft as in use for as long as it is open. Some file systems cannot.
pub fn claim(draft: &File) {
    _ = draft.lock();
}

/// Deletes the drafts of that name that killed writers left: those that surely nobody [claims](claim).
pub fn remove_abandoned(folder: &Path, prefix: &str, suffix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let random = name.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
        let is_draft = random.is_some_and(|random| {
            random.len() == RANDOM_LETTERS && random.bytes().all(|it| it.is_ascii_alphanumeric())
        });
        // NFS locks only what is open for writing.
        let open = || File::options().read(true).write(path.is_file()).open(&path);
        // The lock is held until the draft is gone, so a writer that claims it then sees that.
        if is_draft
            && let Ok(draft) = open()
            && draft.try_lock().is_ok()
        {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

/// A file being written. It is deleted if it is dropped.
pub struct Draft {
    pub writer: BufWriter<NamedTempFile>,
    pub path: PathBuf,
    _unfinished: Unfinished,
}

impl Draft {
    /// Gives the file its real name.
    pub fn finish(self) -> Result<()> {
        let rename = || -> std::io::Result<_> {
            let temporary = self.writer.into_inner()?;
            temporary.as_file().sync_all()?;
            Ok(temporary.persist(&self.path)?)
        };
        rename().map(drop).with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Holds `path` as a lock between processes until the result is dropped.
pub fn lock(path: &Path, waiting_for: &str) -> Result<File> {
    let file = fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
        .and_then(|()| {
            File::options().read(true).write(true).create(true).truncate(false).open(path)
        })
        .with_context(|| cannot_write(path))?;
    // Some network file systems have no locks; go on without one there.
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        crate::report::note(format_args!("Waiting for another process to finish {waiting_for}"));
        file.lock().with_context(|| format!("cannot lock {}", path.display()))?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writers_of_one_file_do_not_delete_each_others_drafts() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main");
        let write = || (0..300).try_for_each(|_| Output::check(&path)?.write_bytes(b"whole"));
        std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(write)).map(|writer| writer.join().unwrap().unwrap())
        });
        assert_eq!(fs::read(path).unwrap(), b"whole");
    }
}
