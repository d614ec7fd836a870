//! The index file.
//!
//! ```text
//! "HOPINDEX"  version: u32  body length: u64  CRC-32 of the body: u32     (little-endian)
//! body, in postcard: passages, BM25, mode, optionally (embedder, width, halves, optionally the graph)
//! ```

use std::io::{self, BufWriter, Cursor, Seek, Write};

use bytemuck::{Pod, Zeroable, bytes_of, from_bytes};
use half::f16;
use serde_bytes::Bytes;

use crate::bm25::Bm25;
use crate::hnsw::Graph;
use crate::index::Dense;
use crate::memory::large_vec;
use crate::{Error, Index, Mode, Passage, Result, Vectors, version_2};

const MAGIC: &[u8; 8] = b"HOPINDEX";
const VERSION: u32 = 3;
/// It has other terms, which are made again, and another form of graph.
const OLDEST_VERSION: u32 = 2;

/// Every target that Hopscotch builds for is little-endian, so numbers are stored as they lie.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Header {
    magic: [u8; 8],
    version: u32,
    length: u64,
    checksum: u32,
}

/// A passage's id, title, text and source.
type StoredPassage<'a> = [&'a str; 4];
/// The embedder's name, the vectors' width, their bytes and the graph's.
type StoredDense<'a> = (&'a str, usize, &'a Bytes, Option<&'a Bytes>);

impl Index {
    /// The bytes that every index file starts with.
    pub const SIGNATURE: &[u8] = MAGIC;
    /// So many bytes at its start have its length and checksum, and so tell it from another.
    pub const HEADER_BYTES: usize = size_of::<Header>();

    /// The index as a file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        let failed = |error| Error::Invalid(format!("cannot encode the index: {error}"));
        self.write(&mut file).map_err(failed)?;
        Ok(file.into_inner())
    }

    /// Writes the same into an empty file, without holding it all in memory.
    pub fn write(&self, mut file: impl Write + Seek) -> io::Result<()> {
        file.write_all(&[0; Self::HEADER_BYTES])?;
        let checksum = self.write_body(&mut file)?;
        let length = file.stream_position()? - Self::HEADER_BYTES as u64;
        file.rewind()?;
        file.write_all(bytes_of(&Header { magic: *MAGIC, version: VERSION, length, checksum }))
    }

    /// Gives its checksum. It is not generic, so that it is optimised as this crate is.
    fn write_body(&self, file: &mut dyn Write) -> io::Result<u32> {
        let graph = self.dense.as_ref().and_then(|dense| dense.graph.as_ref());
        let graph = graph.map(|graph| postcard::to_allocvec(&(graph.to_stored(), graph.seed)));
        let graph = graph.transpose().map_err(io::Error::other)?;
        let dense: Option<StoredDense> =
            self.dense.as_ref().map(|Dense { embedder, vectors, .. }| {
                let halves = bytemuck::cast_slice(vectors.values());
                (
                    embedder.as_str(),
                    vectors.width(),
                    Bytes::new(halves),
                    graph.as_deref().map(Bytes::new),
                )
            });
        let passages: Vec<StoredPassage> =
            self.passages.iter().map(|it| [&*it.id, &it.title, &it.text, &it.source]).collect();
        let body = (passages, &self.bm25, self.mode, dense);
        let checked = Checked { file, checksum: crc32fast::Hasher::new(), error: None };
        let mut buffered = BufWriter::with_capacity(1 << 16, checked);
        let encoded = postcard::to_io(&body, &mut buffered).map(drop);
        let (Checked { checksum, error, .. }, _) = buffered.into_parts();
        encoded.map_err(|vague| error.unwrap_or(io::Error::other(vague)))?;
        Ok(checksum.finalize())
    }

    /// Reads what [`Index::to_bytes`] wrote; `name` is for messages.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse =
            |cause: &str| Error::file(name, format!("{cause}; build one with `hopscotch index`"));
        if !bytes.starts_with(MAGIC) {
            return Err(refuse("this is not a Hopscotch index"));
        }
        let (header, body) = bytes
            .split_at_checked(Self::HEADER_BYTES)
            .ok_or_else(|| refuse("the index is truncated"))?;
        let Header { version, length, checksum, .. } = *from_bytes(header);
        if !(OLDEST_VERSION..=VERSION).contains(&version) {
            return Err(refuse(&format!(
                "the index has version {version} and this Hopscotch reads {OLDEST_VERSION} to {VERSION}"
            )));
        }
        if let short @ 1.. = length.saturating_sub(body.len() as u64) {
            return Err(refuse(&format!("the index is truncated, {short} bytes short")));
        }
        if body.len() as u64 != length || crc32fast::hash(body) != checksum {
            return Err(refuse("the index is damaged (its checksum is wrong)"));
        }
        decode(version, body).ok_or_else(|| refuse("the index is damaged (its parts do not agree)"))
    }

    /// Reads an index file.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open(path: &std::path::Path) -> Result<Self> {
        use std::io::Read;

        let name = path.display().to_string();
        let mut bytes = Vec::new();
        // The magic comes first, so that gigabytes of some other file are never read.
        let read = std::fs::File::open(path).and_then(|file| {
            (&file).take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == MAGIC {
                bytes = large_vec(file.metadata()?.len() as usize);
                MAGIC.chain(file).read_to_end(&mut bytes)?;
            }
            Ok(())
        });
        let cure = "give a file made by `hopscotch index`";
        read.map_err(|error| Error::file(&name, format!("cannot read it: {error}; {cure}")))?;
        Self::from_bytes(&name, &bytes)
    }
}

/// Takes the checksum of what is written, and keeps the cause of a failure, which postcard drops.
struct Checked<'a> {
    file: &'a mut dyn Write,
    checksum: crc32fast::Hasher,
    error: Option<io::Error>,
}

impl Write for Checked<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.checksum.update(bytes);
        let written = self.file.write_all(bytes).map(|()| bytes.len());
        written.map_err(|error| self.error.insert(error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Checks everything that searching relies on, since a right checksum says nothing of the writer.
fn decode(version: u32, body: &[u8]) -> Option<Index> {
    let (passages, bm25, mode, dense): (Vec<StoredPassage>, Bm25, Mode, Option<StoredDense>) =
        postcard::from_bytes(body).ok()?;
    let passage = |[id, title, text, source]: StoredPassage| {
        Passage::new(id, title, text).with_source(source)
    };
    let passages: Vec<Passage> = passages.into_iter().map(passage).collect();
    let rows = passages.len();
    let dense = match dense {
        Some(stored) if rows > 0 => Some(decode_dense(version, stored, rows)?),
        _ => None,
    };
    let bm25 = if version == VERSION { bm25 } else { Bm25::new(&passages) };
    let index = Index::of_parts(passages, bm25, mode, dense);
    (rows > 0 && index.bm25.covers(rows) && index.check_mode(mode).is_ok()).then_some(index)
}

fn decode_dense(
    version: u32,
    (embedder, width, bytes, graph): StoredDense,
    rows: usize,
) -> Option<Dense> {
    let mut values = large_vec(bytes.len() / 2);
    values.extend(bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair)));
    // Not `all`, which stops early and so takes one value at a time.
    let are_finite = values.iter().fold(true, |so_far, value| so_far & value.is_finite());
    if Some(bytes.len()) != rows.checked_mul(width)?.checked_mul(2) || !are_finite {
        return None;
    }
    let vectors = Vectors::from_values(width, values).ok()?;
    let graph = match graph {
        Some(bytes) => {
            let (layers, seed) = match version {
                VERSION => postcard::from_bytes(bytes).ok()?,
                _ => version_2::graph(bytes)?,
            };
            Some(Graph::from_stored(&layers, rows, seed)?)
        }
        None => None,
    };
    Some(Dense { embedder: embedder.to_owned(), vectors, graph })
}
