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
    roots: Vec<PathBuf>,
    readable: Vec<File>,
    unsupported: Vec<PathBuf>,
    /// A folder's links that lead out of it.
    outside: Vec<PathBuf>,
    /// Why folders within one could not be listed.
    closed: Vec<Error>,
}

/// A file in a format that can be read.
#[derive(Debug)]
pub struct File {
    /// Where it is.
    pub path: PathBuf,
    /// What its passages call it. An index is passed around, so it holds none of the folders above the one given.
    pub name: String,
    /// Rather than found in a folder.
    is_named: bool,
}

impl File {
    /// Its contents.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        hopscotch_data::read_file(&self.path).map_err(|error| unreadable(&self.path, error))
    }
}

impl Files {
    /// Lists files as given, and a folder's in order of name, without those that are hidden or
    /// behind a link out of it. Nothing is read yet, so a wrong path is refused at once.
    pub fn find(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let roots = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut files = Self { roots, ..Self::default() };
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
                files.readable.push(File { path, name, is_named: true });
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
        // Office marks an open file by another, whose name starts with `~$`.
        let is_hidden = |name: &[u8]| name.starts_with(b".") || name.starts_with(b"~$");
        entries.retain(|entry| !is_hidden(entry.file_name().as_encoded_bytes()));
        entries.sort_by_key(DirEntry::file_name);
        for path in entries.iter().map(DirEntry::path) {
            let name = format!("{short}/{}", path.file_name().unwrap_or_default().display());
            if path.is_symlink() && path.canonicalize().is_ok_and(|it| !it.starts_with(root)) {
                self.outside.push(path);
            } else if path.is_dir() {
                // A link's folder is walked under its own name.
                if !path.is_symlink()
                    && let Err(error) = self.walk(root, &path, &name)
                {
                    self.closed.push(error);
                }
            } else if (path.is_file() || !path.exists())
                && Format::of(&path.to_string_lossy()).is_ok()
            {
                self.readable.push(File { path, name, is_named: false });
            } else {
                self.unsupported.push(path);
            }
        }
        Ok(())
    }

    /// The files and folders that were named.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The files that will be read, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &File> {
        self.readable.iter()
    }

    /// A folder's files that are passed over for their format.
    pub fn unsupported(&self) -> &[PathBuf] {
        &self.unsupported
    }

    /// Reads them. A folder's file that is unusable becomes one of the corpus's warnings; a named
    /// one is an error.
    pub fn read(&self) -> Result<Corpus> {
        self.read_with(|file, corpus| corpus.add(&file.name, &file.bytes()?))
    }

    /// The same, where `add` puts each file in the corpus.
    pub fn read_with(
        &self,
        mut add: impl FnMut(&File, &mut Corpus) -> Result<()>,
    ) -> Result<Corpus> {
        let mut corpus = Corpus::new();
        let links = self.outside.iter().map(|link| leads_out(link));
        let skipped = links.chain(self.closed.iter().map(Error::to_string));
        corpus.warnings.extend(skipped.map(|why| format!("Skipped {why}")));
        for file in &self.readable {
            match add(file, &mut corpus) {
                Err(error) if !file.is_named => corpus.warnings.push(format!("Skipped {error}")),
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
    let cure = if error.kind() == io::ErrorKind::NotFound { "; check the path" } else { "" };
    Error::file(&path.display().to_string(), format!("cannot read it: {error}{cure}"))
}
