//! The vectors made so far, kept beside the index until it is written, so that a stopped run resumes.
//!
//! ```text
//! "HOPRESUM"  version: u32  width: u32                                    (little-endian)
//! then for each passage: its key, its vector as f32, and 8 bytes of the SHA-256 of the two
//! ```

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_search::Passage;
use sha2::{Digest, Sha256};

use crate::output::lock;

const MAGIC: &[u8; 8] = b"HOPRESUM";
const VERSION: u32 = 1;
const CHECK_BYTES: usize = 8;

/// Stands for the text that a passage is embedded as.
pub type Key = [u8; 32];

pub fn key(passage: &Passage) -> Key {
    Sha256::digest(passage.contents()).into()
}

/// An open journal, which also keeps a second run from building the same index.
pub struct Journal {
    file: File,
    path: PathBuf,
}

impl Journal {
    pub fn open(index: &Path) -> Result<Self> {
        let path = index.with_added_extension("resume");
        loop {
            let file = lock(&path, &index.display().to_string())?;
            // A run that we waited for deletes the file that we hold.
            if path.exists() {
                return Ok(Self { file, path });
            }
        }
    }

    /// The vectors of this width that an earlier run left. A torn or damaged end is cut off.
    pub fn resume(&mut self, width: usize) -> Result<HashMap<Key, Vec<f32>>> {
        let shown = self.path.display();
        let mut bytes = Vec::new();
        (&self.file).read_to_end(&mut bytes).with_context(|| format!("cannot read {shown}"))?;
        ensure!(
            bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic),
            "{shown} is in the way of the file that lets a run resume; move it, or give --out another name"
        );
        let header = header(width);
        let records = bytes.strip_prefix(&header[..]).unwrap_or_default();
        let size = size_of::<Key>() + 4 * width + CHECK_BYTES;
        let sound: Vec<_> = records.chunks_exact(size).map_while(parse).collect();
        if sound.is_empty() {
            self.restart(width)?;
        } else {
            self.cut(header.len() + sound.len() * size)?;
        }
        Ok(sound.into_iter().collect())
    }

    /// Forgets every vector.
    pub fn restart(&mut self, width: usize) -> Result<()> {
        self.cut(0)?;
        // Vectors give their text away, and the index may be private.
        #[cfg(unix)]
        let _ = self.file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        self.file.write_all(&header(width)).with_context(|| self.cannot_write())
    }

    pub fn append(&mut self, key: &Key, vector: &[f32]) -> Result<()> {
        let mut record = key.to_vec();
        record.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
        record.extend(check(&record));
        self.file.write_all(&record).with_context(|| self.cannot_write())
    }

    /// Deletes it, once the index holds its vectors.
    pub fn finish(self) {
        let _ = fs::remove_file(&self.path);
    }

    fn cut(&mut self, length: usize) -> Result<()> {
        let cut = self.file.set_len(length as u64).and_then(|()| self.file.seek(SeekFrom::End(0)));
        cut.map(drop).with_context(|| self.cannot_write())
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

fn header(width: usize) -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes(), &(width as u32).to_le_bytes()].concat()
}

fn check(body: &[u8]) -> [u8; CHECK_BYTES] {
    let hash = Sha256::digest(body);
    std::array::from_fn(|at| hash[at])
}

fn parse(record: &[u8]) -> Option<(Key, Vec<f32>)> {
    let (body, _) = record.split_last_chunk().filter(|(body, sum)| check(body) == **sum)?;
    let (key, values) = body.split_first_chunk()?;
    Some((*key, values.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()))
}
