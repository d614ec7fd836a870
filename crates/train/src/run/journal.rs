//! JSON lines that long work adds to as it goes, and takes up again after a kill.

use std::fs::{self, File};
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};

use hopscotch_grad::ProcessGroup;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::AtPath;
use crate::{Error, Relay, Result};

pub(super) struct Journal {
    /// The leader's alone.
    file: Option<File>,
    path: PathBuf,
}

impl Journal {
    /// Hands each whole line to `each`, and cuts off a last one that is torn.
    pub fn open<T: DeserializeOwned>(
        ranks: &ProcessGroup,
        path: PathBuf,
        each: impl FnMut(T),
    ) -> Result<Self> {
        let file = ranks.on_main(|| {
            path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
            File::options().create(true).append(true).open(&path).map(Some).at(&path)
        })?;
        let length = read_lines(ranks, &path, each)?;
        file.iter().try_for_each(|file| file.set_len(length)).at(&path)?;
        Ok(Self { file, path })
    }

    pub fn add(&mut self, entry: &impl Serialize) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let mut line = serde_json::to_vec(entry).at(&self.path)?;
        line.push(b'\n');
        file.write_all(&line).and_then(|()| file.sync_data()).at(&self.path)
    }

    /// Deletes it, so that its work is done again.
    pub fn discard(self) {
        if self.file.is_some() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Returns the bytes that the whole lines take.
pub(super) fn read_lines<T: DeserializeOwned>(
    ranks: &ProcessGroup,
    path: &Path,
    mut each: impl FnMut(T),
) -> Result<u64> {
    let mut reader = ranks.open(path).at(path)?;
    let (mut line, mut length) = (Vec::new(), 0);
    for number in 1u64.. {
        line.clear();
        reader.read_until(b'\n', &mut line).at(path)?;
        if line.last() != Some(&b'\n') {
            break;
        }
        each(serde_json::from_slice(&line).map_err(|error| {
            let path = path.display();
            Error::Invalid(format!("{path}, line {number}, is damaged ({error}); restore the file"))
        })?);
        length += line.len() as u64;
    }
    Ok(length)
}
