//! A file that grows by a line of JSON at a time, and survives a kill in mid-line.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Hands each whole line to `take`, and returns the bytes that they fill. A missing file has none.
pub fn read<T: DeserializeOwned>(path: &Path, mut take: impl FnMut(T)) -> Result<u64> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut reader = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(0),
        file => BufReader::new(file.with_context(cannot_read)?),
    };
    let (mut line, mut length) = (Vec::new(), 0);
    for number in 1.. {
        line.clear();
        reader.read_until(b'\n', &mut line).with_context(cannot_read)?;
        if !line.ends_with(b"\n") {
            break;
        }
        length += line.len() as u64;
        let json = line.trim_ascii();
        if !json.is_empty() {
            take(serde_json::from_slice(json).with_context(|| {
                let path = path.display();
                format!("{path}, line {number} is damaged; delete that line, and its work will be done again")
            })?);
        }
    }
    Ok(length)
}

pub struct Appender {
    file: File,
    path: PathBuf,
}

impl Appender {
    /// Keeps the first `length` bytes, as [`read`] counted them, and drops a torn line after them.
    pub fn open(path: PathBuf, length: u64) -> Result<Self> {
        let open = || {
            // Windows cannot shorten a file that was opened to append.
            File::options()
                .create(true)
                .write(true)
                .truncate(false)
                .open(&path)?
                .set_len(length)?;
            File::options().append(true).open(&path)
        };
        let file = open().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { file, path })
    }

    pub fn push(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        let written = self.file.write_all(&line).and_then(|()| self.file.sync_data());
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}
