//! A folder of exported files. They are drafted out of sight and then moved in, and only files that
//! an earlier export listed are ever replaced or deleted, so a `.git` or `CNAME` there survives.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_data::{Unfinished, inherit_access};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::output::{Output, claim, remove_abandoned};

const LIST: &str = ".hopscotch-export.json";
const DRAFT: &str = ".hopscotch-draft-";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct List {
    version: u32,
    format: String,
    files: BTreeSet<String>,
}

pub struct Folder {
    path: PathBuf,
    draft: TempDir,
    _claim: Option<fs::File>,
    _unfinished: Unfinished,
    format: &'static str,
    /// In the order written, which is the order in which they appear.
    files: Vec<String>,
    earlier: BTreeSet<String>,
}

impl Folder {
    /// Checks that `path` is new, empty or an earlier export in this format, and none of `inputs`.
    pub fn begin<'a>(
        path: &Path,
        format: &'static str,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        let shown = path.display();
        ensure!(
            path.is_dir() || !path.exists(),
            "{shown} is a file, and --format {format} writes a folder; give --out another name"
        );
        for input in inputs {
            let same = input
                .canonicalize()
                .is_ok_and(|input| path.canonicalize().is_ok_and(|path| path == input));
            ensure!(!same, "{shown} is both read and written; give --out another name");
        }
        let names = fs::read_dir(path).into_iter().flatten().flatten();
        let names: Vec<_> =
            names.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        let earlier = earlier_files(path, format);
        ensure!(
            earlier.is_some() || names.iter().all(|name| name.starts_with('.')),
            "{shown} holds files and is not an earlier export with --format {format}; give --out a new or empty folder"
        );
        // A killed export's draft may hold documents that this one leaves out.
        for name in names.iter().filter(|name| name.starts_with(DRAFT)) {
            _ = fs::remove_dir_all(path.join(name));
        }
        let draft = || {
            let whole = std::path::absolute(path)?;
            let home = whole.parent().filter(|_| !whole.exists()).unwrap_or(&whole);
            let suffix = format!(".{}", whole.file_name().unwrap_or_default().display());
            fs::create_dir_all(home)?;
            whole.parent().inspect(|beside| remove_abandoned(beside, DRAFT, &suffix));
            let draft = tempfile::Builder::new().prefix(DRAFT).suffix(&suffix).tempdir_in(home)?;
            Ok((draft.path().to_owned(), draft))
        };
        let (_unfinished, draft) = Unfinished::create(draft)
            .with_context(|| format!("cannot write {shown}; choose another folder"))?;
        let earlier = earlier.unwrap_or_default();
        let _claim = fs::File::open(draft.path()).ok().inspect(claim);
        Ok(Self {
            path: path.to_owned(),
            draft,
            _claim,
            _unfinished,
            format,
            files: Vec::new(),
            earlier,
        })
    }

    /// A place for the file `name`, which may lie in a sub-folder.
    pub fn file(&mut self, name: &str) -> Result<Output> {
        self.files.push(name.to_owned());
        Output::check(&self.draft.path().join(name))
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.file(name)?.write_bytes(bytes)
    }

    /// Where the files lie until they are moved in.
    pub fn draft(&self) -> &Path {
        self.draft.path()
    }

    /// Moves the files into place, and gives their paths.
    pub fn finish(self) -> Result<Vec<PathBuf>> {
        self.move_in().with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(self.files.iter().map(|name| self.path.join(name)).collect())
    }

    fn move_in(&self) -> Result<()> {
        let files: BTreeSet<String> = self.files.iter().cloned().collect();
        if !self.path.exists() {
            self.write_list(self.draft.path(), files)?;
            return Ok(fs::rename(self.draft.path(), &self.path)?);
        }
        // Listed first, so that the next export can tidy up after this one wherever it is stopped.
        self.write_list(&self.path, &files | &self.earlier)?;
        for name in &self.files {
            let (draft, target) = (self.draft.path().join(name), self.path.join(name));
            inherit_access(&fs::File::open(&draft)?, &target);
            target.parent().map(fs::create_dir_all).transpose()?;
            fs::rename(draft, target)?;
        }
        for stale in self.earlier.difference(&files).map(|name| self.path.join(name)) {
            if stale.is_file() {
                fs::remove_file(&stale)?;
            }
            // This succeeds only for a sub-folder that is now empty.
            _ = stale.parent().map(fs::remove_dir);
        }
        self.write_list(&self.path, files)
    }

    fn write_list(&self, folder: &Path, files: BTreeSet<String>) -> Result<()> {
        let list = List { version: VERSION, format: self.format.into(), files };
        Output::check(&folder.join(LIST))?.write_bytes(&serde_json::to_vec_pretty(&list)?)
    }
}

fn earlier_files(folder: &Path, format: &str) -> Option<BTreeSet<String>> {
    let list: List = serde_json::from_slice(&fs::read(folder.join(LIST)).ok()?).ok()?;
    let stays_inside = |name: &String| {
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    let is_ours = list.version == VERSION && list.format == format;
    (is_ours && list.files.iter().all(stays_inside)).then_some(list.files)
}
