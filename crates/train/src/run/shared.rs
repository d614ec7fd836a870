//! The main process's files, shared with the other ranks so that no file system need be.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

use hopscotch_data::{Fill, Lock, Storage};
use hopscotch_grad::ProcessGroup;

/// How much of a file is passed on at a time.
const RELAYED_BYTES: usize = 1 << 20;

/// Every rank reads what the main one has, and must read it alike. What the others write goes nowhere.
pub struct SharedStorage<'a> {
    files: &'a dyn Storage,
    ranks: &'a ProcessGroup,
}

impl<'a> SharedStorage<'a> {
    /// Only the main process touches `files`.
    pub fn new(files: &'a dyn Storage, ranks: &'a ProcessGroup) -> Self {
        Self { files, ranks }
    }

    /// Gives every rank what `read` gave the main one, a failure included.
    fn relay(&self, read: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
        const READ: u8 = 0;
        const MISSING: u8 = 1;
        const FAILED: u8 = 2;
        if self.ranks.is_main() {
            let result = read();
            if self.ranks.world_size() == 1 {
                return result;
            }
            self.ranks.all_gather(match &result {
                Ok(bytes) => [bytes.as_slice(), &[READ]].concat(),
                Err(error) if error.kind() == ErrorKind::NotFound => vec![MISSING],
                Err(error) => [error.to_string().as_bytes(), &[FAILED]].concat(),
            });
            return result;
        }
        let mut bytes = self.ranks.all_gather(Vec::new()).swap_remove(0);
        match bytes.pop() {
            Some(READ) => Ok(bytes),
            Some(MISSING) => Err(ErrorKind::NotFound.into()),
            _ => Err(io::Error::other(String::from_utf8_lossy(&bytes))),
        }
    }
}

impl Storage for SharedStorage<'_> {
    fn describe(&self, name: &str) -> String {
        self.files.describe(name)
    }

    fn is_file(&self, name: &str) -> bool {
        self.relay(|| Ok(vec![self.files.is_file(name).into()])).is_ok_and(|answer| answer == [1])
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let names = self.relay(|| Ok(serde_json::to_vec(&self.files.list(folder))?));
        serde_json::from_slice(&names.unwrap_or_default()).unwrap_or_default()
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn BufRead + '_>> {
        let mut file = None;
        self.relay(|| {
            file = Some(self.files.open(name)?);
            Ok(Vec::new())
        })?;
        Ok(Box::new(BufReader::with_capacity(RELAYED_BYTES, Relayed { storage: self, file })))
    }

    fn write(&self, name: &str, fill: Fill) -> io::Result<()> {
        self.ranks.on_main(|| self.files.write(name, fill))
    }

    fn append(&self, name: &str, keep: u64) -> io::Result<(u64, Box<dyn Write>)> {
        if self.ranks.is_main() {
            self.files.append(name, keep)
        } else {
            Ok((0, Box::new(io::sink())))
        }
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.ranks.on_main(|| self.files.remove(name))
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        self.relay(|| self.files.read(name))
    }

    fn lock(&self) -> io::Result<Lock> {
        self.ranks.on_main(|| self.files.lock())
    }
}

/// A file that only the main process has open.
struct Relayed<'a> {
    storage: &'a SharedStorage<'a>,
    file: Option<Box<dyn BufRead + 'a>>,
}

impl Read for Relayed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut bytes, most) = (Vec::new(), buffer.len().min(RELAYED_BYTES) as u64);
        let bytes = self.storage.relay(|| {
            if let Some(file) = &mut self.file {
                file.take(most).read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        })?;
        bytes.as_slice().read(buffer)
    }
}
