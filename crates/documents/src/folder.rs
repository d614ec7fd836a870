//! Finding the files under some paths, and reading them into a corpus.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use crate::{Corpus, Error, Format, Result};

/// The files that some paths stand for.
#[derive(Debug, Default)]
pub struct Files {
    readable: Vec<Readable>,
    unsupported: Vec<PathBuf>,
    /// A folder's links that lead out of it.
    outside: Vec<PathBuf>,
}

#[derive(Debug)]
struct Readable {
    path: PathBuf,
    /// What its passages call it. An index is passed around, so it holds none of the folders above the one given.
    name: String,
    /// Rather than found in a folder.
    is_named: bool,
}

impl Files {
    /// Lists files as given, and a folder's in order of name, without those that are hidden or
    /// behind a link out of it. Nothing is read yet, so a wrong path is refused at once.
    pub fn find(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut files = Self::default();
        let last = |path: &Path| {
            let own = path.file_name().map(OsStr::to_owned);
            own.or_else(|| Some(path.canonicalize().ok()?.file_name()?.to_owned()))
        };
        let lasts: Vec<_> = paths.iter().map(|path| last(path.as_ref())).collect();
        let are_distinct = lasts.iter().collect::<HashSet<_>>().len() == lasts.len();
        for (path, last) in paths.iter().map(AsRef::as_ref).zip(lasts) {
            let short = last.filter(|_| are_distinct).unwrap_or(path.into());
            let short = short.to_string_lossy();
            let (name, before) = (path.display().to_string(), files.readable.len());
            if path.metadata().map_err(|error| unreadable(path, error))?.is_dir() {
                let root = path.canonicalize().map_err(|error| unreadable(path, error))?;
                files.walk(&root, path, short.trim_end_matches('/'))?;
            } else {
                Format::of(&name)?;
                let (path, name) = (path.into(), short.into());
                files.readable.push(Readable { path, name, is_named: true });
            }
            if files.readable.len() == before {
                let problem = match files.outside.iter().find(|link| link.starts_with(path)) {
                    Some(link) => {
                        format!("this folder has no file of its own: {}", leads_out(link))
                    }
                    None => {
                        format!("this folder has no file to index; give it some {}", Format::NAMES)
                    }
                };
                return Err(Error::file(&name, problem));
            }
        }
        Ok(files)
    }

    fn walk(&mut self, root: &Path, folder: &Path, short: &str) -> Result<()> {
        let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| unreadable(folder, error))?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(DirEntry::file_name);
        for path in entries.iter().map(DirEntry::path) {
            let name = format!("{short}/{}", path.file_name().unwrap_or_default().display());
            if path.is_symlink() && path.canonicalize().is_ok_and(|it| !it.starts_with(root)) {
                self.outside.push(path);
            } else if path.is_dir() {
                // A link's folder is walked under its own name.
                if !path.is_symlink() {
                    self.walk(root, &path, &name)?;
                }
            } else if path.is_file() && Format::of(&path.to_string_lossy()).is_ok() {
                self.readable.push(Readable { path, name, is_named: false });
            } else {
                self.unsupported.push(path);
            }
        }
        Ok(())
    }

    /// The files that will be read, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.readable.iter().map(|file| file.path.as_path())
    }

    /// A folder's files that are passed over for their format.
    pub fn unsupported(&self) -> &[PathBuf] {
        &self.unsupported
    }

    /// Reads them, reporting files done and in all. A folder's file that is unusable
    /// becomes one of the corpus's warnings; a named one is an error.
    pub fn read(&self, mut progress: impl FnMut(usize, usize)) -> Result<Corpus> {
        let mut corpus = Corpus::new();
        corpus
            .warnings
            .extend(self.outside.iter().map(|link| format!("Skipped {}", leads_out(link))));
        for (done, Readable { path, name, is_named }) in self.readable.iter().enumerate() {
            progress(done, self.readable.len());
            let bytes = hopscotch_data::read_file(path).map_err(|error| unreadable(path, error));
            match bytes.and_then(|bytes| corpus.add(name, &bytes)) {
                Err(error) if !is_named => corpus.warnings.push(format!("Skipped {error}")),
                added => added?,
            }
        }
        Ok(corpus)
    }
}

fn leads_out(link: &Path) -> String {
    format!("{}, a link that leads out of the folder; name it too to index it", link.display())
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::file(&path.display().to_string(), format!("cannot read it: {error}; check the path"))
}
