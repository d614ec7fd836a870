//! JSON lines that long work adds to as it goes, and takes up again after a kill.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::AtPath;
use crate::{Error, Result};

pub(super) struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    /// Hands each whole line to `each`, and cuts off a last one that is torn.
    pub fn open<T: DeserializeOwned>(path: PathBuf, each: impl FnMut(T)) -> Result<Self> {
        path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        file.set_len(read_lines(&path, each)?).at(&path)?;
        Ok(Self { file, path })
    }

    pub fn add(&mut self, entry: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(entry).at(&self.path)?;
        line.push(b'\n');
        self.file.write_all(&line).and_then(|()| self.file.sync_data()).at(&self.path)
    }
}

/// Returns the bytes that the whole lines take.
pub(super) fn read_lines<T: DeserializeOwned>(path: &Path, mut each: impl FnMut(T)) -> Result<u64> {
    let mut reader = BufReader::new(File::open(path).at(path)?);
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
