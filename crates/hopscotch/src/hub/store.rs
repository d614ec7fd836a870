//! One repository's folder in the hub's standard cache, which Python's `huggingface_hub` shares:
//! `blobs/<etag>`, `snapshots/<commit>/<file>` linked to them, and `refs/main` naming a commit.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::client::{Client, RemoteFile, is_hash};
use super::download::download;
use crate::output::{Output, lock};

pub struct Store {
    folder: PathBuf,
    locks: PathBuf,
}

impl Store {
    pub fn new(cache: &Path, repository: &str) -> Self {
        Self::of_kind("models", cache, repository)
    }

    pub fn of_dataset(cache: &Path, repository: &str) -> Self {
        Self::of_kind("datasets", cache, repository)
    }

    fn of_kind(kind: &str, cache: &Path, repository: &str) -> Self {
        let name = format!("{kind}--{}", repository.replace('/', "--"));
        Self { folder: cache.join(&name), locks: cache.join(".locks").join(name) }
    }

    /// The commit that the main branch had when it was last fetched.
    pub fn main(&self) -> Option<String> {
        let commit = fs::read_to_string(self.folder.join("refs/main")).ok()?.trim().to_owned();
        is_hash(&commit).then_some(commit)
    }

    pub fn set_main(&self, commit: &str) -> Result<()> {
        Output::check(&self.folder.join("refs/main"))?.write_bytes(commit.as_bytes())
    }

    pub fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    /// The main branch's file of that name, if it is here.
    pub fn cached(&self, name: &str) -> Option<PathBuf> {
        Some(self.snapshot(&self.main()?).join(name)).filter(|path| path.is_file())
    }

    /// The names of a snapshot's files, as the hub would list them.
    pub fn list(&self, commit: &str) -> Vec<String> {
        let mut names = Vec::new();
        let mut folders = vec![(self.snapshot(commit), String::new())];
        while let Some((folder, prefix)) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push((entry.path(), name + "/"));
                } else if entry.path().is_file() {
                    names.push(name);
                }
            }
        }
        names
    }

    /// Puts `file` in its snapshot, downloading it unless its blob is here already.
    pub fn fetch(&self, client: &Client, file: &RemoteFile) -> Result<PathBuf> {
        ensure!(is_relative_name(&file.name), "\"{}\" is not a file name", file.name);
        let entry = self.snapshot(&file.commit).join(&file.name);
        let whole = |path: &Path| path.metadata().is_ok_and(|found| found.len() == file.size);
        if whole(&entry) {
            return Ok(entry);
        }
        let blobs = self.folder.join("blobs");
        let blob = blobs.join(&file.etag);
        for folder in [Some(&*blobs), entry.parent()].into_iter().flatten() {
            fs::create_dir_all(folder).with_context(|| {
                format!("cannot write {}; set HF_HOME to another folder", folder.display())
            })?;
        }
        let _guard = lock(&self.locks.join(format!("{}.lock", file.etag)), &file.name)?;
        if !whole(&blob) {
            download(client, file, &blob).with_context(|| file.name.clone())?;
        }
        if !whole(&entry) {
            let _ = fs::remove_file(&entry);
            let up = "../".repeat(2 + file.name.matches('/').count());
            symlink(&Path::new(&up).join("blobs").join(&file.etag), &entry)
                .or_else(|_| fs::hard_link(&blob, &entry))
                .or_else(|_| fs::rename(&blob, &entry))
                .with_context(|| format!("cannot write {}", entry.display()))?;
        }
        Ok(entry)
    }
}

/// Whether a name from the hub stays inside the folder that it is joined to.
fn is_relative_name(name: &str) -> bool {
    !name.contains(['\\', ':']) && name.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Windows grants symbolic links to few accounts.
#[cfg(not(unix))]
fn symlink(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
