//! Finding the files under some paths, and reading them into a corpus.

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use crate::read::Format;
use crate::{Corpus, Error, FORMATS, Result};

/// The files that some paths stand for.
#[derive(Debug, Default)]
pub struct Files {
    /// Each with whether it was named, rather than found in a folder.
    readable: Vec<(PathBuf, bool)>,
    unsupported: Vec<PathBuf>,
}

impl Files {
    /// Lists files as given, and a folder's in order of name, without those that are hidden or
    /// behind a link to a folder. Nothing is read yet, so a wrong path is refused at once.
    pub fn find(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut files = Self::default();
        for path in paths.iter().map(AsRef::as_ref) {
            let (name, before) = (path.display().to_string(), files.readable.len());
            if path.metadata().map_err(|error| unreadable(path, error))?.is_dir() {
                files.walk(path)?;
            } else {
                Format::of(&name)?;
                files.readable.push((path.to_owned(), true));
            }
            if files.readable.len() == before {
                let problem = format!("this folder has no file to index; give it some {FORMATS}");
                return Err(Error::file(&name, problem));
            }
        }
        Ok(files)
    }

    fn walk(&mut self, folder: &Path) -> Result<()> {
        let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| unreadable(folder, error))?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(DirEntry::file_name);
        for path in entries.iter().map(DirEntry::path) {
            if path.is_dir() {
                if !path.is_symlink() {
                    self.walk(&path)?;
                }
            } else if path.is_file() && Format::of(&path.to_string_lossy()).is_ok() {
                self.readable.push((path, false));
            } else {
                self.unsupported.push(path);
            }
        }
        Ok(())
    }

    /// The files that will be read, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.readable.iter().map(|(path, _)| path.as_path())
    }

    /// A folder's files that are passed over for their format.
    pub fn unsupported(&self) -> &[PathBuf] {
        &self.unsupported
    }

    /// Reads them, reporting files done and in all. A folder's file that is unusable as a whole
    /// becomes one of the corpus's warnings; a named one, or a bad record in any, is an error.
    pub fn read(&self, mut progress: impl FnMut(usize, usize)) -> Result<Corpus> {
        let mut corpus = Corpus::new();
        for (done, (path, is_named)) in self.readable.iter().enumerate() {
            progress(done, self.readable.len());
            let bytes = std::fs::read(path).map_err(|error| unreadable(path, error));
            match bytes.and_then(|bytes| corpus.add(&path.display().to_string(), &bytes)) {
                Err(error @ Error::File { .. }) if !is_named => {
                    corpus.warnings.push(format!("Skipped {error}"))
                }
                added => added?,
            }
        }
        Ok(corpus)
    }
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::file(&path.display().to_string(), format!("cannot read it: {error}; check the path"))
}
