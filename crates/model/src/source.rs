//! Where a model's bytes come from.

use futures::future::LocalBoxFuture;

use crate::error::{Error, Result, truncated};

/// Random access to a file, wherever it lives. Reads are few and large, so HTTP ranges will do.
pub trait ByteSource {
    /// The path or URL, for messages.
    fn name(&self) -> &str;
    /// The length in bytes.
    fn size(&self) -> u64;
    /// Exactly `len` bytes, starting at `offset`.
    fn read(&self, offset: u64, len: usize) -> LocalBoxFuture<'_, Result<Vec<u8>>>;
}

/// Reads a range without trusting the source to return the length asked for.
pub(crate) async fn read_exact(
    source: &dyn ByteSource,
    offset: u64,
    len: usize,
) -> Result<Vec<u8>> {
    if len == 0 {
        return Ok(Vec::new());
    }
    let bytes = source.read(offset, len).await?;
    if bytes.len() != len {
        let message =
            format!("asked for {len} bytes at offset {offset} and got {}; try again", bytes.len());
        return Err(Error::Source { name: source.name().to_owned(), message });
    }
    Ok(bytes)
}

fn check_range(source: &dyn ByteSource, offset: u64, len: usize) -> Result<()> {
    let end = offset.saturating_add(len as u64);
    if end > source.size() {
        return Err(truncated(source.size(), end).in_file(source.name()));
    }
    Ok(())
}

/// A file held in memory.
pub struct MemorySource {
    name: String,
    bytes: Vec<u8>,
}

impl MemorySource {
    /// Wraps `bytes`; `name` appears in messages.
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes }
    }
}

impl ByteSource for MemorySource {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, offset: u64, len: usize) -> LocalBoxFuture<'_, Result<Vec<u8>>> {
        Box::pin(async move {
            check_range(self, offset, len)?;
            Ok(self.bytes[offset as usize..][..len].to_vec())
        })
    }
}

#[cfg(not(target_arch = "wasm32"))]
pub use file::FileSource;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use file::read_small_file;

#[cfg(not(target_arch = "wasm32"))]
mod file {
    use std::fs::File;
    use std::io::{Read, Seek, SeekFrom};
    use std::path::Path;

    use super::{ByteSource, Error, LocalBoxFuture, Result, check_range};
    use crate::error::damaged;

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
        Error::Source { name: name.to_owned(), message }
    }
}
