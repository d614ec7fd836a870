//! Where a model's bytes come from.

use futures::future::LocalBoxFuture;

use crate::error::{Fault, Result, truncated};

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
        return Err(Fault::Io(message).in_file(source.name()));
    }
    Ok(bytes)
}

pub(crate) fn check_range(source: &dyn ByteSource, offset: u64, len: usize) -> Result<()> {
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
