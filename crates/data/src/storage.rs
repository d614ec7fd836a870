//! The one way in which long work reaches its files, so that they need not be on a disk.

use std::any::Any;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use crate::{Unfinished, inherit_access};

/// Files by name. A name's folders are parted by `/`, and are made as they are needed.
pub trait Storage {
    /// What a message calls `name`. The empty name is the whole storage.
    fn describe(&self, name: &str) -> String;

    /// Whether there is such a file.
    fn is_file(&self, name: &str) -> bool;

    /// The files and folders directly in `folder`, without its name.
    fn list(&self, folder: &str) -> Vec<String>;

    /// Opens a file to read.
    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>>;

    /// Replaces a file by what `fill` writes: whole, or not at all.
    fn write(&self, name: &str, fill: Fill) -> io::Result<()>;

    /// Cuts a file to at most `keep` bytes, and gives its length and a writer that adds to it. What
    /// has been flushed outlasts a crash.
    fn append(&self, name: &str, keep: u64) -> io::Result<(u64, Box<dyn Write>)>;

    /// Deletes a file or a folder, if there is one.
    fn remove(&self, name: &str) -> io::Result<()>;

    /// A whole file.
    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(name)?.read_to_end(&mut bytes).map(|_| bytes)
    }

    /// Keeps other processes out until the result is dropped, or fails with `WouldBlock`. A storage
    /// that only one process can reach needs no lock.
    fn lock(&self) -> io::Result<Lock> {
        Ok(None)
    }
}

/// Whatever holds a storage's lock, if it has one.
pub type Lock = Option<Box<dyn Any>>;

/// Writes a file's contents.
pub type Fill<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// A folder on disk. The default is the current one. An absolute name stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Directory(PathBuf);

impl Directory {
    /// The folder at `path`, which is made when something is written.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    fn path(&self, name: &str) -> PathBuf {
        if name.is_empty() { self.0.clone() } else { self.0.join(name) }
    }

    fn path_to_write(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).map(|()| path)
    }
}

impl Storage for Directory {
    fn describe(&self, name: &str) -> String {
        self.path(name).display().to_string()
    }

    fn is_file(&self, name: &str) -> bool {
        self.path(name).is_file()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(BufReader::new(File::open(self.path(name))?)))
    }

    /// Fills a draft, and renames it once it is on the disk. A killed writer's draft is replaced.
    fn write(&self, name: &str, fill: Fill) -> io::Result<()> {
        let (path, draft) = (self.path_to_write(name)?, self.path(".partial"));
        // That one may have been given another file's mode.
        _ = fs::remove_file(&draft);
        let (_unfinished, file) =
            Unfinished::create(|| Ok((draft.clone(), File::create(&draft)?)))?;
        let mut file = BufWriter::with_capacity(1 << 20, file);
        inherit_access(file.get_ref(), &path);
        let written = fill(&mut file)
            .and_then(|()| file.into_inner()?.sync_all())
            .and_then(|()| fs::rename(&draft, path));
        written.inspect_err(|_| _ = fs::remove_file(&draft))
    }

    fn append(&self, name: &str, keep: u64) -> io::Result<(u64, Box<dyn Write>)> {
        // Windows cannot shorten a file that was opened to append.
        let path = self.path_to_write(name)?;
        let file = File::options().create(true).write(true).truncate(false).open(&path)?;
        let length = keep.min(file.metadata()?.len());
        file.set_len(length)?;
        Ok((length, Box::new(Synced(File::options().append(true).open(path)?))))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        match self.path(name) {
            path if path.is_dir() => fs::remove_dir_all(path),
            path if path.exists() => fs::remove_file(path),
            _ => Ok(()),
        }
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        crate::read_file(&self.path(name))
    }

    fn lock(&self) -> io::Result<Lock> {
        let lock = File::options().create(true).append(true).open(self.path_to_write(".lock")?)?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Err(io::ErrorKind::WouldBlock.into()),
            // Some network file systems have no locks; go on without one there.
            _ => Ok(Some(Box::new(lock))),
        }
    }
}

/// A file whose `flush` waits for the disk.
struct Synced(File);

impl Write for Synced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.sync_data()
    }
}
