//! The files that an index was made from, to tell which have changed since.
//!
//! The list is in the cache, since an index is passed around and must hold no local path. Without
//! the list, every file is read again and nothing is said of the index's age.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use hopscotch_documents::{Corpus, File, Files};
use hopscotch_search::Index;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cache;
use crate::input::first_bytes;
use crate::output::Output;
use crate::report::{Unit, note, progress, quoted};

/// Some file systems keep times only this finely, so a newer file may change and keep its time.
const COARSEST_TIME: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
pub struct Sources {
    /// The start of the index, which has its checksum.
    index: Vec<u8>,
    /// Another build of this program may read a file otherwise.
    program: Option<Stamp>,
    /// The files and folders that were named.
    roots: Vec<OsString>,
    files: Vec<Source>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    path: String,
    name: String,
    stamp: Option<Stamp>,
    /// Of its bytes, if they could be read.
    digest: Option<[u8; 32]>,
    /// Its passages in the index, if it was read and other files had no bearing on them.
    rows: Option<Range<usize>>,
    warnings: Vec<String>,
    /// Why it could not be read.
    refusal: Option<String>,
}

/// What changes when a file does.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    bytes: u64,
    modified: SystemTime,
    /// Of the inode, which a copy that keeps its time cannot keep.
    changed: (i64, i64),
}

impl Sources {
    /// The list of the index at `path`, unless another index has taken its place.
    pub fn of(path: &Path) -> Option<Self> {
        let sources: Self = serde_json::from_slice(&std::fs::read(place(path).ok()?).ok()?).ok()?;
        (first_bytes(path, Index::HEADER_BYTES).ok()? == sources.index).then_some(sources)
    }

    /// Reads `files`, except those that are as they were when the `old` index was made.
    pub fn read(files: &Files, old: Option<(&Index, Self)>) -> Result<(Corpus, Self)> {
        let program = Stamp::of_program();
        let old = old.filter(|(_, sources)| program.is_some() && sources.program == program);
        let known = old.as_ref().map(|(_, sources)| sources.by_path()).unwrap_or_default();
        let (mut progress, mut sources) = (progress("Reading files", Unit::Items), Vec::new());
        let corpus = files.read_with(|file, corpus| {
            progress(sources.len() as u64, files.iter().len() as u64);
            let mut source = Source::of(file);
            let earlier = known.get(&*source.path).filter(|it| it.name == file.name);
            let stored = earlier.zip(old.as_ref()).and_then(|(earlier, (index, _))| {
                Some((*earlier, index.passages().get(earlier.rows.clone()?)?))
            });
            let (rows, warnings) = (corpus.passages().len(), corpus.warnings().len());
            let added = match stored {
                Some((earlier, passages))
                    if earlier.is_current(file)
                        && corpus.add_again(&file.name, passages, &earlier.warnings) =>
                {
                    source.digest = earlier.digest;
                    Ok(true)
                }
                _ => file.bytes().and_then(|bytes| {
                    source.digest = Some(Sha256::digest(&bytes).into());
                    corpus.add(&file.name, &bytes).map(|()| corpus.stands_alone(&file.name))
                }),
            };
            source.rows = matches!(added, Ok(true)).then(|| rows..corpus.passages().len());
            source.warnings = corpus.warnings()[warnings..].to_vec();
            source.refusal = added.as_ref().err().map(ToString::to_string);
            sources.push(source);
            added.map(drop)
        })?;
        let roots = files.roots().iter().map(|root| std::path::absolute(root).map(OsString::from));
        let roots = roots.collect::<Result<_, _>>()?;
        Ok((corpus, Self { index: Vec::new(), program, roots, files: sources }))
    }

    /// Keeps the list for the index that has been written at `path`.
    pub fn keep(mut self, path: &Path) -> Result<()> {
        self.index = first_bytes(path, Index::HEADER_BYTES)?;
        Output::check(&place(path)?)?.write_bytes(&serde_json::to_vec(&self)?)
    }

    /// For an index that is meant to stay as it is.
    #[cfg(feature = "train")]
    pub fn forget(path: &Path) {
        _ = place(path).map(std::fs::remove_file);
    }

    /// Whether this build of the program made the index from the files as they now are.
    pub fn are_current(&self) -> bool {
        self.program == Stamp::of_program() && self.changes().is_empty()
    }

    /// Reminds the user of the files that could not be read.
    pub fn note_refusals(&self) {
        let mut refusals = self.files.iter().flat_map(|source| &source.refusal);
        match (refusals.next(), refusals.count()) {
            (None, _) => {}
            (Some(only), 0) => note(format_args!("Skipped {only}")),
            (Some(first), more) => note(format_args!("Skipped {first} (and {more} more)")),
        }
    }

    /// Says so if the index at `path` is older than its files.
    pub fn note_age(path: &Path) {
        let Some(sources) = Self::of(path) else { return };
        let (roots, gone): (Vec<_>, Vec<_>) =
            sources.roots.iter().map(Path::new).partition(|root| root.exists());
        if let ([], [first, ..]) = (&roots[..], &gone[..]) {
            let (index, first) = (path.display(), first.display());
            return note(format_args!("{index} may be out of date: {first} has moved or gone."));
        }
        let [first, rest @ ..] = &sources.changes()[..] else { return };
        let others = match rest.len() {
            0 => String::new(),
            more => format!(", and {more} more changed"),
        };
        let roots = roots.into_iter().map(quoted);
        note(format_args!(
            "{} is older than its files: {first}{others}. To update it: hopscotch index {} --out {}",
            path.display(),
            roots.collect::<Vec<_>>().join(" "),
            quoted(path)
        ));
    }

    /// A phrase for each file that has changed, come or gone.
    fn changes(&self) -> Vec<String> {
        let (known, mut seen, mut changes) = (self.by_path(), HashSet::new(), Vec::new());
        for files in self.roots.iter().filter_map(|root| Files::find(&[root]).ok()) {
            let unseen = files.iter().filter(|file| seen.insert(whole(&file.path)));
            changes.extend(unseen.filter_map(|file| match known.get(&*whole(&file.path)) {
                None => Some(format!("{} is new", file.name)),
                Some(earlier) if earlier.is_current(file) => None,
                Some(earlier) => Some(format!("{} has changed", earlier.name)),
            }));
        }
        let gone = self.files.iter().filter(|source| !seen.contains(&source.path));
        changes.extend(gone.map(|source| format!("{} is gone", source.name)));
        changes
    }

    fn by_path(&self) -> HashMap<&str, &Source> {
        self.files.iter().map(|source| (source.path.as_str(), source)).collect()
    }
}

impl Source {
    /// Taken before the file is read, so that a change meanwhile is seen later.
    fn of(file: &File) -> Self {
        let is_settled =
            |stamp: &Stamp| stamp.modified.elapsed().is_ok_and(|it| it > COARSEST_TIME);
        let stamp = Stamp::of(&file.path).filter(is_settled);
        let (path, name) = (whole(&file.path), file.name.clone());
        Self { path, name, stamp, digest: None, rows: None, warnings: Vec::new(), refusal: None }
    }

    fn is_current(&self, file: &File) -> bool {
        let digest = || Some(Sha256::digest(file.bytes().ok()?).into());
        (self.stamp.is_some() && self.stamp == Stamp::of(&file.path)) || self.digest == digest()
    }
}

impl Stamp {
    fn of_program() -> Option<Self> {
        Self::of(&std::env::current_exe().ok()?)
    }

    fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (file.ctime(), file.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        // An earlier time could not be stored.
        let modified = file.modified().ok()?.max(SystemTime::UNIX_EPOCH);
        Some(Self { bytes: file.len(), modified, changed })
    }
}

fn whole(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}

fn place(index: &Path) -> Result<PathBuf> {
    let key = cache::lasting_key([index.canonicalize()?.as_os_str().as_encoded_bytes()]);
    Ok(cache::private_folder()?.join(key).with_extension("sources"))
}
