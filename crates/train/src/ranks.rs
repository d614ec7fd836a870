//! The main process's files, as every rank reads them.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use hopscotch_grad::ProcessGroup;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const RELAYED_BYTES: usize = 1 << 20;

/// Passes files on from the main process.
#[allow(missing_docs)]
pub trait Relay {
    fn gather_json<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>>;
    fn open(&self, path: &Path) -> io::Result<BufReader<Relayed<'_>>>;
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    fn has(&self, path: &Path) -> bool;
    fn relay(&self, read: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>>;
}

impl Relay for ProcessGroup {
    /// Every rank's value. Its own comes back through JSON too, so that all hold the same bits.
    fn gather_json<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        let unreadable = |error| Error::Invalid(format!("a rank's result cannot be read: {error}"));
        let all = self.all_gather(serde_json::to_vec(own).map_err(unreadable)?);
        all.iter().map(|bytes| serde_json::from_slice(bytes).map_err(unreadable)).collect()
    }

    /// The leader's file, so that no file system need be shared. Every rank must read it alike.
    fn open(&self, path: &Path) -> io::Result<BufReader<Relayed<'_>>> {
        let mut file = None;
        self.relay(|| {
            file = Some(File::open(path)?);
            Ok(Vec::new())
        })?;
        Ok(BufReader::with_capacity(RELAYED_BYTES, Relayed { ranks: self, file }))
    }

    /// The bytes of the leader's file, on every rank. Each must ask.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.relay(|| std::fs::read(path))
    }

    /// Whether the leader has such a file.
    fn has(&self, path: &Path) -> bool {
        !matches!(self.open(path), Err(error) if error.kind() == ErrorKind::NotFound)
    }

    /// Gives every rank what the leader's `read` gave it, a failure included.
    fn relay(&self, read: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
        const READ: u8 = 0;
        const MISSING: u8 = 1;
        const FAILED: u8 = 2;
        if self.is_main() {
            let result = read();
            if self.world_size() == 1 {
                return result;
            }
            self.all_gather(match &result {
                Ok(bytes) => [bytes.as_slice(), &[READ]].concat(),
                Err(error) if error.kind() == ErrorKind::NotFound => vec![MISSING],
                Err(error) => [error.to_string().as_bytes(), &[FAILED]].concat(),
            });
            return result;
        }
        let mut bytes = self.all_gather(Vec::new()).swap_remove(0);
        match bytes.pop() {
            Some(READ) => Ok(bytes),
            Some(MISSING) => Err(ErrorKind::NotFound.into()),
            _ => Err(io::Error::other(String::from_utf8_lossy(&bytes))),
        }
    }
}

/// A file that only the leader has open.
pub struct Relayed<'a> {
    ranks: &'a ProcessGroup,
    file: Option<File>,
}

impl Read for Relayed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut bytes, most) = (Vec::new(), buffer.len().min(RELAYED_BYTES) as u64);
        let bytes = self.ranks.relay(|| {
            if let Some(file) = &mut self.file {
                file.take(most).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        })?;
        bytes.as_slice().read(buffer)
    }
}
