//! Files on disk, which a browser does not have.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use futures::future::LocalBoxFuture;

use crate::error::{Error, Fault, Result, damaged};
use crate::source::{ByteSource, check_range};

/// A file on disk.
pub struct FileSource {
    name: String,
    file: File,
    size: u64,
}

impl FileSource {
    /// Opens `path` for reading.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, error))?;
        let size = file.metadata().map_err(|error| unreadable(&name, error))?.len();
        Ok(Self { name, file, size })
    }

    fn read_now(&self, offset: u64, len: usize) -> Result<Vec<u8>> {
        check_range(self, offset, len)?;
        let mut bytes = vec![0; len];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|error| unreadable(&self.name, error))?;
        Ok(bytes)
    }
}

impl ByteSource for FileSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, len: usize) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move { self.read_now(offset, len) })
    }
}

/// The whole of a file that has no reason to be larger than `limit` bytes.
pub(crate) fn read_small_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let source = FileSource::open(path)?;
    if source.size > limit {
        let what = format!("{} bytes is too large for this kind of file", source.size);
        return Err(damaged(what).in_file(&source.name));
    }
    source.read_now(0, source.size as usize)
}

fn unreadable(name: &str, error: std::io::Error) -> Error {
    let message = match error.kind() {
        std::io::ErrorKind::NotFound => "no such file or folder; check the path".to_owned(),
        _ => format!("cannot be read ({error})"),
    };
    Fault::Io(message).in_file(name)
}
